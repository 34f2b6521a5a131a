from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import Data

from tgx.nn.graph import Graph
from tgx.nn.refiners import trust
from tgx.nn.refiners.kernel_ridge import KernelRidge
from tgx.nn.zero_shot.diffusion import DiffusionEmbedder
from tgx.utils.features import Features, filled_rows, get_features, has_equal_rows, has_features

_MIN_HEADS = 5
_HELD_OUT_SHARE = 0.2
_MAX_JUDGED_ROWS = 10_000


class FeatureSource(torch.nn.Module):
    """Predicts a node's row from the rows of the head nodes whose features resemble its own.

    Features are compared after smoothing along the links, so a node's neighbors describe it too.

    Attributes:
        weight: How far to trust the prediction, from 0 to 1.
        scope: A map that keeps the directions in which it can be trusted at all.
    """

    weight: Tensor
    scope: Tensor

    def __init__(self, channels: int, fixed_weight: float | None) -> None:
        super().__init__()
        self.fixed_weight = fixed_weight
        self.diffusion = DiffusionEmbedder(-1, teleport=0.3, power=1.5)
        self.regression = KernelRidge()
        self.register_buffer("weight", torch.tensor(0.0))
        self.register_buffer("scope", torch.eye(channels))

    def reset_parameters(self) -> None:
        self.diffusion.reset_parameters()
        self.regression.reset_parameters()
        self.weight.zero_()
        torch.nn.init.eye_(self.scope)

    def fit(
        self, data: Data, z: Tensor, head_mask: Tensor, known_mask: Tensor, emphasis: Tensor
    ) -> None:
        """Learns from the heads, and sets :attr:`weight`, which stays 0 if there is no feature.

        Args:
            z: The base embedding, which can be relied on under :obj:`known_mask`.
            emphasis: The map under which rows are compared.
        """
        self.reset_parameters()
        x = self._read(data)
        is_filled = head_mask & False if x is None else filled_rows(x).to(z.device)
        heads = (head_mask & is_filled).nonzero().flatten()
        if x is None or len(heads) < _MIN_HEADS or has_equal_rows(x):
            if self.fixed_weight:
                raise ValueError(
                    f"'feature_weight' is set, but 'data.x' is missing, the same for all nodes, or "
                    f"filled for fewer than {_MIN_HEADS} head nodes."
                )
            return

        encoded = self.diffusion.encoder.fit(x)
        if self.fixed_weight is None:
            self._judge(encoded.to(z), z, heads, known_mask & is_filled, emphasis)
        else:
            self.weight.fill_(self.fixed_weight)
        if self.weight > 0:
            graph = Graph(data, like=self.weight)
            smooth = self.diffusion._fit_transform(encoded, graph)
            self.regression.fit(smooth.to(z)[heads], z[heads])

    def _judge(self, x: Tensor, z: Tensor, heads: Tensor, known: Tensor, emphasis: Tensor) -> None:
        # These features are not smoothed. Smoothed noise would agree with the links.
        train = heads[torch.randperm(len(heads))[int(_HELD_OUT_SHARE * len(heads)) :]]
        judged = known.index_fill(0, train, False).nonzero().flatten()
        judged = judged[torch.randperm(len(judged))[:_MAX_JUDGED_ROWS]]
        guess = KernelRidge().to(x).fit(x[train], z[train])(x[judged])
        if weight := trust.feature_weight(guess @ emphasis, z[judged] @ emphasis):
            self.weight.fill_(min(weight, trust.max_feature_weight(x[judged])))
            self.scope.copy_(trust.feature_scope(guess, z[judged]))

    def predictor(self, data: Data) -> tuple[Tensor, Callable[[Tensor], Tensor]] | None:
        """The nodes that have features, and a function from node ids to rows of length 1."""
        if self.weight == 0 or (x := self._read(data)) is None:
            return None
        graph = Graph(data, like=self.weight)
        smooth = self.diffusion._transform(self.diffusion.encoder(x), graph).to(graph.device)
        is_filled = filled_rows(x).to(graph.device)
        return is_filled, lambda n_id: F.normalize(self.regression(smooth[n_id]))

    def _read(self, data: Data) -> Features | None:
        if self.fixed_weight == 0 or not has_features(data):
            return None
        try:
            return get_features(data, self.weight.dtype, self.weight.device)
        except (TypeError, ValueError) as error:
            error.add_note("To refine by the links alone, pass use_features=False.")
            raise
