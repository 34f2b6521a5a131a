"""Skip-gram with negative sampling: stochastic gradient descent over walks, in place."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import torch
from numba import njit
from torch import Tensor

from tgx.ops._random import next_uniform
from tgx.ops._simd import copy_row, move_source, move_targets, prefetch, score
from tgx.ops._threads import draw_seeds, map_rows

_SIGMOID_BOUND = np.float32(8)
_SIGMOID_SCALE = np.float32(128)
_SIGMOID = torch.linspace(-8, 8, 2 * 8 * 128 + 1, device="cpu").sigmoid().numpy()


class SkipGram:
    """Trains ``embedding`` and ``context``, two float32 CPU matrices, on batches of walks.

    At each position of a walk, every node of the window learns to score that position's node
    above a few negatives, which the window shares. As in word2vec, each window's reach is drawn
    from 1 to ``window``. Threads write without locks unless torch is set to be deterministic.
    """

    def __init__(
        self, embedding: Tensor, context: Tensor, noise: Tensor, window: int, num_negatives: int
    ) -> None:
        self._train = partial(
            _compile(embedding.size(1), 1 + num_negatives),
            embedding.detach().numpy(),
            context.detach().numpy(),
            *alias_table(noise.cpu().double().numpy()),
            window,
        )

    def __call__(self, walks: Tensor, lr: Tensor) -> None:
        """Takes one pass over ``walks``, with one learning rate for each walk."""
        num_threads = 1 if torch.are_deterministic_algorithms_enabled() else torch.get_num_threads()
        map_rows(self._train, [walks.numpy(), lr.numpy(), draw_seeds(len(walks))], num_threads)


@njit(cache=True)
def alias_table(mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Walker's table: a uniform slot ``i`` stands with chance ``keep[i]``, or else ``alias[i]``."""
    keep = mass * (len(mass) / mass.sum())
    alias = np.arange(len(mass))
    donor = 0
    for first in range(len(mass)):
        slot = first
        while keep[slot] < 1 and slot <= first:
            while donor < len(mass) and keep[donor] < 1:
                donor += 1
            if donor == len(mass):
                break
            alias[slot] = donor
            keep[donor] -= 1 - keep[slot]
            slot = donor
    return keep, alias


@cache
def _compile(width: int, num_targets: int) -> Callable[..., None]:
    """Builds the kernel for fixed sizes, which lets the compiler unroll every inner loop."""

    @njit(nogil=True, cache=True)
    def train(
        embedding: np.ndarray,
        context: np.ndarray,
        keep: np.ndarray,
        alias: np.ndarray,
        window: int,
        walks: np.ndarray,
        lr: np.ndarray,
        states: np.ndarray,
    ) -> None:
        length = walks.shape[1]
        drawn = np.empty((length, num_targets), np.int64)
        targets = np.empty(num_targets, np.int64)
        sources = np.empty(2 * window + 1, np.int64)
        copies = _aligned_rows(2 * window, width)
        steps = np.empty((2 * window, num_targets), np.float32)

        for w in range(len(walks)):
            state, rate = _draw_targets(drawn, walks[w], keep, alias, states[w]), lr[w]
            for center in range(length):
                for t in range(num_targets):
                    targets[t] = drawn[center, t]
                state, draw = next_uniform(state)
                reach, size = 1 + int(draw * window), 0
                for position in range(max(0, center - reach), min(length, center + reach + 1)):
                    sources[size] = walks[w, position]
                    size += position != center

                # The coming rows are fetched a few at a time. All at once, they would stall.
                ahead = min(center + 2, length - 1)
                for t in range(0, num_targets, 3):
                    prefetch(context, drawn[ahead, t], width)
                for s in range(size):
                    copy_row(copies, s, embedding, sources[s], width)
                    score(steps, copies, s, context, targets, width, num_targets)

                prefetch(embedding, walks[w, min(center + window + 1, length - 1)], width)
                for s in range(size):
                    for t in range(num_targets):
                        steps[s, t] = rate * (np.float32(t == 0) - _sigmoid(steps[s, t]))

                for t in range(1, num_targets, 3):
                    prefetch(context, drawn[ahead, t], width)
                for s in range(size):
                    move_source(
                        embedding, sources[s], steps, s, context, targets, width, num_targets
                    )

                for t in range(2, num_targets, 3):
                    prefetch(context, drawn[ahead, t], width)
                move_targets(context, targets, steps, copies, size, width, num_targets)

    return train


@njit
def _draw_targets(
    targets: np.ndarray, walk: np.ndarray, keep: np.ndarray, alias: np.ndarray, state: np.uint64
) -> np.uint64:
    """Fills row i with the walk's node i, then its negatives."""
    for position in range(len(walk)):
        targets[position, 0] = walk[position]
        for t in range(1, targets.shape[1]):
            state, draw = next_uniform(state)
            slot = int(draw * len(keep))
            other = alias[slot]
            targets[position, t] = slot if draw * len(keep) - slot < keep[slot] else other
    return state


@njit(inline="always")
def _sigmoid(value: np.float32) -> np.float32:
    # Written so that NaN, from a run that diverged, also lands inside the table.
    value = value if value > -_SIGMOID_BOUND else -_SIGMOID_BOUND
    value = value if value < _SIGMOID_BOUND else _SIGMOID_BOUND
    return _SIGMOID[np.uint32((value + _SIGMOID_BOUND) * _SIGMOID_SCALE + np.float32(0.5))]


@njit
def _aligned_rows(count: int, width: int) -> np.ndarray:
    """A scratch matrix that starts on a cache line, so that no vector load straddles two."""
    buffer = np.empty(count * width + 16, np.float32)
    start = -np.int64(buffer.ctypes.data // 4) % 16
    return buffer[start : start + count * width].reshape(count, width)
