from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from tgx.nn.base import Step
from tgx.nn.full_batch import FullBatchEmbedder
from tgx.nn.graph import Graph
from tgx.nn.layers import Weight
from tgx.nn.zero_shot.feature_encoder import FeatureEncoder
from tgx.ops._dense import gram
from tgx.utils.checks import check_counts, check_halves, check_positive
from tgx.utils.propagation import Proximity


class TextBatch(NamedTuple):
    text: Tensor
    proximity: Proximity


class TADW(FullBatchEmbedder):
    r"""Text-associated DeepWalk, which factorizes the proximity through the features.

    From Yang et al., "Network Representation Learning with Rich Text Information" (IJCAI 2015).
    With :math:`T` the features, reduced as by :class:`DiffusionEmbedder` and with columns of
    length 1, it returns :math:`U` and :math:`TH` side by side, from

    .. math::
        \min_{U, H} \|M - U (TH)^\top\|^2 + \tfrac \lambda 2 (\|U\|^2 + \|H\|^2)

    Each sweep solves for one factor exactly, and then for the other. Only :math:`H` is kept, since
    it determines :math:`U`.

    Args:
        in_channels: The number of features, or -1 (or 0) to take it from the graph.
        out_channels: The width of both halves together, an even number.
        svd_channels: The greatest width of :math:`T`.
        weight_decay: :math:`\lambda`.
        epochs: The number of sweeps.
        progress: Whether to show a bar during long training.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int = 200,
        *,
        svd_channels: int = 200,
        weight_decay: float = 0.2,
        epochs: int = 10,
        progress: bool = True,
    ) -> None:
        super().__init__(epochs=epochs, lr=1.0, progress=progress)
        check_halves(out_channels)
        check_counts(1, svd_channels=svd_channels)
        check_positive(weight_decay=weight_decay)
        self.out_channels, self.weight_decay = out_channels, weight_decay
        self.encoder = FeatureEncoder(in_channels, svd_channels)
        self.factor = Weight(-1, -1)

    def _read_text(self, graph: Graph) -> TextBatch:
        text = F.normalize(self.encoder(graph.features), dim=0, eps=1e-4)
        return TextBatch(text, Proximity.of(graph.links))

    def _prepare(self, graph: Graph) -> TextBatch:
        if len(self.encoder.center) == 0:
            self.encoder.fit(graph.features)
        self.factor.size_for(self.encoder.out_channels, self.out_channels // 2)
        return self._read_text(graph)

    def _factors(self, batch: TextBatch) -> tuple[Tensor, Tensor, Tensor]:
        """The best :math:`U` for :math:`V = TH`, then :math:`V` and :math:`MV`."""
        v = batch.text @ self.factor.weight
        system, spread = gram(v), batch.proximity @ v
        system = system + self.weight_decay / 2 * torch.eye(len(system)).to(system)
        return spread @ torch.linalg.inv(system), v, spread

    def _encode(self, graph: Graph) -> Tensor:
        return torch.cat(self._factors(self._read_text(graph))[:2], dim=1)

    def loss(self, batch: TextBatch) -> Tensor:
        r"""The objective at the best :math:`U`, less the constant :math:`\|M\|^2`."""
        u, _, spread = self._factors(batch)
        return self.weight_decay / 2 * self.factor.weight.square().sum() - (u * spread).sum()

    def _make_step(self, num_steps: int) -> Step:
        @torch.no_grad()
        def step(index: int, batch: TextBatch) -> None:
            # In the eigenvectors of T'T and of U'U, the equations for H come apart.
            u = self._factors(batch)[0]
            (a, left), (b, right) = (torch.linalg.eigh(gram(part)) for part in (batch.text, u))
            target = left.T @ (batch.text.T @ (batch.proximity.T @ u)) @ right
            scale = torch.outer(a, b).clamp(min=0) + self.weight_decay / 2
            self.factor.weight.copy_(left @ (target / scale) @ right.T)

        return step

    def _remedy(self) -> str:
        return f"Raise weight_decay (now {self.weight_decay})."
