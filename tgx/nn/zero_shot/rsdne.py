import math

import torch
from torch import Tensor
from torch.nn import Parameter

from tgx.nn.base import Step
from tgx.nn.full_batch import FullBatchEmbedder
from tgx.nn.graph import Graph
from tgx.nn.zero_shot.label_penalty import LabelPenalty
from tgx.nn.zero_shot.rsdne_objective import Context, Objective
from tgx.ops._dense import gram
from tgx.utils.checks import (
    check_choice,
    check_counts,
    check_non_negative,
    check_num_nodes,
    check_positive,
)
from tgx.utils.propagation import Proximity

# Up to about this class size, comparing all pairs is faster than gathering candidates.
_MAX_EXACT = {"auto": 2000, "exact": math.inf, "sampled": 0}
# Each solver's step, its first size, and the number of steps over which progress is judged.
_SOLVERS = {
    "preconditioned": (Objective.preconditioned_step, 1.0, 3),
    "gradient": (Objective.gradient_step, 0.1, 10),
}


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
        solver: :obj:`"gradient"` takes the paper's alternating gradient steps. It needs about ten
            times as many as :obj:`"preconditioned"`, and stalls beside a very large hub.
        epochs: The greatest number of steps.
        tol: Training ends once 3 accepted steps, or 10 of the paper's, lower :math:`J` by less
            than this share of its lead over all-zero factors.
        lr: The first step size, by default 1, or 0.1 for the paper's steps. It grows by 5% after
            a step that lowers :math:`J`. Any other step is undone, and halves it.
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
        solver: str = "preconditioned",
        epochs: int = 500,
        tol: float = 0.001,
        lr: float | None = None,
        progress: bool = True,
    ) -> None:
        check_choice("solver", solver, tuple(_SOLVERS))
        lr = _SOLVERS[solver][1] if lr is None else lr
        super().__init__(epochs=epochs, lr=lr, progress=progress)
        check_counts(1, num_nodes=num_nodes, out_channels=out_channels, k=k)
        check_non_negative(alpha=alpha, tol=tol)
        check_positive(weight_decay=weight_decay)
        check_choice("search", search, tuple(_MAX_EXACT))
        self.num_nodes, self.out_channels = num_nodes, out_channels
        self.alpha, self.weight_decay, self.k, self.search = alpha, weight_decay, k, search
        self.solver, self.tol = solver, tol
        self.embedding = Parameter(torch.empty(num_nodes, out_channels))
        self.context = Parameter(torch.empty(num_nodes, out_channels))  # H, transposed.
        self.reset_parameters()

    def reset_parameters(self) -> None:
        super().reset_parameters()
        for factor in (self.embedding, self.context):
            torch.nn.init.uniform_(factor, 0, 1 / self.out_channels)

    def _prepare(self, graph: Graph) -> Objective:
        check_num_nodes(self, graph.num_nodes)
        proximity, penalty = Proximity.of(graph.links), None
        if self.alpha > 0:
            graph.require_single_label(self)
            penalty = LabelPenalty(proximity.step, graph.labels, self.k, _MAX_EXACT[self.search])
        return Objective(proximity, penalty, self.alpha, self.weight_decay)

    def _encode(self, graph: Graph) -> Tensor:
        check_num_nodes(self, graph.num_nodes)
        return self.embedding.clone()

    def loss(self, batch: Objective) -> Tensor:
        r""":math:`J` less the constant :math:`\|M\|^2`, with :math:`S` found anew."""
        return batch(batch.rows(self.embedding), Context(self.context, gram(self.context)))

    def _make_step(self, num_steps: int) -> Step:
        advance, _, window = _SOLVERS[self.solver]
        lr, factors = self.lr, None
        history: list[float] = []

        @torch.no_grad()
        def step(index: int, objective: Objective) -> bool:
            nonlocal lr, factors
            if factors is None:
                h = self.context.data
                factors = objective.rows(self.embedding.data), Context(h, gram(h))
                history.append(float(objective(*factors)))
            rows, context = advance(objective, *factors, lr)
            value = float(objective(rows, context))
            if not value <= history[-1]:
                lr /= 2
                self._require_stable(len(history) > 1 or index + 1 < num_steps)
                return False
            lr, factors = 1.05 * lr, (rows, context)
            self.embedding.data, self.context.data = rows.u, context.h
            history.append(value)
            return len(history) > window and history[-window - 1] - value < self.tol * -value

        return step

    def _remedy(self) -> str:
        return f"No step lowered its objective. Lower lr (now {self.lr}), or raise epochs."
