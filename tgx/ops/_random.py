"""A counter-based generator for Numba kernels, whose draws do not depend on the thread count."""

import numpy as np
from numba import njit

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@njit(inline="always")
def next_bits(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """One step of SplitMix64: the new state, and 64 random bits."""
    state += _GOLDEN
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits ^ (bits >> np.uint64(31))


@njit(inline="always")
def next_uniform(state: np.uint64) -> tuple[np.uint64, float]:
    """The new state, and a number in [0, 1)."""
    state, bits = next_bits(state)
    return state, np.int64(bits >> np.uint64(11)) * 2.0**-53
