"""Dense products, in the forms that run fastest on the CPU."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

# Below this many multiply-adds, setting oneDNN up costs more than it saves.
_MIN_ONEDNN_WORK = 1 << 23
_HAS_ONEDNN = torch.backends.mkldnn.is_available() and (
    torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
)


def _suits_onednn(x: Tensor, other: Tensor, width: int) -> bool:
    """Whether oneDNN can take a product. MKL has half its speed on AMD processors."""
    return (
        _HAS_ONEDNN
        and x.is_cpu
        and x.dtype == other.dtype == torch.float32
        and not torch.compiler.is_compiling()
        and not torch.is_autocast_enabled("cpu")
        and x.numel() * width >= _MIN_ONEDNN_WORK
    )


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """``F.linear``, through oneDNN where it applies."""
    if _suits_onednn(x, weight, len(weight)):
        return _OneDNNLinear.apply(x, weight, bias)
    return F.linear(x, weight, bias)


def _onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    # The operator that torch.compile emits. Tensor.to_mkldnn would copy every input and output.
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class _OneDNNLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _onednn_linear(x, weight, bias).detach()  # A view could not be updated in place.

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        grad_x = _onednn_linear(grad, weight.t()) if ctx.needs_input_grad[0] else None
        x, grad = x.flatten(0, -2).t(), grad.flatten(0, -2).t()
        # The first operand is copied if it is transposed, so the smaller one goes there.
        grad_weight = _onednn_linear(grad, x) if len(grad) < len(x) else _onednn_linear(x, grad).t()
        return grad_x, grad_weight, grad.sum(dim=1) if ctx.needs_input_grad[2] else None


def gram(x: Tensor) -> Tensor:
    """``x.T @ x``, through oneDNN where it applies and no gradient is needed."""
    width = x.size(1)
    if not _suits_onednn(x, x, width) or (x.requires_grad and torch.is_grad_enabled()):
        return x.T @ x
    # A linear layer's weight gradient is this product, and needs no transposed copy.
    rows = x.detach().to_mkldnn()
    return torch.mkldnn_linear_backward_weights(rows, rows, x.new_empty(width, width), False)[0]


def inner_products(a: Tensor, b: Tensor) -> Tensor:
    """``a @ b.mT``. Autograd would give ``b`` a transposed gradient, which slows all later work."""
    return _InnerProducts.apply(a, b)


class _InnerProducts(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(a, b)
        return a @ b.mT

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        a, b = (saved.to(grad.dtype) for saved in ctx.saved_tensors)
        return grad @ b, grad.mT @ a
