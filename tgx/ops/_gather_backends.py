"""The back ends of ``gather_mean``.

Each reduces groups of rows: to their mean if ``weight`` is ``None``, else to their weighted sum.
"""

from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from importlib.util import find_spec

import torch
import torch.nn.functional as F
from torch import Tensor

from tgx.ops._memory import by_blocks

Backend = Callable[[Tensor, Tensor, Tensor, Tensor | None], Tensor]


def _in_full_precision(reduce: Backend) -> Backend:
    @wraps(reduce)
    def widened(x: Tensor, ptr: Tensor, index: Tensor, weight: Tensor | None) -> Tensor:
        wide = x.detach().to(torch.promote_types(x.dtype, torch.float32))
        return reduce(wide, ptr, index, None if weight is None else weight.detach()).to(x.dtype)

    return widened


@_in_full_precision
def _torch(x: Tensor, ptr: Tensor, index: Tensor, weight: Tensor | None) -> Tensor:
    def reduce(groups: slice) -> Tensor:
        if groups == slice(0, len(ptr) - 1):
            return _bags(x, ptr, index, weight)
        bounds = ptr[groups.start : groups.stop + 1]
        own = slice(int(bounds[0]), int(bounds[-1]))
        return _bags(x, bounds - own.start, index[own], None if weight is None else weight[own])

    return by_blocks((len(ptr) - 1, x.size(1)), x, reduce)


def _bags(x: Tensor, ptr: Tensor, index: Tensor, weight: Tensor | None) -> Tensor:
    # Only mode="sum" takes embedding_bag's vectorised path, so the division is ours.
    total = F.embedding_bag(
        index, x, ptr, mode="sum", per_sample_weights=weight, include_last_offset=True
    )
    if weight is None:
        total /= ptr.diff().clamp_(min=1).to(x.dtype).unsqueeze(1)
    return total


@_in_full_precision
def _torch_scatter(x: Tensor, ptr: Tensor, index: Tensor, weight: Tensor | None) -> Tensor:
    from torch_scatter import segment_csr

    if weight is None:
        return segment_csr(x[index], ptr, reduce="mean")
    return segment_csr(x[index] * weight.unsqueeze(1), ptr, reduce="sum")


@_in_full_precision
def _torch_sparse(x: Tensor, ptr: Tensor, index: Tensor, weight: Tensor | None) -> Tensor:
    from torch_sparse import SparseTensor

    size = (len(ptr) - 1, len(x))
    matrix = SparseTensor(rowptr=ptr, col=index, value=weight, sparse_sizes=size, is_sorted=True)
    return matrix.matmul(x, reduce="mean" if weight is None else "sum")


def _triton(x: Tensor, ptr: Tensor, index: Tensor, weight: Tensor | None) -> Tensor:
    from tgx.ops._gather_triton import reduce_groups

    return reduce_groups(x, ptr, index, weight)


_BACKENDS: dict[str, Backend] = {
    "torch": _torch,
    "triton": _triton,
    "torch_scatter": _torch_scatter,
    "torch_sparse": _torch_sparse,
}


@cache
def find_backend(name: str, device: torch.device) -> Backend:
    if name == "auto":
        name = "triton" if device.type == "cuda" and find_spec("triton") else "torch"
    if name not in _BACKENDS:
        raise ValueError(f"Unknown backend {name!r}: choose from {['auto', *_BACKENDS]}")
    try:
        import_module(name)
    except (ImportError, OSError) as error:  # A build for another torch fails with OSError.
        raise ImportError(
            f"backend={name!r} needs the package {name}, which failed to import ({error}). "
            f"Install it, or use backend='auto'."
        ) from error
    return _BACKENDS[name]
