from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

from tgx.loader.base import DrawingLoader
from tgx.utils import Adjacency
from tgx.utils.checks import check_counts, check_positive


class WalkLoader(DrawingLoader):
    r"""Streams random walks, in batches of shape :obj:`[batch_size, walk_length]` on the CPU.

    An epoch starts :obj:`walks_per_node` new walks from each node that has a neighbor. Steps
    follow links in either direction, in proportion to :obj:`edge_weight`.

    Args:
        data: The graph.
        walks_per_node: The number of walks from each node in an epoch.
        walk_length: The number of nodes in a walk.
        p: node2vec's return parameter: a step back is weighted :math:`1 / p`.
        q: node2vec's in-out parameter: a step that leaves the neighbors of the previous node
            is weighted :math:`1 / q`.
        starts: The nodes to walk from, which may repeat. By default each node once.
        **kwargs: Options of :class:`torch.utils.data.DataLoader`.
    """

    def __init__(
        self,
        data: Data,
        *,
        walks_per_node: int = 10,
        walk_length: int = 40,
        p: float = 1.0,
        q: float = 1.0,
        starts: Tensor | None = None,
        **kwargs: Any,
    ) -> None:
        from tgx.ops._walks import RandomWalker

        check_counts(1, walks_per_node=walks_per_node, walk_length=walk_length)
        check_positive(p=p, q=q)
        self.adj = adj = Adjacency.from_data(data).require_links()
        starts = torch.arange(adj.num_nodes) if starts is None else starts.cpu()
        starts = starts[adj.degree.cpu()[starts] > 0]
        walk = partial(
            _walk, RandomWalker(adj.ptr, adj.index, adj.weight, walk_length, p, q), starts
        )
        arguments = {"data": data, "starts": starts, "p": p, "q": q}
        arguments |= {"walks_per_node": walks_per_node, "walk_length": walk_length}
        super().__init__(len(starts) * walks_per_node, walk, arguments, **kwargs)


def _walk(walker: Any, starts: Tensor, positions: Tensor) -> Tensor:
    # Indexing would wake torch's threads, which then spin on the cores that the kernels need.
    return walker(starts.index_select(0, positions % len(starts)))
