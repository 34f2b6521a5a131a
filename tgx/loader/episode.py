from typing import NamedTuple, Self

import torch
from torch import Tensor


class Episode(NamedTuple):
    r"""A batch of :obj:`B` few-shot tasks, each with up to :obj:`k` support nodes.

    Attributes:
        query: The input of each query node, :obj:`[B, F]`.
        query_target: Its embedding, :obj:`[B, d]`.
        support: The inputs of its support nodes, :obj:`[B, k, F]`, zero on padding.
        support_target: Their embeddings, :obj:`[B, k, d]`, zero on padding.
        support_mask: Which support rows are real, :obj:`[B, k]`.
        n_id: The query nodes, :obj:`[B]`.
        support_n_id: The support nodes, :obj:`[B, k]`, -1 on padding.
    """

    query: Tensor
    query_target: Tensor
    support: Tensor
    support_target: Tensor
    support_mask: Tensor
    n_id: Tensor
    support_n_id: Tensor

    def to(self, device: torch.device | str, non_blocking: bool = False) -> Self:
        return type(self)(*(part.to(device, non_blocking=non_blocking) for part in self))
