from typing import Any

import torch
from torch import Tensor

from tgx.ops._gather_backends import Backend, find_backend
from tgx.ops._grouping import group_by

_ELEMENTS_PER_CHUNK = 1 << 22


def gather_mean(
    x: Tensor, ptr: Tensor, index: Tensor, weight: Tensor | None = None, *, backend: str = "auto"
) -> Tensor:
    r"""Averages groups of rows of :obj:`x` without building :obj:`x[index]`.

    Row :obj:`i` of the result is the (weighted) mean of :obj:`x[index[ptr[i]:ptr[i + 1]]]`,
    or zeros if that group is empty or has no weight. Differentiable in :obj:`x` and
    :obj:`weight`. Half-precision input is accumulated in float32.

    Args:
        x: The rows, of shape :obj:`[num_rows, channels]`.
        ptr: Group boundaries rising from 0 to :obj:`len(index)`, of shape
            :obj:`[num_groups + 1]`.
        index: The members of all groups, one group after another.
        weight: A non-negative weight for each entry of :obj:`index`.
        backend: :obj:`"torch"`, :obj:`"triton"`, :obj:`"torch_scatter"` (which does build
            :obj:`x[index]`) or :obj:`"torch_sparse"`. :obj:`"auto"` is Triton on CUDA where it
            is installed, and otherwise torch. A named back end that cannot run raises.
    """
    _check_arguments(x, ptr, index, weight)
    ptr, index = ptr.long().contiguous(), index.long().contiguous()
    return unchecked_gather_mean(x, ptr, index, weight, backend)


def unchecked_gather_mean(
    x: Tensor, ptr: Tensor, index: Tensor, weight: Tensor | None = None, backend: str = "auto"
) -> Tensor:
    """For valid groups in contiguous int64. It reads no value, and so never waits for a GPU."""
    reduce = find_backend(backend, x.device)
    if weight is not None:
        weight = weight.to(_accumulator(x))
        total = torch.segment_reduce(weight, "sum", offsets=ptr, unsafe=True)
        weight = weight / total.masked_fill(total == 0, 1)[_group_of(ptr, index)]
    return _Reduce.apply(x, ptr, index, weight, reduce)


class _Reduce(torch.autograd.Function):
    """Gives every back end its gradient, which is the same reduction over the transpose."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, ptr: Tensor, index: Tensor, weight: Tensor | None, reduce: Backend
    ) -> Tensor:
        ctx.save_for_backward(x if ctx.needs_input_grad[3] else None, ptr, index, weight)
        ctx.reduce, ctx.num_rows = reduce, len(x)
        if index.numel() == 0 or x.numel() == 0:
            return x.new_zeros(len(ptr) - 1, x.size(1))
        return reduce(x.contiguous(), ptr, index, weight)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, ptr, index, weight = ctx.saved_tensors
        group = _group_of(ptr, index)
        grad_x = grad_weight = None
        if ctx.needs_input_grad[0] and weight is None:
            row_ptr, row_group = group_by(index, ctx.num_rows, group)
            shares = ptr.diff().to(_accumulator(grad)).reciprocal_().gather(0, row_group)
            grad_x = _Reduce.apply(grad, row_ptr, row_group, shares, ctx.reduce)
        elif ctx.needs_input_grad[0]:
            grad_x = _Reduce.apply(grad, *group_by(index, ctx.num_rows, group, weight), ctx.reduce)
        if ctx.needs_input_grad[3]:
            size = max(1, _ELEMENTS_PER_CHUNK // max(1, x.size(1)))
            chunks = zip(index.split(size), group.split(size), strict=True)
            grad_weight = torch.cat([(x[i].to(weight.dtype) * grad[g]).sum(1) for i, g in chunks])
        return grad_x, None, None, grad_weight, None


def _accumulator(x: Tensor) -> torch.dtype:
    return torch.promote_types(x.dtype, torch.float32)


def _group_of(ptr: Tensor, index: Tensor) -> Tensor:
    return torch.repeat_interleave(ptr.diff(), output_size=len(index))


def _check_arguments(x: Tensor, ptr: Tensor, index: Tensor, weight: Tensor | None) -> None:
    if x.dim() != 2 or not x.is_floating_point():
        raise ValueError(f"'x' must be a floating-point matrix, got {x.dtype} {list(x.shape)}")
    for name, ids in [("ptr", ptr), ("index", index)]:
        if ids.dim() != 1 or ids.dtype not in (torch.int32, torch.int64):
            raise ValueError(
                f"'{name}' must be an int32 or int64 vector, got {ids.dtype} {list(ids.shape)}"
            )
    if any(other.device != x.device for other in (ptr, index, weight) if other is not None):
        raise ValueError(f"'ptr', 'index' and 'weight' must be on the device of 'x', {x.device}")
    if len(ptr) == 0:
        raise ValueError("'ptr' must rise from 0, but is empty")
    if weight is not None and weight.shape != index.shape:
        raise ValueError(f"'weight' must have shape [{len(index)}], got {list(weight.shape)}")

    facts = [ptr[0], ptr[-1], (ptr[1:] < ptr[:-1]).count_nonzero()]
    facts += index.aminmax() if len(index) > 0 else index.new_tensor([0, -1])
    facts += [] if weight is None else [(weight.isfinite() & (weight >= 0)).all()]
    # Reading them together waits for a GPU only once.
    first, last, num_falls, low, high, *is_usable = torch.stack(facts).tolist()
    if (first, last, num_falls) != (0, len(index), 0):
        raise ValueError(f"'ptr' must rise from 0 to len(index) = {len(index)}")
    if low < 0 or high >= len(x):
        raise IndexError(f"'index' runs from {low} to {high}, but 'x' has {len(x)} rows")
    if not all(is_usable):
        raise ValueError("'weight' must be finite and non-negative")
