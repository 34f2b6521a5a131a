"""The Triton back end of ``gather_mean``.

``index`` is cut into chunks of equal length, so that no program reads more than one chunk of rows,
however large a hub is. The first kernel sums, for each chunk, the part of a group that spills in
from the chunk before. The second sums each group up to its first cut and adds its spills in order.
There are no atomics, so results are deterministic, and the grids depend on shapes alone.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

CHUNK = 256
ROWS_PER_TILE = 16
MAX_COLUMNS_PER_TILE = 128


@triton.jit
def _sum_rows(
    x: tl.tensor,
    index: tl.tensor | None,
    weight: tl.tensor | None,
    start: tl.tensor,
    end: tl.tensor,
    width: tl.tensor,
    DTYPE: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> tl.tensor:
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    total = tl.zeros([ROWS, COLUMNS], dtype=DTYPE)
    while start < end:
        entry = start + tl.arange(0, ROWS)
        real = entry < end
        row = entry if index is None else tl.load(index + entry, mask=real, other=0)
        mask = real[:, None] & (column < width)[None, :]
        tile = tl.load(x + row[:, None] * width + column[None, :], mask=mask, other=0).to(DTYPE)
        if weight is not None:
            tile *= tl.load(weight + entry, mask=real, other=0)[:, None]
        total += tile
        start += ROWS
    return tl.sum(total, axis=0)


@triton.jit
def sum_spills(
    x: tl.tensor,
    ptr: tl.tensor,
    index: tl.tensor,
    weight: tl.tensor | None,
    spills: tl.tensor,
    next_group: tl.tensor,
    width: tl.tensor,
    CHUNK: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    chunk = tl.program_id(0).to(tl.int64)
    start = chunk * CHUNK
    end = tl.minimum(tl.load(ptr + tl.load(next_group + chunk)), start + CHUNK)
    total = _sum_rows(x, index, weight, start, end, width, spills.dtype.element_ty, ROWS, COLUMNS)
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    tl.store(spills + chunk * width + column, total, mask=column < width)


@triton.jit
def sum_groups(
    x: tl.tensor,
    ptr: tl.tensor,
    index: tl.tensor,
    weight: tl.tensor | None,
    spills: tl.tensor,
    out: tl.tensor,
    width: tl.tensor,
    CHUNK: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    group = tl.program_id(0).to(tl.int64)
    start, end = tl.load(ptr + group), tl.load(ptr + group + 1)
    first, last = start // CHUNK + 1, tl.cdiv(end, CHUNK)
    cut = tl.minimum(end, first * CHUNK)
    total = _sum_rows(x, index, weight, start, cut, width, spills.dtype.element_ty, ROWS, COLUMNS)
    if cut < end:
        total += _sum_rows(
            spills, None, None, first, last, width, spills.dtype.element_ty, ROWS, COLUMNS
        )
    if weight is None:
        total /= tl.maximum(end - start, 1).to(total.dtype)
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    tl.store(out + group * width + column, total.to(out.dtype.element_ty), mask=column < width)


def reduce_groups(x: Tensor, ptr: Tensor, index: Tensor, weight: Tensor | None) -> Tensor:
    if not (x.is_cuda or triton.knobs.runtime.interpret):
        raise ValueError(f"backend='triton' needs CUDA tensors, but 'x' is on {x.device}")

    width = x.size(1)
    columns = min(triton.next_power_of_2(width), MAX_COLUMNS_PER_TILE)
    num_tiles = triton.cdiv(width, columns)
    sizes = (width, CHUNK, ROWS_PER_TILE, columns)

    # What spills into a chunk ends where the next group starts.
    next_group = torch.searchsorted(ptr, torch.arange(0, len(index), CHUNK, device=x.device))
    spills = x.new_empty(len(next_group), width, dtype=torch.promote_types(x.dtype, torch.float32))
    out = x.new_empty(len(ptr) - 1, width)
    with torch.cuda.device_of(x):
        sum_spills[len(spills), num_tiles](x, ptr, index, weight, spills, next_group, *sizes)
        sum_groups[len(out), num_tiles](x, ptr, index, weight, spills, out, *sizes)
    return out
