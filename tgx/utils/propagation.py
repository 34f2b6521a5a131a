"""The matrices that spread rows along links. All have as many entries as the graph has links."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from tgx.ops._memory import empty, empty_like
from tgx.ops._sparse_matrix import SparseMatrix

_ENTRIES_PER_BLOCK = 1 << 20


def at_unit_mean(links: SparseMatrix) -> SparseMatrix:
    """The links at a mean weight of 1, so that the weights' unit does not matter."""
    value = links.value
    total = torch.stack([block.double().sum() for block in value.split(_ENTRIES_PER_BLOCK)]).sum()
    mean = (total / len(value)).to(value)
    return links if mean == 1 else links.with_values(value / mean)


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
    is_link = ptr.new_ones(len(links.col) + len(nodes), dtype=torch.bool).index_fill_(
        0, ptr[:-1], 0
    )
    col = empty(is_link.shape, nodes).masked_scatter_(is_link, links.col)
    value = empty(is_link.shape, links.value).masked_scatter_(is_link, links.value)
    col[ptr[:-1]], value[ptr[:-1]] = nodes, 1
    scale = (links.row_sums() + 1).rsqrt()
    value *= scale.repeat_interleave(ptr.diff().int())
    value *= torch.gather(scale, 0, col, out=empty_like(value))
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
