"""Random links and entries of rows, at a cost that no hub's degree affects."""

import torch
import torch.nn.functional as F
from torch import Tensor

from tgx.ops._sparse_matrix import SparseMatrix

# Negatives are drawn by weighted degree to this power, as in word2vec.
NOISE_EXPONENT = 0.75


def draw_by_mass(cumulative: Tensor, *shape: int) -> Tensor:
    """Random positions, each as likely as its step in the running sum."""
    draw = torch.rand(*shape, dtype=cumulative.dtype, device=cumulative.device)
    return torch.searchsorted(cumulative, draw * cumulative[-1], right=True)


class LinkSampler:
    """Draws links by their weight, and nodes to serve as negatives."""

    def __init__(self, links: SparseMatrix) -> None:
        self._ends = links.row, links.col
        is_uniform = (links.value == links.value[0]).all()
        self._links = None if is_uniform else links.value.double().cumsum(0)
        strength = links.row_sums().double()
        self._noise = ((strength / strength.max()) ** NOISE_EXPONENT).cumsum(0)

    def links(self, count: int) -> Tensor:
        if self._links is None:
            entry = torch.randint(len(self._ends[0]), (count,), device=self._noise.device)
        else:
            entry = draw_by_mass(self._links, count)
        return torch.stack([end.gather(0, entry) for end in self._ends], dim=1)

    def negatives(self, count: int) -> Tensor:
        return draw_by_mass(self._noise, count)


def sample_entries(ptr: Tensor, rows: Tensor, limit: int | Tensor | None) -> tuple[Tensor, Tensor]:
    r"""Draws up to :obj:`limit` distinct entries from each given row of a CSR structure.

    Every subset is equally likely. :obj:`limit` is one number, one for each of :obj:`rows`, or
    :obj:`None` for all entries. Returns, for each drawn entry, its position in :obj:`rows`
    (rising) and its position in the structure.
    """
    start, size, count = _spans(ptr, rows, limit)
    owner, first = torch.repeat_interleave(count), count.cumsum(0) - count
    entry = (start - first).index_select(0, owner) + torch.arange(len(owner), device=owner.device)
    crowded = (size > count).nonzero().flatten()
    if len(crowded) > 0:
        size, count = size[crowded], count[crowded]
        step = torch.arange(int(count.max()), device=size.device).unsqueeze(1)
        # Steps past a row's count all land on one spare place at the end.
        place = (first[crowded] + step).masked_fill_(step >= count, len(entry))
        pick = _distinct_below(size, count, step).add_(start[crowded])
        entry = F.pad(entry, (0, 1)).index_copy_(0, place.flatten(), pick.flatten())[:-1]
    return owner, entry


def sample_slots(
    ptr: Tensor, rows: Tensor, limit: int | Tensor, num_slots: int
) -> tuple[Tensor, Tensor]:
    r"""Like :func:`sample_entries`, in shapes that do not depend on the data.

    Returns positions of shape :obj:`[len(rows), num_slots]`, 0 on padding, and which are real.
    """
    start, size, count = _spans(ptr, rows, limit)
    step = torch.arange(num_slots, device=size.device).unsqueeze(1)
    is_real = step < count
    return ((start + _distinct_below(size, count, step)) * is_real).t(), is_real.t()


def _spans(ptr: Tensor, rows: Tensor, limit: int | Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
    start = ptr.index_select(0, rows)
    size = ptr.index_select(0, rows + 1) - start
    return start, size, size if limit is None else size.clamp(max=limit)


def rank_in_group(group: Tensor, count: Tensor) -> Tensor:
    """Numbers the members of each group from 0, given rising groups and their sizes."""
    return torch.arange(len(group), device=group.device) - (count.cumsum(0) - count)[group]


def _distinct_below(size: Tensor, count: Tensor, step: Tensor) -> Tensor:
    """Floyd's algorithm on all rows at once: column i starts with count[i] below size[i]."""
    top = size - count + step
    pick = torch.randint(1 << 62, top.shape, device=size.device) % (top + 1)
    for j in range(1, len(pick)):
        torch.where((pick[:j] == pick[j]).any(dim=0), top[j], pick[j], out=pick[j])
    return pick
