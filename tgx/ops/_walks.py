"""First-order and node2vec random walks on a CSR graph."""

from functools import partial

import numpy as np
import torch
from numba import njit
from torch import Tensor

from tgx.ops._random import next_uniform
from tgx.ops._threads import draw_seeds, map_rows

_MIN_REJECTIONS = 8


class RandomWalker:
    """Turns start nodes into walks, as ``[num_starts, length]``.

    The graph is undirected, with each row in rising order and all weights above zero. Every start
    node has a neighbor.
    """

    def __init__(
        self, ptr: Tensor, index: Tensor, weight: Tensor | None, length: int, p: float, q: float
    ) -> None:
        self.ptr, self.index = ptr.cpu().numpy(), index.cpu().int().numpy()
        self.cumulative = (
            None if weight is None else _cumulate_rows(self.ptr, weight.cpu().double().numpy())
        )
        self.length, self.p, self.q = length, float(p), float(q)

    def __call__(self, starts: Tensor) -> Tensor:
        walks = np.empty((len(starts), self.length), np.int64)
        walks[:, 0] = starts.numpy()
        bias = None if self.p == self.q == 1 else (1 / self.p, 1 / self.q)
        kernel = partial(_extend_walks, self.ptr, self.index, self.cumulative, bias)
        map_rows(kernel, [walks, draw_seeds(len(walks))], torch.get_num_threads())
        return torch.from_numpy(walks)


@njit(cache=True)
def _cumulate_rows(ptr: np.ndarray, weight: np.ndarray) -> np.ndarray:
    cumulative = weight.copy()
    for node in range(len(ptr) - 1):
        for entry in range(ptr[node] + 1, ptr[node + 1]):
            cumulative[entry] += cumulative[entry - 1]
    return cumulative


@njit(nogil=True, cache=True)
def _extend_walks(
    ptr: np.ndarray,
    index: np.ndarray,
    cumulative: np.ndarray | None,
    bias: tuple[float, float] | None,
    walks: np.ndarray,
    states: np.ndarray,
) -> None:
    # All walks take a step before any takes the next, so that their cache misses overlap.
    for step in range(1, walks.shape[1]):
        for i in range(len(walks)):
            node = walks[i, step - 1]
            if bias is not None and step > 1:
                states[i], walks[i, step] = _biased_step(
                    ptr, index, cumulative, bias, walks[i, step - 2], node, states[i]
                )
            else:
                states[i], draw = next_uniform(states[i])
                walks[i, step] = index[_pick(cumulative, ptr[node], ptr[node + 1], draw)]


@njit
def _pick(cumulative: np.ndarray | None, start: int, end: int, draw: float) -> int:
    if cumulative is None:
        return start + int(draw * (end - start))
    return _first_above(cumulative, start, end, draw * cumulative[end - 1])


@njit
def _first_above(values: np.ndarray, start: int, end: int, bound: float) -> int:
    """Bisects without slicing, which would count references. Gives the last entry if none is."""
    end -= 1
    while start < end:
        middle = (start + end) // 2
        start, end = (start, middle) if values[middle] > bound else (middle + 1, end)
    return start


@njit
def _preference(
    ptr: np.ndarray, index: np.ndarray, bias: tuple[float, float], previous: int, candidate: int
) -> float:
    if candidate == previous:
        return bias[0]
    entry = _first_above(index, ptr[previous], ptr[previous + 1], candidate - 1)
    return 1.0 if index[entry] == candidate else bias[1]


@njit
def _biased_step(
    ptr: np.ndarray,
    index: np.ndarray,
    cumulative: np.ndarray | None,
    bias: tuple[float, float],
    previous: int,
    node: int,
    state: np.uint64,
) -> tuple[np.uint64, int]:
    start, end = ptr[node], ptr[node + 1]
    ceiling = max(1.0, bias[0], bias[1])
    for _ in range(max(_MIN_REJECTIONS, end - start)):
        state, draw = next_uniform(state)
        candidate = index[_pick(cumulative, start, end, draw)]
        state, draw = next_uniform(state)
        if draw * ceiling < _preference(ptr, index, bias, previous, candidate):
            return state, candidate

    # Extreme p or q rejects nearly all. One pass over the row draws from the same distribution.
    total = 0.0
    for entry in range(start, end):
        mass = _preference(ptr, index, bias, previous, index[entry])
        if cumulative is not None:
            mass *= cumulative[entry] - (cumulative[entry - 1] if entry > start else 0.0)
        total += mass
        state, draw = next_uniform(state)
        if draw * total < mass:
            candidate = index[entry]
    return state, candidate
