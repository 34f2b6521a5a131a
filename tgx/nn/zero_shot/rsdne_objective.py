"""RSDNE's objective, and two ways to take a step on it."""

from typing import NamedTuple

import torch
from torch import Tensor

from tgx.nn.zero_shot.label_penalty import LabelPenalty
from tgx.ops._dense import gram, linear
from tgx.ops._memory import empty_like
from tgx.utils.propagation import Proximity


class Rows(NamedTuple):
    r""":math:`U`, and its products that the objective and both updates share."""

    u: Tensor
    gram: Tensor
    spread: Tensor  # M'U
    penalty: Tensor | None


class Context(NamedTuple):
    r""":math:`H^\top`, and :math:`H H^\top`."""

    h: Tensor
    gram: Tensor


class Objective:
    r"""The :math:`J` of :class:`~tgx.nn.RSDNE` on one graph, less the constant :math:`\|M\|^2`."""

    def __init__(
        self, proximity: Proximity, penalty: LabelPenalty | None, alpha: float, decay: float
    ) -> None:
        self.proximity, self.penalty, self.alpha, self.decay = proximity, penalty, alpha, decay
        ones = proximity.step.value.new_ones(proximity.step.num_cols, 1)
        self.degree = (proximity @ ones + proximity.T @ ones) / 2

    def rows(self, u: Tensor) -> Rows:
        penalty = None if self.penalty is None else self.penalty @ u[self.penalty.n_id]
        return Rows(u, gram(u), self.proximity.T @ u, penalty)

    def __call__(self, rows: Rows, context: Context) -> Tensor:
        total = _dot(rows.gram, context.gram) - 2 * _dot(rows.spread, context.h)
        total = total + self.decay * (rows.gram.trace() + context.gram.trace())
        if self.penalty is None or rows.penalty is None:
            return total
        u = rows.u
        roughness = _dot(self.degree, torch.linalg.vector_norm(u, dim=1).square())
        roughness = roughness - _dot(u, rows.spread) + _dot(u[self.penalty.n_id], rows.penalty)
        return total + self.alpha * roughness

    def gradient_step(self, rows: Rows, context: Context, lr: float) -> tuple[Rows, Context]:
        r"""The paper's step: down the gradient in :math:`U`, and then in :math:`H`."""
        rows = self.rows(self._half_gradient(rows, context).mul_(-2 * lr).add_(rows.u))
        h = linear(context.h, _plus_identity(-2 * lr * rows.gram, 1 - 2 * lr * self.decay))
        h.add_(rows.spread, alpha=2 * lr)
        return rows, Context(h, gram(h))

    def preconditioned_step(self, rows: Rows, context: Context, lr: float) -> tuple[Rows, Context]:
        r"""Divides each row's gradient by its curvature, and then solves for :math:`H` exactly.

        One hub's curvature would otherwise set the step size for the whole graph.
        """
        energy, axes = torch.linalg.eigh(context.gram)
        stiffness = self.alpha * self.degree
        if self.penalty is not None:
            stiffness[self.penalty.n_id] += self.alpha * self.penalty.classmates.k
        move = linear(self._half_gradient(rows, context), axes.T)
        move /= torch.add(energy.clamp(min=0) + self.decay, stiffness, out=empty_like(move))
        rows = self.rows(linear(move, -lr * axes).add_(rows.u))
        return rows, self.best_context(rows)

    def best_context(self, rows: Rows) -> Context:
        inverse, _ = torch.linalg.inv_ex(_plus_identity(rows.gram, self.decay))
        h = linear(rows.spread, inverse)
        return Context(h, gram(h))

    def _half_gradient(self, rows: Rows, context: Context) -> Tensor:
        # Lap(M) U = degree * U - (M U + M'U) / 2, and M U rides along with M H'.
        half = linear(rows.u, _plus_identity(context.gram, self.decay))
        both = torch.add(context.h, rows.u, alpha=self.alpha / 2, out=empty_like(half))
        half -= self.proximity @ both
        if self.penalty is not None and rows.penalty is not None:
            half.addcmul_(self.degree, rows.u, value=self.alpha)
            half.sub_(rows.spread, alpha=self.alpha / 2)
            half.index_add_(0, self.penalty.n_id, rows.penalty, alpha=self.alpha)
        return half


def _plus_identity(matrix: Tensor, scale: float) -> Tensor:
    return matrix.diagonal_scatter(matrix.diagonal() + scale)


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return torch.dot(a.flatten(), b.flatten())
