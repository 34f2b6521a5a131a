from dataclasses import asdict
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data, HeteroData

from tgx.loader.base import DrawingLoader
from tgx.loader.episode import Episode
from tgx.loader.task_sampler import TaskOptions, TaskSampler, default_support
from tgx.utils import Adjacency
from tgx.utils.checks import get_embedding, get_split
from tgx.utils.hetero import Surroundings


class LocalityTaskLoader(DrawingLoader):
    r"""Loads meta-tail2vec's locality-aware tasks, as batches of :class:`Episode`.

    A task asks for the embedding of a query node, given a few head nodes as examples. The input
    of any node is the mean embedding of its neighborhood after link dropout, which is drawn anew
    for each episode. The query's own embedding is the target, so no neighborhood in its task
    contains the query or passes through it.

    Where the graph has :obj:`edge_weight`, links are still kept uniformly, and a node counts in
    the mean by the weakest link on its strongest path.

    In :class:`~torch_geometric.data.HeteroData`, queries and support are of one node type. An input
    then holds one mean for each of :attr:`node_types`, side by side.

    Args:
        data: A graph with a base embedding, after :class:`~tgx.transforms.TailSplit`.
        input_nodes: The query nodes, as ids or a mask. The head nodes by default. For a
            heterogeneous graph, a node type, or a pair of that and its ids or mask.
        k: The most links that a node keeps, and the most support nodes of a task. By default
            the largest degree of a tail node, up to 32.
        num_hops: The radius of a neighborhood, as in Eq. 5 of the paper.
        fan_out: The most links followed from any node after the first hop. :obj:`None` follows
            all of them, at a cost that grows with the degree of hubs.
        support: :obj:`"neighbors"` draws the support among the query's head neighbors,
            :obj:`"two_hops"` among the heads within two hops by its kept links, and :obj:`"random"`
            among all other heads. By default the first, or in a heterogeneous graph the second.
        separate_hops: Whether an input holds one mean for each hop, side by side, in place of
            one mean of their union.
        match_tail_degrees: Whether a head query imitates a random tail node: it keeps as many
            links as that node has, and its support is limited to the heads among those links.
        attr_name: The attribute that holds the base embedding.
        **kwargs: Options of :class:`torch.utils.data.DataLoader`, such as :obj:`batch_size`,
            :obj:`shuffle` and :obj:`num_workers`.

    Attributes:
        node_types: The queries' type, then the others that link to it, by name. Empty for
            :class:`~torch_geometric.data.Data`.
    """

    def __init__(
        self,
        data: Data | HeteroData,
        input_nodes: Tensor | str | tuple[str, Tensor | None] | None = None,
        *,
        k: int | None = None,
        num_hops: int = 2,
        fan_out: int | None = 25,
        support: str | None = None,
        separate_hops: bool = False,
        match_tail_degrees: bool = False,
        attr_name: str = "z",
        **kwargs: Any,
    ) -> None:
        arguments = {"data": data, "input_nodes": input_nodes, "attr_name": attr_name}
        self.node_types: list[str] = []
        type_masks, num_ids = [], None
        node_type, queries = type_and_nodes(input_nodes)
        if node_type is not None:
            data, self.node_types, sizes = around = Surroundings.of(data, node_type, attr_name)
            type_masks, num_ids = [around.type_of == index for index in range(len(sizes))], sizes[0]
        support = default_support(support, is_typed=bool(self.node_types))
        options = TaskOptions(k, num_hops, fan_out, support, separate_hops, match_tail_degrees)
        z = get_embedding(data, attr_name)
        if z.is_cuda and (kwargs.get("num_workers") or kwargs.get("pin_memory")):
            raise ValueError("Workers and pin_memory need the graph on the CPU. Pass data.cpu().")
        adj = Adjacency.from_data(data).require_links()
        tail_mask, head_mask = get_split(data)
        queries = head_mask[:num_ids] if queries is None else queries
        n_id = node_ids(queries, num_ids or len(z)).to(z.device)
        self.task_sampler = TaskSampler(adj, z, tail_mask, head_mask, options, type_masks)
        collate = partial(_collate, self.task_sampler, n_id)
        super().__init__(len(n_id), collate, arguments | asdict(options), **kwargs)


def _collate(sampler: TaskSampler, n_id: Tensor, positions: Tensor) -> Episode:
    # A blocking copy would wait for all work that a GPU has queued.
    return sampler(n_id[positions.to(n_id.device, non_blocking=True)])


def type_and_nodes(input_nodes: Any) -> tuple[str | None, Any]:
    if isinstance(input_nodes, str):
        return input_nodes, None
    is_pair = isinstance(input_nodes, tuple) and len(input_nodes) == 2
    return input_nodes if is_pair and isinstance(input_nodes[0], str) else (None, input_nodes)


def node_ids(nodes: Any, num_nodes: int) -> Tensor:
    nodes = torch.as_tensor(nodes)
    if nodes.dtype == torch.bool:
        if nodes.shape != (num_nodes,):
            raise ValueError(f"As a mask, 'input_nodes' must have shape [{num_nodes}]")
        nodes = nodes.nonzero().flatten()
    if nodes.numel() == 0:
        raise ValueError("'input_nodes' selects no node")
    is_ids = nodes.dim() == 1 and nodes.dtype in (torch.int32, torch.int64)
    if not is_ids or nodes.min() < 0 or nodes.max() >= num_nodes:
        raise ValueError(
            f"'input_nodes' must be a boolean mask, or node ids from 0 to {num_nodes - 1}"
        )
    return nodes.long()
