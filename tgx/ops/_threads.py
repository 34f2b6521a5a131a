"""Threads for Numba kernels. Numba's own ``parallel=True`` is not safe across a fork."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch


def draw_seeds(count: int) -> np.ndarray:
    """One generator state for each row of work, so that kernels follow torch.manual_seed."""
    return torch.randint(1 << 62, (count,), device="cpu").numpy().view(np.uint64)


def map_rows(kernel: Callable[..., None], arrays: Sequence[np.ndarray], num_threads: int) -> None:
    """Runs a ``nogil`` kernel on equal slices of the arrays' rows, one slice a thread."""
    if num_threads == 1:
        kernel(*arrays)
        return
    with ThreadPoolExecutor(num_threads) as pool:
        # Reading the results is what raises a thread's error.
        list(pool.map(kernel, *(np.array_split(array, num_threads) for array in arrays)))
