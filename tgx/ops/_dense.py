"""The two dense products of batched adaptation, in the forms that run fastest on the CPU."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

# Below this many multiply-adds, handing a tensor over to oneDNN costs more than it saves.
_MIN_ONEDNN_WORK = 1 << 23


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """``F.linear``, through oneDNN where it applies: MKL has half its speed on AMD processors."""
    if (
        x.is_cpu
        and x.dtype == torch.float32
        and not torch.compiler.is_compiling()
        and not torch.is_autocast_enabled("cpu")
        and x.numel() * len(weight) >= _MIN_ONEDNN_WORK
        and torch.backends.mkldnn.is_available()
    ):
        out = F.linear(x.flatten(0, -2).to_mkldnn(), weight, bias)
        return out.to_dense().unflatten(0, x.shape[:-1])
    return F.linear(x, weight, bias)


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
