import torch
import torch.nn.functional as F
from torch import Tensor

from tgx.nn.input_width import InputSized
from tgx.nn.layers import SVDProjection
from tgx.utils.features import Features, normalize_rows, to_dense

# With so few features, a row's length says much, and scaling it to 1 would lose that.
_MAX_NARROW_WIDTH = 16


class FeatureEncoder(InputSized):
    """Turns any features into centered rows of length 1, by TF-IDF and a truncated SVD.

    An empty row stays at zero. Up to 16 features are standardized instead of weighted, and gain a
    constant one.
    """

    column_center: Tensor
    column_weight: Tensor
    center: Tensor

    def __init__(self, in_channels: int, max_channels: int) -> None:
        super().__init__(in_channels)
        self.svd = SVDProjection(-1, max_channels)
        for name in ("column_center", "column_weight", "center"):
            self.register_buffer(name, torch.empty(0))

    @property
    def out_channels(self) -> int:
        known = len(self.column_weight) or self.in_channels
        if known <= 0:
            return self.svd.max_channels
        return min(known + (known <= _MAX_NARROW_WIDTH), self.svd.max_channels)

    def fit(self, x: Features) -> Tensor:
        """Learns the encoding from :obj:`x`, and returns it encoded."""
        self._check_width(x)
        if x.shape[1] > _MAX_NARROW_WIDTH:
            self.column_weight = _inverse_document_frequency(x)
        else:
            deviation, self.column_center = torch.std_mean(to_dense(x), dim=0)
            self.column_weight = deviation.reciprocal().nan_to_num(posinf=0)
        z = self.svd.fit(self._weighted(x))
        self.center = z.sum(dim=0) / z.any(dim=1).sum()
        return self._centered(z)

    def forward(self, x: Features) -> Tensor:
        self._check_width(x, fitted=len(self.column_weight))
        return self._centered(self.svd(self._weighted(x)))

    def _weighted(self, x: Features) -> Features:
        weight = self.column_weight
        if x.shape[1] <= _MAX_NARROW_WIDTH:
            x = F.pad((to_dense(x) - self.column_center) * weight, (0, 1), value=1)
        else:
            x = x * weight if isinstance(x, Tensor) else x.with_values(x.value * weight[x.col])
        return normalize_rows(x, p=2)

    def _centered(self, z: Tensor) -> Tensor:
        return F.normalize(z - self.center).mul_(z.any(dim=1, keepdim=True))


def _inverse_document_frequency(x: Features) -> Tensor:
    """It is 1 for a feature that every node has, so dense vectors are left as they are."""
    if isinstance(x, Tensor):
        count = x.count_nonzero(dim=0).to(x)
    else:
        count = x.col.bincount(minlength=x.num_cols).to(x.value)
    return 1 + torch.log((1 + x.shape[0]) / (1 + count))
