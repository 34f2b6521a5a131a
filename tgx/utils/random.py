from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def seeded(seed: int, *, cuda: bool) -> Iterator[None]:
    """Seeds torch within the block and then restores it, starting CUDA only if asked to."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count() if cuda else 0)):
        torch.default_generator.manual_seed(int(seed))
        if cuda:
            torch.cuda.manual_seed_all(seed)
        yield
