"""Large CPU tensors whose first use is quick.

Torch maps each of them afresh in small pages, and faulting those in can take ten times as long as
filling them. NumPy asks Linux for huge pages, which also speed up reads of scattered rows.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

# Up to about this size, malloc reuses memory that is already mapped.
_BLOCK_BYTES = 1 << 24
_LINE_BYTES = 64


def is_large(shape: Sequence[int], like: Tensor) -> bool:
    is_eager_cpu = like.is_cpu and not torch.compiler.is_compiling()
    return is_eager_cpu and math.prod(shape) * like.element_size() > 2 * _BLOCK_BYTES


def empty(shape: Sequence[int], like: Tensor) -> Tensor:
    """``like.new_empty(shape)``"""
    if not is_large(shape, like):
        return like.new_empty(shape)
    size = math.prod(shape) * like.element_size()
    raw = np.empty(size + _LINE_BYTES, np.uint8)
    start = -raw.ctypes.data % _LINE_BYTES
    return torch.frombuffer(raw[start : start + size].data, dtype=like.dtype).view(shape).detach()


def empty_like(x: Tensor) -> Tensor:
    return empty(x.shape, x)


def copy_of(x: Tensor) -> Tensor:
    return empty_like(x).copy_(x)


def by_blocks(shape: Sequence[int], like: Tensor, rows_of: Callable[[slice], Tensor]) -> Tensor:
    """Puts a large result together from blocks of rows, whose temporaries stay small."""
    if not is_large(shape, like):
        return rows_of(slice(0, shape[0]))
    out = empty(shape, like)
    size = max(1, _BLOCK_BYTES // out[0].nbytes)
    for start in range(0, len(out), size):
        rows = slice(start, min(start + size, len(out)))
        out[rows] = rows_of(rows)
    return out
