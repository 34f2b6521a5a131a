import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import Parameter

from tgx.nn.base import Step
from tgx.nn.zero_shot.full_batch import FullBatchEmbedder
from tgx.nn.zero_shot.graph import Graph
from tgx.nn.zero_shot.label_penalty import LabelPenalty
from tgx.ops._dense import gram, linear
from tgx.utils.checks import check_choice, check_counts, check_non_negative
from tgx.utils.propagation import Proximity

# Up to about this class size, comparing all pairs is faster than gathering candidates.
_MAX_EXACT = {"auto": 2000, "exact": math.inf, "sampled": 0}
_SETTLING_STEPS = 10


class FactorBatch(NamedTuple):
    """The proximity, the degrees of its Laplacian, and the labels' term unless alpha is 0."""

    proximity: Proximity
    degree: Tensor
    penalty: LabelPenalty | None


class _Rows(NamedTuple):
    r""":math:`U`, and its products that the objective and both updates share."""

    u: Tensor
    gram: Tensor
    spread: Tensor  # M'U
    penalty: Tensor | None


class RSDNE(FullBatchEmbedder):
    r"""Factorizes the proximity :math:`M = (P + P^2) / 2`, gently guided by the seen labels.

    From Wang et al., "RSDNE: Exploring Relaxed Similarity and Dissimilarity from
    Completely-imbalanced Labels for Network Embedding", AAAI 2018. It returns the :math:`U` of

    .. math::
        J = \|M - UH\|^2 + \lambda (\|U\|^2 + \|H\|^2)
            + \alpha\, \mathrm{tr}\, U^\top (\mathrm{Lap}(S) + \mathrm{Lap}(W))\, U

    :math:`S` links each labelled node to its :obj:`k` nearest classmates, and :math:`W` is
    :math:`M` without the entries between labelled nodes of different classes. It ignores features,
    and takes one label a node.

    Args:
        num_nodes: The number of nodes.
        out_channels: The width of the embedding.
        alpha: The weight of the labels' term. At 0 this is MFDW, which reads no labels.
        weight_decay: :math:`\lambda`.
        k: The number of classmates.
        search: :obj:`"exact"` looks for them in the whole class. :obj:`"sampled"` is RSDNE*, which
            looks among :math:`20k` drawn at the start. :obj:`"auto"` samples in classes of over
            2,000 labelled nodes.
        epochs: The greatest number of steps.
        tol: Training ends once 10 accepted steps lower :math:`J` by less than this share of its
            lead over all-zero factors.
        lr: The first step size. It grows by 5% after a step that lowers :math:`J`. Any other step
            is undone, and halves it.
        progress: Whether to show a bar during long training.
    """

    def __init__(
        self,
        num_nodes: int,
        out_channels: int = 200,
        *,
        alpha: float = 1.0,
        weight_decay: float = 0.1,
        k: int = 5,
        search: str = "auto",
        epochs: int = 500,
        tol: float = 0.001,
        lr: float = 0.1,
        progress: bool = True,
    ) -> None:
        super().__init__(epochs=epochs, lr=lr, progress=progress)
        check_counts(1, num_nodes=num_nodes, out_channels=out_channels, k=k)
        check_non_negative(alpha=alpha, weight_decay=weight_decay, tol=tol)
        check_choice("search", search, tuple(_MAX_EXACT))
        self.num_nodes, self.out_channels = num_nodes, out_channels
        self.alpha, self.weight_decay, self.k, self.search = alpha, weight_decay, k, search
        self.tol = tol
        self.embedding = Parameter(torch.empty(num_nodes, out_channels))
        self.context = Parameter(torch.empty(num_nodes, out_channels))  # H, transposed.
        self.reset_parameters()

    def reset_parameters(self) -> None:
        super().reset_parameters()
        for factor in (self.embedding, self.context):
            torch.nn.init.uniform_(factor, 0, 1 / self.out_channels)

    def _prepare(self, graph: Graph) -> FactorBatch:
        self._check_size(graph)
        proximity = Proximity.of(graph.links)
        ones = self.embedding.new_ones(self.num_nodes, 1)
        degree = (proximity @ ones + proximity.T @ ones) / 2
        if self.alpha == 0:
            return FactorBatch(proximity, degree, None)
        if graph.is_multi_label:
            raise ValueError(
                "RSDNE takes one class a node, but 'data.y' is a multi-label matrix. Use RECT or "
                "DiffusionEmbedder, or alpha=0, which reads no labels."
            )
        penalty = LabelPenalty(proximity.step, graph.labels, self.k, _MAX_EXACT[self.search])
        return FactorBatch(proximity, degree, penalty)

    def _encode(self, graph: Graph) -> Tensor:
        self._check_size(graph)
        return self.embedding.clone()

    def loss(self, batch: FactorBatch) -> Tensor:
        r""":math:`J` less the constant :math:`\|M\|^2`, with :math:`S` found anew."""
        return self._objective(
            _rows(self.embedding, batch), self.context, gram(self.context), batch
        )

    def _objective(self, rows: _Rows, h: Tensor, h_gram: Tensor, batch: FactorBatch) -> Tensor:
        u = rows.u
        total = _dot(rows.gram, h_gram) - 2 * _dot(rows.spread, h)
        total = total + self.weight_decay * (rows.gram.trace() + h_gram.trace())
        if batch.penalty is None or rows.penalty is None:
            return total
        roughness = _dot(batch.degree, torch.linalg.vector_norm(u, dim=1).square())
        roughness = roughness - _dot(u, rows.spread) + _dot(u[batch.penalty.n_id], rows.penalty)
        return total + self.alpha * roughness

    def _make_step(self, num_steps: int) -> Step:
        lr, rows, h_gram = self.lr, None, gram(self.context.detach())
        identity = torch.eye(self.out_channels).to(h_gram)
        history: list[float] = []

        def shrink(other_gram: Tensor) -> Tensor:
            return (1 - 2 * lr * self.weight_decay) * identity - 2 * lr * other_gram

        @torch.no_grad()
        def step(index: int, batch: FactorBatch) -> bool:
            nonlocal lr, rows, h_gram
            h = self.context.data
            if rows is None:
                rows = _rows(self.embedding.data, batch)
                history.append(float(self._objective(rows, h, h_gram, batch)))

            # Lap(M) U = degree * U - (M U + M'U) / 2, and M U rides along with M H'.
            u = linear(rows.u, shrink(h_gram))
            u.add_(batch.proximity @ h.add(rows.u, alpha=self.alpha / 2), alpha=2 * lr)
            if batch.penalty is not None and rows.penalty is not None:
                rate = 2 * lr * self.alpha
                u.addcmul_(batch.degree, rows.u, value=-rate).add_(rows.spread, alpha=rate / 2)
                u.index_add_(0, batch.penalty.n_id, rows.penalty, alpha=-rate)
            new_rows = _rows(u, batch)
            h = linear(h, shrink(new_rows.gram)).add_(new_rows.spread, alpha=2 * lr)
            new_h_gram = gram(h)

            objective = float(self._objective(new_rows, h, new_h_gram, batch))
            if not objective <= history[-1]:
                lr /= 2
                return False
            lr, rows, h_gram = 1.05 * lr, new_rows, new_h_gram
            self.embedding.data, self.context.data = u, h
            history.append(objective)
            if len(history) <= _SETTLING_STEPS:
                return False
            return history[-_SETTLING_STEPS - 1] - objective < self.tol * -objective

        return step

    def _check_size(self, graph: Graph) -> None:
        if graph.num_nodes != self.num_nodes:
            raise ValueError(
                f"The graph has {graph.num_nodes} nodes, but the model was built for "
                f"{self.num_nodes}. Build it with num_nodes={graph.num_nodes}."
            )


def _rows(u: Tensor, batch: FactorBatch) -> _Rows:
    penalty = None if batch.penalty is None else batch.penalty @ u[batch.penalty.n_id]
    return _Rows(u, gram(u), batch.proximity.T @ u, penalty)


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return torch.dot(a.flatten(), b.flatten())
