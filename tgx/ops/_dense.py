"""Dense products, in the forms that run fastest on the CPU."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from tgx.ops._memory import by_blocks, is_large

# Below this many multiply-adds, setting oneDNN up costs more than it saves.
_MIN_ONEDNN_WORK = 1 << 23
# On AMD processors MKL leaves AVX-512 unused, and has half of oneDNN's speed. With AVX2, it leads.
_PREFERS_ONEDNN = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)


def _is_plain(x: Tensor, other: Tensor) -> bool:
    return (
        x.is_cpu
        and x.dtype == other.dtype == torch.float32
        and not torch.compiler.is_compiling()
        and not torch.is_autocast_enabled("cpu")
    )


def _suits_onednn(x: Tensor, width: int) -> bool:
    return _PREFERS_ONEDNN and x.numel() * width >= _MIN_ONEDNN_WORK


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """``F.linear``, through oneDNN and into huge pages where they apply."""
    if _is_plain(x, weight) and (
        _suits_onednn(x, len(weight)) or is_large((*x.shape[:-1], len(weight)), x)
    ):
        return _Linear.apply(x, weight, bias)
    return F.linear(x, weight, bias)


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    def multiply(rows: slice) -> Tensor:
        if not _suits_onednn(x, len(weight)):
            return F.linear(x[rows], weight, bias)
        # The operator that torch.compile emits. Tensor.to_mkldnn would copy every input and output.
        return torch.ops.mkldnn._linear_pointwise(x[rows], weight, bias, "none", [], "")

    return by_blocks((*x.shape[:-1], len(weight)), x, multiply)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _product(x, weight, bias).detach()  # A view could not be updated in place.

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        grad_x = _product(grad, weight.t()) if ctx.needs_input_grad[0] else None
        grad_bias = grad.flatten(0, -2).sum(dim=0) if ctx.needs_input_grad[2] else None
        return grad_x, weight_gradient(grad, x), grad_bias


def weight_gradient(grad: Tensor, x: Tensor) -> Tensor:
    """``grad.T @ x`` over all leading dimensions."""
    x, grad = x.flatten(0, -2).t(), grad.flatten(0, -2).t()
    # oneDNN copies a first operand that is transposed, so the smaller one goes there.
    return linear(grad, x) if len(grad) < len(x) else linear(x, grad).t()


def gram(x: Tensor) -> Tensor:
    """``x.T @ x``, through oneDNN where it applies and no gradient is needed."""
    width = x.size(1)
    needs_grad = x.requires_grad and torch.is_grad_enabled()
    if needs_grad or not (_is_plain(x, x) and _suits_onednn(x, width)):
        return x.T @ x
    # A linear layer's weight gradient is this product, and needs no transposed copy.
    rows = x.detach().to_mkldnn()
    return torch.mkldnn_linear_backward_weights(rows, rows, x.new_empty(width, width), False)[0]
