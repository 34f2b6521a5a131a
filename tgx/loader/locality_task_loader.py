from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from torch_geometric.data import Data

from tgx.loader.episode import Episode
from tgx.loader.task_sampler import TaskOptions, TaskSampler
from tgx.utils import Adjacency
from tgx.utils.checks import get_embedding, get_split


class LocalityTaskLoader(DataLoader):
    r"""Loads meta-tail2vec's locality-aware tasks, as batches of :class:`Episode`.

    A task asks for the embedding of a query node, given a few head nodes as examples. The input
    of any node is the mean embedding of its neighborhood after link dropout, which is drawn anew
    for each episode. The query's own embedding is the target, so no neighborhood in its task
    contains the query or passes through it.

    Where the graph has :obj:`edge_weight`, links are still kept uniformly, and a node counts in
    the mean by the weakest link on its strongest path.

    Args:
        data: A graph with a base embedding, after :class:`~tgx.transforms.TailSplit`.
        input_nodes: The query nodes, as ids or a mask. The head nodes by default.
        k: The most links that a node keeps, and the most support nodes of a task. By default
            the largest degree of a tail node, up to 32.
        num_hops: The radius of a neighborhood, as in Eq. 5 of the paper.
        fan_out: The most links followed from any node after the first hop. :obj:`None` follows
            all of them, at a cost that grows with the degree of hubs.
        support: :obj:`"neighbors"` draws the support among the query's head neighbors, and
            :obj:`"random"` among all other head nodes.
        separate_hops: Whether an input holds one mean for each hop, side by side, in place of
            one mean of their union.
        match_tail_degrees: Whether a head query imitates a random tail node: it keeps as many
            links as that node has, and its support is limited to the heads among those links.
        attr_name: The attribute that holds the base embedding.
        **kwargs: Options of :class:`torch.utils.data.DataLoader`, such as :obj:`batch_size`,
            :obj:`shuffle` and :obj:`num_workers`.
    """

    def __init__(
        self,
        data: Data,
        input_nodes: Tensor | None = None,
        *,
        k: int | None = None,
        num_hops: int = 2,
        fan_out: int | None = 25,
        support: str = "neighbors",
        separate_hops: bool = False,
        match_tail_degrees: bool = False,
        attr_name: str = "z",
        **kwargs: Any,
    ) -> None:
        options = TaskOptions(k, num_hops, fan_out, support, separate_hops, match_tail_degrees)
        z = get_embedding(data, attr_name)
        if z.is_cuda and (kwargs.get("num_workers") or kwargs.get("pin_memory")):
            raise ValueError("Workers and pin_memory need the graph on the CPU. Pass data.cpu().")
        adj = Adjacency.from_data(data).require_links()
        tail_mask, head_mask = get_split(data)
        n_id = _node_ids(head_mask if input_nodes is None else input_nodes, len(z)).to(z.device)
        self.task_sampler = TaskSampler(adj, z, tail_mask, head_mask, options)
        collate = partial(_collate, self.task_sampler, n_id)
        super().__init__(range(len(n_id)), collate_fn=collate, **kwargs)  # type: ignore[arg-type]


def _collate(sampler: TaskSampler, n_id: Tensor, positions: list[int]) -> Episode:
    return sampler(n_id[positions].view(-1))


def _node_ids(nodes: Tensor, num_nodes: int) -> Tensor:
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
