from collections.abc import Iterator
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import Data

from tgx.nn.base import Embedder
from tgx.nn.graph import Graph
from tgx.nn.input_width import InputSized
from tgx.nn.zero_shot.feature_encoder import FeatureEncoder
from tgx.nn.zero_shot.leave_one_out import best_candidate, held_out_errors
from tgx.ops._dense import gram, linear
from tgx.ops._memory import by_blocks, copy_of
from tgx.utils.checks import check_counts, check_non_negative, check_shares
from tgx.utils.precision import full_precision

# The first of each is the setting without labels.
_TELEPORTS = (0.15, 0.05, 0.3, 0.5, 0.7, 1.0)
_POWERS = (2.0, 1.0, 1.5, 3.0)
_MAX_LABELLED_ROWS = 5000
_MAX_SAMPLED_ROWS = 20_000


class DiffusionEmbedder(InputSized, Embedder):
    r"""Smooths the features along the links, and amplifies the directions that survive.

    It has no weights to train:

    1. The features are weighted by TF-IDF, reduced by a truncated SVD, and centered. Up to 16
       features are standardized instead, and gain a constant one.
    2. Personalized PageRank smooths them, returning to each node's own row at rate :obj:`teleport`.
    3. With the centered result written as :math:`U S V^\top`, the embedding is
       :math:`U S^{\text{power}}`.

    Rows are scaled to length 1 after each of these. If the graph has :obj:`y` and
    :obj:`train_mask`, the seen labels choose :obj:`teleport` and :obj:`power` by leave-one-out
    validation, and have no other effect. Without them, these are 0.15 and 2.

    Args:
        in_channels: The number of features, or -1 (or 0) to take it from the graph.
        hidden_channels: The greatest width of the embedding, which is no wider than the features.
        teleport: Fixes the teleport rate, between 0 and 1. At 1 the links are ignored.
        power: Fixes the power. At 1 no direction is amplified.
        num_hops: The number of PageRank steps.

    Attributes:
        settings: The teleport rate and the power of the last fit, as a tensor.
    """

    center: Tensor
    basis: Tensor
    settings: Tensor

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int = 200,
        *,
        teleport: float | None = None,
        power: float | None = None,
        num_hops: int = 10,
    ) -> None:
        super().__init__(in_channels)
        check_counts(1, hidden_channels=hidden_channels)
        check_counts(0, num_hops=num_hops)
        check_non_negative(power=power or 0)
        check_shares(teleport=teleport)
        self.teleport, self.power, self.num_hops = teleport, power, num_hops
        self.encoder = FeatureEncoder(in_channels, hidden_channels)
        for name in ("center", "basis", "settings"):
            self.register_buffer(name, torch.empty(0))

    @property
    def out_channels(self) -> int:  # type: ignore[override]
        return self.encoder.out_channels

    @full_precision()
    def fit(self, data: Data) -> Self:
        self._fit_smoothing(*self._fit_encoder(data))
        return self

    @full_precision()
    def fit_embed(self, data: Data) -> Tensor:
        z, graph = self._fit_encoder(data)
        return self._fit_transform(z, graph).to(graph.device)

    def _fit_encoder(self, data: Data) -> tuple[Tensor, Graph]:
        self.reset_parameters()
        graph = Graph(data, like=self.settings)
        return self.encoder.fit(graph.features), graph

    def _fit_transform(self, z: Tensor, graph: Graph) -> Tensor:
        smooth = self._fit_smoothing(z, graph)
        if smooth is None:
            return self._transform(z, graph)
        return _sharpen(smooth, self.center, self.basis)

    def _fit_smoothing(self, z: Tensor, graph: Graph) -> Tensor | None:
        """Also returns the smoothed rows if the first rate won, since they come on the way."""
        teleports = z.new_tensor(_TELEPORTS if self.teleport is None else [self.teleport]).tolist()
        powers = _POWERS if self.power is None else (self.power,)
        n_id, target = self.settings.new_empty(0, dtype=torch.long), None
        if graph.has_labels and len(teleports) * len(powers) > 1:
            keep = torch.randperm(len(graph.labels.n_id))[:_MAX_LABELLED_ROWS]
            n_id, target = graph.labels.n_id[keep], graph.labels.to_dense()[keep]
        else:
            teleports, powers = teleports[:1], powers[:1]

        # Every candidate is a mixture of the same hops, and a sample of their rows is enough.
        sample = torch.randperm(len(z))[:_MAX_SAMPLED_ROWS].to(n_id)
        hops: list[Tensor] = []

        def noted(hop: Tensor) -> Tensor:
            hops.append(hop[torch.cat([n_id, sample])])
            return hop

        smooth = self._smooth(map(noted, self._hops(z, graph)), teleports[0])

        candidates, errors = [], []
        for teleport in teleports:
            labelled, sampled = self._smooth(iter(hops), teleport).split([len(n_id), len(sample)])
            center = sampled.mean(dim=0)
            energy, axes = torch.linalg.eigh(gram(sampled - center).double())
            for power in powers:
                basis = (axes * _gain(energy, power)).flip(1).to(z).contiguous()
                candidates.append((center, basis, z.new_tensor([teleport, power])))
                if target is not None:
                    errors.append(held_out_errors(_sharpen(labelled, center, basis), target))
        self.center, self.basis, self.settings = candidates[best_candidate(errors)]
        return smooth if self.settings[0] == teleports[0] else None

    def forward(self, data: Data) -> Tensor:
        return self.embed(data)

    @full_precision()
    def embed(self, data: Data) -> Tensor:
        if len(self.settings) == 0:
            raise RuntimeError("This DiffusionEmbedder is not fitted. Call fit(data) first.")
        graph = Graph(data, like=self.settings)
        return self._transform(self.encoder(graph.features), graph).to(graph.device)

    def _transform(self, z: Tensor, graph: Graph) -> Tensor:
        smooth = self._smooth(self._hops(z, graph), float(self.settings[0]))
        return _sharpen(smooth, self.center, self.basis)

    def _hops(self, z: Tensor, graph: Graph) -> Iterator[Tensor]:
        yield z
        for _ in range(self.num_hops):
            z = graph.gcn @ z
            yield z

    def _smooth(self, hops: Iterator[Tensor], teleport: float) -> Tensor:
        """The PageRank mixture of the hops, in which the last one stands for all later ones."""
        shares = [teleport * (1 - teleport) ** count for count in range(self.num_hops)]
        shares.append((1 - teleport) ** self.num_hops)
        total = copy_of(next(hops)).mul_(shares[0])
        for hop, share in zip(hops, shares[1:], strict=True):
            total.add_(hop, alpha=share)
        return F.normalize(total, out=total)


def _gain(energy: Tensor, power: float) -> Tensor:
    """What turns each singular value into its power. Directions of mere rounding get none."""
    share = energy / energy[-1]
    return (share ** ((power - 1) / 2)).where(share > 1e-10, 0)


def _sharpen(z: Tensor, center: Tensor, basis: Tensor) -> Tensor:
    return by_blocks(z.shape, z, lambda rows: F.normalize(linear(z[rows] - center, basis.T)))
