from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import Data

from tgx.nn.refiners import trust
from tgx.nn.refiners.kernel_ridge import KernelRidge
from tgx.nn.zero_shot.diffusion import DiffusionEmbedder
from tgx.nn.zero_shot.graph import Graph
from tgx.utils.features import filled_rows, get_features, has_equal_rows, has_features

_MIN_HEADS = 5
_HELD_OUT_SHARE = 0.2
_MAX_JUDGED_ROWS = 10_000


class FeatureSource(torch.nn.Module):
    """Predicts a node's row from the rows of the head nodes whose features resemble its own.

    Features are compared after smoothing along the links, so a node's neighbors describe it too.
    """

    weight: Tensor

    def __init__(self, fixed_weight: float | None) -> None:
        super().__init__()
        self.fixed_weight = fixed_weight
        self.diffusion = DiffusionEmbedder(-1, teleport=0.3, power=1.5)
        self.regression = KernelRidge()
        self.register_buffer("weight", torch.tensor(0.0))

    def reset_parameters(self) -> None:
        self.diffusion.reset_parameters()
        self.regression.reset_parameters()
        self.weight.zero_()

    def fit(
        self, data: Data, z: Tensor, head_mask: Tensor, known_mask: Tensor, emphasis: Tensor
    ) -> None:
        """Learns from the heads, and sets :attr:`weight`, which stays 0 if there is no feature.

        Args:
            z: Rows that owe nothing to the features, and can be relied on under :obj:`known_mask`.
            emphasis: The map under which rows are compared.
        """
        self.reset_parameters()
        if not has_features(data):
            return
        graph = Graph(data, like=self.weight)
        x = get_features(data, self.weight.dtype, self.weight.device)
        is_filled = filled_rows(x).to(z.device)
        heads = (head_mask & is_filled).nonzero().flatten()
        if len(heads) < _MIN_HEADS or has_equal_rows(x):
            return

        graph.features = x
        encoded = self.diffusion.encoder.fit(x)
        weight = self.fixed_weight
        if weight is None:
            weight = self._judge(encoded.to(z), z, heads, known_mask & is_filled, emphasis)
        if weight > 0:
            smooth = self.diffusion._fit_smoothing(encoded, graph)._transform(encoded, graph)
            self.regression.fit(smooth.to(z)[heads], z[heads])
            self.weight.fill_(weight)

    def _judge(self, x: Tensor, z: Tensor, heads: Tensor, known: Tensor, emphasis: Tensor) -> float:
        # These features are not smoothed. Smoothed noise would agree with the links.
        train = heads[torch.randperm(len(heads))[int(_HELD_OUT_SHARE * len(heads)) :]]
        judged = known.index_fill(0, train, False).nonzero().flatten()
        judged = judged[torch.randperm(len(judged))[:_MAX_JUDGED_ROWS]]
        guess = KernelRidge().to(x).fit(x[train], z[train])(x[judged])
        return trust.feature_weight(guess @ emphasis, z[judged] @ emphasis)

    def predictor(self, data: Data) -> tuple[Tensor, Callable[[Tensor], Tensor]] | None:
        """The nodes that have features, and a function from node ids to rows of length 1."""
        if self.weight == 0 or not has_features(data):
            return None
        graph = Graph(data, like=self.weight)
        graph.features = get_features(data, self.weight.dtype, self.weight.device)
        encoded = self.diffusion.encoder(graph.features)
        smooth = self.diffusion._transform(encoded, graph).to(graph.device)
        is_filled = filled_rows(graph.features).to(graph.device)
        return is_filled, lambda n_id: F.normalize(self.regression(smooth[n_id]))
