from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import Data

from tgx.nn.refiners import trust
from tgx.nn.refiners.feature_source import FeatureSource
from tgx.nn.refiners.kernel_ridge import KernelRidge
from tgx.nn.refiners.report import RefinementReport
from tgx.nn.refiners.smoothing import Smoothing
from tgx.utils import Adjacency

_MAX_JUDGED_HEADS = 5000

# From node ids to their rows.
Predict = Callable[[Tensor], Tensor]


class Plan(NamedTuple):
    """Which nodes get a new row, how to compute it, and what to tell the user."""

    mask: Tensor
    predict: Predict
    report: RefinementReport


class SourceBlend(torch.nn.Module):
    """Mixes what a node's links, its features and its own row say, in the heads' frame.

    A weight of :obj:`None` is judged at :meth:`fit`.
    """

    own_weight: Tensor

    def __init__(
        self,
        channels: int,
        own_weight: float | None,
        feature_weight: float | None,
        tail_length: float,
    ) -> None:
        super().__init__()
        self.fixed_own_weight, self.tail_length = own_weight, tail_length
        self.smoothing = Smoothing()
        self.sharpening = KernelRidge()
        self.features = FeatureSource(channels, feature_weight)
        self.register_buffer("own_weight", torch.tensor(0.0))

    def reset_parameters(self) -> None:
        self.sharpening.reset_parameters()
        self.features.reset_parameters()
        self.own_weight.zero_()

    def fit(self, data: Data, z: Tensor, adj: Adjacency, head_mask: Tensor) -> None:
        heads = head_mask.nonzero().flatten()
        heads = heads[torch.randperm(len(heads))[:_MAX_JUDGED_HEADS]]
        emphasis, own_weight = trust.emphasis(z[heads]), self.fixed_own_weight
        means = F.normalize(self.smoothing.neighbor_mean(adj, heads, z.dtype) @ z)
        self.sharpening.fit(means, z[heads] - means)
        if own_weight is None:
            own_weight = trust.own_weight(z[heads] @ emphasis, means @ emphasis)
        self.own_weight.fill_(own_weight)
        self.features.fit(data, z, head_mask, adj.connected_to(head_mask), emphasis)

    def plan(
        self,
        data: Data,
        z: Tensor,
        adj: Adjacency,
        head_mask: Tensor,
        wanted: Tensor,
        network: Callable[[Tensor], Predict],
        max_links: int,
        *,
        is_new: bool,
    ) -> Plan:
        """Prepares the rows of the nodes under :obj:`wanted`.

        Args:
            network: Takes smoothed rows, and returns a second estimate from the links.
            max_links: The most links that the network was trained on.
            is_new: Whether the wanted nodes lack a row. :obj:`z` then holds zeros for them.
        """
        own_share = z.new_full((len(z), 1), float(self.own_weight))
        if is_new:
            own_share[wanted] = 0
            # Their tail neighbors are smoothed with them, to serve as better inputs.
            free = wanted | (~head_mask & (adj.among(wanted).degree > 0))
        else:
            free = wanted & adj.connected_to(head_mask)
        n_id = (free & (adj.degree > 0)).nonzero().flatten()
        smooth = self.smoothing(z, adj, n_id, own_share[n_id])
        is_linked = wanted & (smooth.any(dim=1) if is_new else free & (adj.degree > 0))
        corrected = network(smooth)
        has_features, from_features = self.features.predictor(data) or (wanted & False, None)
        feature_weight = 0.0 if from_features is None else float(self.features.weight)

        def without_features(n_id: Tensor) -> Tensor:
            rows, linked, is_few = smooth[n_id], is_linked[n_id], adj.degree[n_id] <= max_links
            if len(few := n_id[linked & is_few]) > 0:
                learned = F.normalize(corrected(few)).lerp(F.normalize(z[few]), own_share[few])
                rows[linked & is_few] += F.normalize(learned)
            if len(many := n_id[linked & ~is_few]) > 0:
                # A mean of many neighbors is blurred, in the way that the heads' own means are.
                rows[linked & ~is_few] += self.sharpening(smooth[many]) * (1 - own_share[many])
            length = torch.where(is_few, self.tail_length, 1).unsqueeze(1).to(rows)
            return (F.normalize(rows) * length).where(linked.unsqueeze(1), rows)

        def predict(n_id: Tensor) -> Tensor:
            rows = without_features(n_id)
            if from_features is None:
                return rows
            # A node without links shares their weight out between the other two sources.
            is_alone = (adj.degree[n_id] == 0) | ~rows.any(dim=1)
            rest = own_share[n_id].where(is_alone.unsqueeze(1), 1)
            share = feature_weight / (feature_weight + (1 - feature_weight) * rest)
            share *= has_features[n_id].unsqueeze(1)
            # Averaging would shrink a row, so it gets the average of the lengths.
            length = rows.norm(dim=1, keepdim=True)
            length = length.where(length > 0, 1).lerp(torch.ones_like(share), share)
            rows = F.normalize(rows)
            move = from_features(n_id).to(z) - rows
            move = move.where(is_alone.unsqueeze(1), move @ self.features.scope.to(z))
            return F.normalize(rows + share * move) * length

        mask = is_linked | (wanted & has_features)
        left, own = wanted & ~mask, 0.0 if is_new else float(self.own_weight)
        goal = f"an old node within {self.smoothing.num_rounds} links" if is_new else "a head"
        unrefined = {
            "no links, and no usable features": left & (adj.degree == 0),
            f"no path to {goal}, and no usable features": left & (adj.degree > 0),
        }
        return Plan(mask, predict, RefinementReport.of(mask, unrefined, feature_weight, own))
