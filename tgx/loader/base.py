from collections.abc import Callable, Iterator, Sized
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor
from torch.utils.data import BatchSampler, DataLoader, Dataset, RandomSampler, SequentialSampler


class DrawingLoader(DataLoader):
    """A loader that draws each batch from positions below :obj:`size`.

    Lightning swaps in its samplers by building a loader again from its attributes, so the
    subclass's own :obj:`arguments` are kept under their names.
    """

    def __init__(
        self, size: int, draw: Callable[[Tensor], Any], arguments: dict[str, Any], **kwargs: Any
    ) -> None:
        vars(self).update(arguments)
        if kwargs.pop("dataset", None) is not None:
            kwargs.pop("collate_fn", None)
        self.draw = draw
        super().__init__(_Positions(size), collate_fn=partial(_draw_at, draw), **kwargs)

    @property
    def _index_sampler(self) -> Any:
        batches = super()._index_sampler
        if self.num_workers == 0 and type(batches) is BatchSampler and _is_usual(batches.sampler):
            return _TensorBatches(batches.sampler, batches.batch_size, batches.drop_last)
        return batches


class _Positions(Dataset):
    def __init__(self, size: int) -> None:
        self.size = size

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, position: int) -> int:
        return range(self.size)[position]

    def __getitems__(self, positions: Any) -> Any:
        return positions


class _TensorBatches(BatchSampler):
    """The batches that torch would give for the same seed, with no Python object for a position."""

    def __iter__(self) -> Iterator[Any]:
        size, order = len(cast(Sized, self.sampler)), None
        if isinstance(self.sampler, RandomSampler):
            seed = int(torch.empty((), dtype=torch.int64).random_())
            order = torch.randperm(size, generator=torch.Generator().manual_seed(seed))
        for start in range(0, len(self) * self.batch_size, self.batch_size):
            end = min(start + self.batch_size, size)
            yield torch.arange(start, end) if order is None else order[start:end]


def _is_usual(sampler: Any) -> bool:
    if type(sampler) is RandomSampler:
        is_whole = not sampler.replacement and len(sampler) == len(sampler.data_source)
        return is_whole and sampler.generator is None
    return type(sampler) is SequentialSampler


def _draw_at(draw: Callable[[Tensor], Any], positions: Any) -> Any:
    return draw(torch.as_tensor(positions).view(-1))
