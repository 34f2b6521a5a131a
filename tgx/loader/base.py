from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader, RandomSampler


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
        super().__init__(range(size), collate_fn=partial(_draw_at, draw), **kwargs)  # type: ignore[arg-type]
        self._is_plain = kwargs.keys() <= {"batch_size", "shuffle", "drop_last"}

    def __iter__(self) -> Any:
        """Torch's samplers make a Python object of each position, which the usual case can skip."""
        if not self._is_plain or self.batch_size is None:
            return super().__iter__()
        size, step = len(self.sampler), self.batch_size  # type: ignore[arg-type]
        batches = (torch.arange(i * step, min((i + 1) * step, size)) for i in range(len(self)))
        # The same seeds are drawn as in torch's path, so that both give the same batches.
        _draw_seed()
        if isinstance(self.sampler, RandomSampler):
            order = torch.randperm(size, generator=torch.Generator().manual_seed(_draw_seed()))
            return (self.draw(order[batch]) for batch in batches)
        return map(self.draw, batches)


def _draw_seed() -> int:
    return int(torch.empty((), dtype=torch.int64).random_())


def _draw_at(draw: Callable[[Tensor], Any], positions: Tensor | list[int] | int) -> Any:
    return draw(torch.as_tensor(positions).view(-1))
