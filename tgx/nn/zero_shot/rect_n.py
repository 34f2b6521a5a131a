from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from tgx.nn.full_batch import FullBatchEmbedder
from tgx.nn.graph import Graph
from tgx.nn.layers import Encoder
from tgx.ops._dense import gram, linear
from tgx.ops._sparse_matrix import SparseMatrix
from tgx.utils.checks import check_counts
from tgx.utils.features import Features, normalize_rows
from tgx.utils.propagation import Proximity


class ProximityBatch(NamedTuple):
    """With no :obj:`gcn`, :obj:`x` has been propagated already."""

    x: Features
    gcn: SparseMatrix | None
    proximity: Proximity


class RECTN(FullBatchEmbedder):
    r"""The half of :class:`RECT` that uses no labels: a GCN layer that factorizes the proximity.

    .. math::
        U = \mathrm{PReLU}(\hat A X T + b), \qquad \mathcal L = \|M - U U^\top\|^2 / n

    Each row of :math:`X` is scaled to an L1 norm of 1, and :math:`M = (P + P^2) / 2`.

    Args:
        in_channels: The number of features, or -1 (or 0) to take it from the graph.
        hidden_channels: The width of the embedding.
        epochs: The number of Adam steps. The paper's 100 score lower.
        lr: Adam's learning rate.
        progress: Whether to show a bar during long training.
    """

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int = 200,
        *,
        epochs: int = 50,
        lr: float = 0.001,
        progress: bool = True,
    ) -> None:
        super().__init__(epochs=epochs, lr=lr, progress=progress)
        check_counts(1, hidden_channels=hidden_channels)
        self.out_channels = hidden_channels
        self.encoder = Encoder(in_channels, hidden_channels)

    def _prepare(self, graph: Graph) -> ProximityBatch:
        self.encoder._check_width(graph.features)
        self.encoder.size_for(graph.features.shape[1], self.out_channels)
        return ProximityBatch(*self._inputs(graph), Proximity.of(graph.links))

    def _inputs(self, graph: Graph) -> tuple[Features, SparseMatrix | None]:
        """Dense features are propagated once, which saves two sparse products in each step."""
        x = normalize_rows(graph.features, p=1)
        return (graph.gcn @ x, None) if isinstance(x, Tensor) else (x, graph.gcn)

    def _encode(self, graph: Graph) -> Tensor:
        return self.encoder(*self._inputs(graph))

    def loss(self, batch: ProximityBatch) -> Tensor:
        r""":math:`\mathcal L` less the constant :math:`\|M\|^2 / n`, so it can be negative."""
        return _FactorizationLoss.apply(self.encoder(batch.x, batch.gcn), batch.proximity)


class _FactorizationLoss(torch.autograd.Function):
    r""":math:`(\|U^\top U\|^2 - 2 \langle U, MU \rangle) / n`, at half the cost of autograd."""

    @staticmethod
    def forward(ctx: Any, u: Tensor, proximity: Proximity) -> Tensor:
        u_gram, spread = gram(u), proximity @ u
        ctx.save_for_backward(u, u_gram, spread)
        ctx.proximity = proximity
        return (u_gram.square().sum() - 2 * torch.dot(u.flatten(), spread.flatten())) / len(u)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        u, u_gram, spread = ctx.saved_tensors
        scale = 2 * float(grad) / len(u)
        total = linear(u, 2 * scale * u_gram.to(u.dtype)).sub_(spread, alpha=scale)
        return total.sub_(ctx.proximity.T @ u, alpha=scale), None
