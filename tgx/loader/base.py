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
        order = torch.randperm(size) if isinstance(self.sampler, RandomSampler) else None
        batches = (torch.arange(i * step, min((i + 1) * step, size)) for i in range(len(self)))
        return map(self.draw, batches if order is None else map(order.take, batches))


def _draw_at(draw: Callable[[Tensor], Any], positions: Tensor | list[int] | int) -> Any:
    return draw(torch.as_tensor(positions).view(-1))
