from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

from tgx.loader.base import DrawingLoader
from tgx.utils import Adjacency
from tgx.utils.checks import check_counts
from tgx.utils.sampling import LinkSampler


class LinkLoader(DrawingLoader):
    r"""Streams random links, in batches of shape :obj:`[batch_size, 2]` on the CPU.

    Links are drawn in proportion to :obj:`edge_weight`, and point either way.

    Args:
        data: The graph.
        num_samples: The number of links in an epoch.
        **kwargs: Options of :class:`torch.utils.data.DataLoader`.
    """

    def __init__(self, data: Data, num_samples: int, **kwargs: Any) -> None:
        check_counts(1, num_samples=num_samples)
        self.adj = Adjacency.from_data(data).require_links()
        draw = partial(_draw, LinkSampler(self.adj.to_matrix(torch.float64, torch.device("cpu"))))
        super().__init__(num_samples, draw, {"data": data, "num_samples": num_samples}, **kwargs)


def _draw(sampler: LinkSampler, positions: Tensor) -> Tensor:
    return sampler.links(len(positions))
