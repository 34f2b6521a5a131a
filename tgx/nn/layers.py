from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import Parameter

from tgx.nn.input_width import InputSized, resize
from tgx.ops._memory import empty_like
from tgx.ops._sparse_matrix import SparseMatrix
from tgx.utils.features import Features, project
from tgx.utils.svd import singular_axes

# The RMS row lengths that RECT's fixed learning rate suits. Its papers' graphs all lie within.
_MIN_LENGTH, _MAX_LENGTH = 2.5, 8.0


class Weight(InputSized):
    r"""A Xavier-initialized matrix. A width of 0 or less waits for :meth:`size_for`."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels)
        self.declared_shape = (max(in_channels, 0), max(out_channels, 0))
        self.weight = Parameter(torch.empty(0))
        Weight._initialize(self, *self.declared_shape)

    def reset_parameters(self) -> None:
        # Forgetting an inferred width makes a second fit draw the same numbers as the first.
        self._initialize(*self.declared_shape)

    def size_for(self, in_channels: int, out_channels: int) -> None:
        if self.weight.numel() == 0:
            self._initialize(in_channels, out_channels)

    def _initialize(self, in_channels: int, out_channels: int) -> None:
        resize(self.weight, in_channels, out_channels)
        if self.weight.numel() > 0:
            torch.nn.init.xavier_uniform_(self.weight)


class Affine(Weight):
    r"""A linear layer: such a matrix, and a bias that starts at zero."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels)
        self.bias = Parameter(torch.zeros(self.declared_shape[1]))

    def _initialize(self, in_channels: int, out_channels: int) -> None:
        super()._initialize(in_channels, out_channels)
        resize(self.bias, out_channels)
        torch.nn.init.zeros_(self.bias)

    def forward(self, x: Features, gcn: SparseMatrix | None = None) -> Tensor:
        r""":math:`X T + b`, or with :obj:`gcn` :math:`\hat A X T + b`."""
        self._check_width(x, fitted=len(self.weight))
        h = project(x, self.weight)
        return (h if gcn is None else gcn @ h).add_(self.bias)


class Encoder(Affine):
    r"""RECT's GCN layer, :math:`\mathrm{PReLU}(\hat A X T + b)`, with one shared slope."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels)
        self.activation = torch.nn.PReLU()

    def reset_parameters(self) -> None:
        super().reset_parameters()
        self.activation.reset_parameters()

    def forward(self, x: Features, gcn: SparseMatrix | None = None) -> Tensor:
        return self.activate(super().forward(x, gcn))

    def activate(self, h: Tensor) -> Tensor:
        return _PReLU.apply(h, self.activation.weight) if h.is_cpu else self.activation(h)


class TableGCN(torch.nn.Module):
    """Two GCN layers on one-hot inputs, so that the first one's weight is a row for each node."""

    def __init__(self, num_nodes: int, hidden_channels: int, out_channels: int) -> None:
        super().__init__()
        self.first, self.second = (
            Affine(num_nodes, hidden_channels),
            Affine(hidden_channels, out_channels),
        )

    def reset_parameters(self) -> None:
        self.first.reset_parameters()
        self.second.reset_parameters()

    def forward(
        self, gcn: SparseMatrix, rows: Tensor | None = None, mask: Tensor | None = None
    ) -> Tensor:
        """:obj:`rows` stands for that weight, and :obj:`mask` scales the hidden layer."""
        h = (gcn @ (self.first.weight if rows is None else rows) + self.first.bias).relu()
        return self.second(h if mask is None else h * mask, gcn)


def dropout_mask(like: Tensor, share: float) -> Tensor:
    """Dropout's factors. Torch's own dropout draws them several times as slowly on the CPU."""
    return torch.rand_like(like).ge_(share).div_(1 - share)


class _PReLU(torch.autograd.Function):
    """``F.prelu`` with one slope. Torch's own backward pass is several times slower on the CPU."""

    @staticmethod
    def forward(ctx: Any, h: Tensor, slope: Tensor) -> Tensor:
        ctx.save_for_backward(h)
        ctx.slope = float(slope)
        return torch.ops.aten.leaky_relu.out(h, ctx.slope, out=empty_like(h))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        (h,) = ctx.saved_tensors
        out = torch.clamp(h, max=0, out=empty_like(h))
        grad_slope = torch.dot(grad.flatten(), out.flatten()).view(1)
        torch.ops.aten.leaky_relu_backward.grad_input(grad, h, ctx.slope, False, grad_input=out)
        return out, grad_slope


class SVDProjection(InputSized):
    """Reduces features by a truncated SVD and to a moderate scale, both kept for other graphs."""

    axes: Tensor

    def __init__(self, in_channels: int, max_channels: int) -> None:
        super().__init__(in_channels)
        self.max_channels = max_channels
        self.register_buffer("axes", torch.empty(0))

    def fit(self, x: Features) -> Tensor:
        """Returns :obj:`x` reduced, along its own axes unless some have been found already."""
        if self.axes.numel() > 0:
            return self(x)
        self._check_width(x)
        self.axes = singular_axes(x, self.max_channels)
        z = self(x)
        length = torch.linalg.vector_norm(z, dtype=torch.float64) / len(z) ** 0.5
        scale = length.clamp(_MIN_LENGTH, _MAX_LENGTH) / length
        self.axes *= scale
        return z.mul_(scale)

    def forward(self, x: Features) -> Tensor:
        self._check_width(x, fitted=len(self.axes))
        return project(x, self.axes)
