import torch
import torch.nn.functional as F
from torch import Tensor

from tgx.ops._lanczos import leading_eigenpairs
from tgx.utils.features import Features

# A direction with less than this share of the first one's energy drowns in float32's rounding.
_MIN_SINGLE_SHARE = 1e-4


def singular_axes(x: Features, count: int) -> Tensor:
    r"""The leading right singular vectors :math:`V` of :obj:`x`, as columns, so :math:`XV = US`.

    The data is not centered, and sparse data stays sparse. If :obj:`x` has at most :obj:`count`
    columns, this is the identity. Columns past the rank of :obj:`x` project it to zero.
    """
    values = x if isinstance(x, Tensor) else x.value
    num_rows, num_cols = x.shape
    if num_cols <= count:
        return torch.eye(num_cols, dtype=values.dtype, device=values.device)

    # Both sides' Gram matrices have the same spectrum, so the smaller one is solved.
    is_wide = num_rows < num_cols
    tall, transposed = (x.T, x) if is_wide else (x, x.T)
    scale = torch.stack(values.aminmax()).abs().max()  # Its square may not fit the type.
    energy, axes = leading_eigenpairs(
        lambda block: transposed @ (tall @ (block / scale)) / scale, min(x.shape), count, values
    )
    if values.dtype != torch.float64 and energy[-1] < _MIN_SINGLE_SHARE * energy[0]:
        wider = x.double() if isinstance(x, Tensor) else x.with_values(values.double())
        return singular_axes(wider, count).to(values.dtype)
    if is_wide:
        axes = F.normalize(tall @ (axes / scale), dim=0)
        axes *= energy > energy[0] * 100 * torch.finfo(axes.dtype).eps
    # The sign is arbitrary. Fixing it makes the result independent of the start.
    axes *= axes.gather(0, axes.abs().argmax(dim=0, keepdim=True)).sign()
    return F.pad(axes, (0, count - axes.size(1))).contiguous()
