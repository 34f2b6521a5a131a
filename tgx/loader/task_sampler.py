import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch_geometric.index import index2ptr

from tgx.loader.episode import Episode
from tgx.utils import Adjacency
from tgx.utils.checks import check_choice, check_counts
from tgx.utils.node_sets import NodeSets, PaddedSets, hop_means

MAX_INFERRED_K = 32
# Past this size, padding costs a GPU more than waiting for the true sizes does.
_MAX_SLOTS = 1 << 23


@dataclass(frozen=True)
class TaskOptions:
    """How episodes are drawn. :class:`~tgx.loader.LocalityTaskLoader` describes each option."""

    k: int | None
    num_hops: int
    fan_out: int | None
    support: str
    separate_hops: bool
    match_tail_degrees: bool

    def __post_init__(self) -> None:
        check_counts(1, num_hops=self.num_hops)
        limits = {"k": self.k, "fan_out": self.fan_out}
        check_counts(1, **{name: limit for name, limit in limits.items() if limit is not None})
        check_choice("support", self.support, ("neighbors", "two_hops", "random"))


def default_support(support: str | None, *, is_typed: bool) -> str:
    """Where links join unlike types, the nearest nodes of a query's own are two hops away."""
    return ("two_hops" if is_typed else "neighbors") if support is None else support


class TaskSampler:
    """Draws one episode for a batch of query nodes, on their device, from torch's generator."""

    def __init__(
        self,
        adj: Adjacency,
        z: Tensor,
        tail_mask: Tensor,
        head_mask: Tensor,
        options: TaskOptions,
        type_masks: Sequence[Tensor] = (),
    ) -> None:
        self.type_masks = type_masks
        self.max_slots = 0 if z.is_cpu else _MAX_SLOTS
        self.adj, self.z, self.head_mask, self.options = adj, z.contiguous(), head_mask, options
        stays_on_kept_links = options.match_tail_degrees and options.support != "two_hops"
        self.head_adj = None if stays_on_kept_links else adj.among(head_mask)
        self.heads = head_mask.nonzero().flatten()
        degrees = adj.degree[tail_mask & (adj.degree > 0)]
        if len(degrees) == 0:
            degrees = degrees.new_tensor([options.k or 1])
        self.k = options.k or min(int(degrees.max()), MAX_INFERRED_K)
        self.tail_degrees = degrees.clamp(max=self.k)

    def __call__(self, n_id: Tensor) -> Episode:
        size, k = len(n_id), self.k
        links = self._form(size).neighbors(self.adj, n_id, k, self._imitated_degrees(n_id))
        support = self._support(n_id, links)
        task, member = support.owner, support.node

        # Queries and support nodes share one pass. Each leaves out itself and its task's query.
        member_links = links.neighbors(self.adj, member, k)
        inputs = hop_means(
            self.adj,
            self.z,
            links.cat([links, replace(member_links, owner=member_links.owner + size)]),
            excluded=[torch.cat([n_id, member]), torch.cat([n_id, n_id[task]])],
            num_hops=self.options.num_hops,
            fan_out=self.options.fan_out,
            separate_hops=self.options.separate_hops,
            type_masks=self.type_masks,
        )

        slot = torch.arange(len(task), device=task.device) - index2ptr(task, size)[task]
        place = slot.add_(task, alpha=k).where(support.is_member, size * k)

        def padded(rows: Tensor, fill: int = 0) -> Tensor:
            with_spare = rows.new_full((size * k + 1, *rows.shape[1:]), fill)
            return with_spare.index_copy_(0, place, rows)[:-1].unflatten(0, (size, k))

        support_n_id = padded(member, fill=-1)
        return Episode(
            query=inputs[:size],
            query_target=self.z.index_select(0, n_id),
            support=padded(inputs[size:]),
            support_target=padded(self.z.index_select(0, member)),
            support_mask=support_n_id >= 0,
            n_id=n_id,
            support_n_id=support_n_id,
        )

    def _form(self, num_tasks: int) -> type[NodeSets]:
        reach = (self.options.fan_out or math.inf) ** (self.options.num_hops - 1)
        fits = 0 < num_tasks * (self.k + 1) * self.k * reach <= self.max_slots
        return PaddedSets if fits and len(self.heads) > 0 else NodeSets

    def _imitated_degrees(self, n_id: Tensor) -> Tensor | None:
        if not self.options.match_tail_degrees:
            return None
        imitated = torch.randint(len(self.tail_degrees), n_id.shape, device=n_id.device)
        return torch.where(self.head_mask[n_id], self.tail_degrees[imitated], self.k)

    def _support(self, n_id: Tensor, links: NodeSets) -> NodeSets:
        if self.options.support == "random":
            return self._random_heads(n_id, type(links))
        if self.head_adj is None:  # An imitated tail node has only its kept links to draw on.
            return links.select(self.head_mask[links.node])
        if self.options.support == "neighbors":
            return links.neighbors(self.head_adj, n_id, self.k)
        return self._heads_within_two_hops(n_id, links, self.head_adj)

    def _heads_within_two_hops(
        self, n_id: Tensor, links: NodeSets, to_heads: Adjacency
    ) -> NodeSets:
        # One more than k, since a neighbor's heads may include the query.
        near = links.cat(
            [links.select(self.head_mask[links.node]), links.step(to_heads, self.k + 1)]
        )
        return near.without(n_id).distinct(self.adj.num_nodes).sample(len(n_id), self.k)

    def _random_heads(self, n_id: Tensor, form: type[NodeSets]) -> NodeSets:
        # A head query draws from one head fewer, and the draws then skip over its own place.
        is_head, count = self.head_mask[n_id].long(), len(self.heads)
        ptr = (torch.arange(3, device=n_id.device) * count).clamp_(max=2 * count - 1)
        drawn = form.draw(ptr, is_head, self.k)
        place = drawn.node % count
        place += is_head[drawn.owner] * drawn.is_member * (self.heads[place] >= n_id[drawn.owner])
        return replace(drawn, node=place).look_up(self.heads)
