from typing import NamedTuple, Self

import torch
from torch import Tensor

from tgx.ops._memory import empty

# Sums are taken in float64, of which a whole copy would be slow and large.
_BLOCK_ROWS = 4096


class HeadFrame(NamedTuple):
    """Coordinates in which the head rows are centered at zero and have a mean length of one.

    Working in them makes a refiner blind to the scale and offset of the base embedding.
    """

    center: Tensor
    radius: Tensor

    @classmethod
    def of(cls, heads: Tensor) -> Self:
        dtype, blocks = torch.promote_types(heads.dtype, torch.float32), heads.split(_BLOCK_ROWS)
        center = torch.stack([block.double().sum(0) for block in blocks]).sum(0) / len(heads)
        radius = torch.cat([(block.double() - center).norm(dim=1) for block in blocks]).mean()
        if radius == 0:
            raise ValueError(
                f"The {len(heads)} head node(s) all have the same embedding, so there is nothing "
                f"to learn from. Lower k in TailSplit(k), or check the base embedding."
            )
        return cls(center.to(dtype), radius.to(dtype))

    def check(self, heads: Tensor) -> None:
        """Refuses head rows that are plainly in other units than those that gave this frame."""
        if len(heads) > 0 and not 1 / 3 < self.standardize(heads).norm(dim=1).mean() < 3:
            raise ValueError(
                "The base embedding has another scale or offset than the one that the model was "
                "fitted on. Pass that one, or fit the model again."
            )

    def standardize(self, z: Tensor) -> Tensor:
        like = z.new_empty(0, dtype=torch.result_type(z, self.center))
        return torch.sub(z, self.center, out=empty(z.shape, like)).div_(self.radius)

    def restore(self, rows: Tensor) -> Tensor:
        return self.center + self.radius * rows
