"""The matrices that spread rows along links. All have as many entries as the graph has links."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from tgx.ops._sparse_matrix import SparseMatrix


def at_unit_mean(links: SparseMatrix) -> SparseMatrix:
    """The links at a mean weight of 1, so that the weights' unit does not matter."""
    return links.with_values(links.value / links.value.double().mean().to(links.value))


def roughness(links: SparseMatrix, z: Tensor) -> Tensor:
    r""":math:`\sum_{ij} a_{ij} \|z_i - z_j\|^2` for symmetric links, with no row for each link."""
    return 2 * (links.row_sums() @ z.square().sum(dim=1) - (z * (links @ z)).sum())


def gcn_matrix(links: SparseMatrix) -> SparseMatrix:
    r"""The propagation of a GCN layer, :math:`\hat A = D^{-1/2} (A + I) D^{-1/2}`.

    :math:`A` is first scaled by :func:`at_unit_mean`.
    """
    links = at_unit_mean(links)
    nodes = torch.arange(links.num_cols, device=links.col.device)
    # Each row gains its own node as its first entry.
    ptr = links.ptr + torch.arange(len(links.ptr), device=nodes.device)
    place = torch.arange(len(links.col), device=nodes.device) + links.row + 1
    scale = (links.row_sums() + 1).rsqrt()
    col, value = nodes.new_empty(len(place) + len(nodes)), scale.new_empty(len(place) + len(nodes))
    col[ptr[:-1]], value[ptr[:-1]] = nodes, scale.square()
    col[place], value[place] = links.col, scale[links.row] * links.value * scale[links.col]
    return SparseMatrix(ptr, col, value, len(nodes))


@dataclass(frozen=True, eq=False)
class Proximity:
    r"""The matrix :math:`M = (P + P^2) / 2` of a random walk's first two steps, never formed.

    A hub with :math:`k` links would put :math:`k^2` entries into it.

    Attributes:
        step: The transition matrix :math:`P`.
    """

    step: SparseMatrix

    @classmethod
    def of(cls, links: SparseMatrix) -> Self:
        return cls(links.row_means())

    @cached_property
    def T(self) -> Self:
        return type(self)(self.step.T)

    def __matmul__(self, x: Tensor) -> Tensor:
        return self.step @ (self.step @ x).lerp_(x, 0.5)
