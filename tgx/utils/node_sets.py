"""Sampled m-hop neighborhoods, and their means."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch_geometric.index import index2ptr

from tgx.ops._gather_mean import unchecked_gather_mean
from tgx.utils.adjacency import Adjacency, merge_repeats
from tgx.utils.sampling import sample_entries, sample_slots


@dataclass(frozen=True, eq=False)
class NodeSets:
    """Several weighted sets of nodes: ``node[i]`` belongs to set ``owner[i]``, which rises."""

    owner: Tensor
    node: Tensor
    weight: Tensor | None

    @classmethod
    def draw(
        cls, ptr: Tensor, rows: Tensor, limit: int | None, counts: Tensor | None = None
    ) -> Self:
        """Sets of up to :obj:`limit` random positions in CSR rows, or of lower :obj:`counts`."""
        return cls(*sample_entries(ptr, rows, limit if counts is None else counts), None)

    @classmethod
    def neighbors(
        cls, adj: Adjacency, nodes: Tensor, limit: int | None, counts: Tensor | None = None
    ) -> Self:
        """For each of :obj:`nodes`, as many random neighbors as :meth:`draw` gives."""
        return cls.draw(adj.ptr, nodes, limit, counts).look_up(adj.index, adj.weight)

    @classmethod
    def cat(cls, parts: Sequence[Self]) -> Self:
        owners, nodes = zip(*((part.owner, part.node) for part in parts), strict=True)
        weights = [part.weight for part in parts if part.weight is not None]
        return cls(torch.cat(owners), torch.cat(nodes), torch.cat(weights) if weights else None)

    @property
    def is_member(self) -> Tensor:
        return torch.ones_like(self.node, dtype=torch.bool)

    def look_up(self, nodes: Tensor, weights: Tensor | None = None) -> Self:
        """Turns positions into the nodes that stand there, with their weights."""
        weight = None if weights is None else weights.index_select(0, self.node)
        return type(self)(self.owner, nodes.index_select(0, self.node), weight)

    def distinct(self, num_nodes: int) -> Self:
        """Sorts by set, and lists each member once, with its largest weight."""
        key, weight = merge_repeats(self.node.add(self.owner, alpha=num_nodes), self.weight)
        owner = key // num_nodes
        return type(self)(owner, key.sub(owner, alpha=num_nodes), weight)

    def select(self, mask: Tensor) -> Self:
        keep = mask.nonzero().flatten()
        weight = None if self.weight is None else self.weight.index_select(0, keep)
        return type(self)(self.owner.index_select(0, keep), self.node.index_select(0, keep), weight)

    def without(self, *excluded: Tensor) -> Self:
        """Removes element ``i`` of each of :obj:`excluded` from set ``i``."""
        is_kept = excluded[0].index_select(0, self.owner) != self.node
        for nodes in excluded[1:]:
            is_kept &= nodes.index_select(0, self.owner) != self.node
        return self.select(is_kept)

    def sample(self, num_sets: int, limit: int) -> Self:
        """Up to :obj:`limit` random members of each set, without their weights."""
        before = torch.nn.functional.pad(self.is_member.cumsum(0), (1, 0))
        ptr = before[index2ptr(self.owner, num_sets)]
        drawn = self.draw(ptr, torch.arange(num_sets, device=ptr.device), limit)
        return drawn.look_up(self.node[self.is_member.argsort(descending=True, stable=True)])

    def step(self, adj: Adjacency, limit: int | None) -> Self:
        """Follows up to :obj:`limit` links from each member. A path weighs as its weakest link."""
        reached = self.neighbors(adj, self.node, limit)
        weight = reached.weight
        if weight is not None and self.weight is not None:
            weight = torch.minimum(weight, self.weight.index_select(0, reached.owner))
        return type(self)(self.owner.index_select(0, reached.owner), reached.node, weight)

    def mean(self, z: Tensor, num_sets: int) -> Tensor:
        """The mean embedding of each set, or zeros for an empty one."""
        return unchecked_gather_mean(z, index2ptr(self.owner, num_sets), self.node, self.weight)


@dataclass(frozen=True, eq=False)
class PaddedSets(NodeSets):
    """The same sets, in which a node that is no member stays listed, with weight zero.

    No shape then depends on the data, so the host never waits for a GPU. Each draw needs a limit.
    """

    weight: Tensor

    @classmethod
    def draw(
        cls, ptr: Tensor, rows: Tensor, limit: int | None, counts: Tensor | None = None
    ) -> Self:
        assert limit is not None
        entry, is_real = sample_slots(ptr, rows, limit if counts is None else counts, limit)
        owner = torch.arange(entry.numel(), device=entry.device) // limit
        return cls(owner, entry.flatten(), is_real.flatten().float())

    @property
    def is_member(self) -> Tensor:
        return self.weight > 0

    def look_up(self, nodes: Tensor, weights: Tensor | None = None) -> Self:
        if len(nodes) == 0:  # All is padding, which stands at position 0.
            nodes, weights = nodes.new_zeros(1), None if weights is None else weights.new_zeros(1)
        weight = self.weight if weights is None else self.weight * weights[self.node]
        return type(self)(self.owner, nodes[self.node], weight)

    def distinct(self, num_nodes: int) -> Self:
        key, order = self.node.add(self.owner, alpha=num_nodes).sort()
        first = torch.searchsorted(key, key)
        weight = torch.zeros_like(self.weight).scatter_reduce_(0, first, self.weight[order], "amax")
        return type(self)(self.owner[order], self.node[order], weight)

    def select(self, mask: Tensor) -> Self:
        return type(self)(self.owner, self.node, self.weight * mask)


def hop_means(
    adj: Adjacency,
    z: Tensor,
    links: NodeSets,
    excluded: Sequence[Tensor],
    *,
    num_hops: int,
    fan_out: int | None,
    separate_hops: bool = False,
    type_masks: Sequence[Tensor] = (),
) -> Tensor:
    r"""Averages :obj:`z` over the nodes within :obj:`num_hops` of each center.

    Args:
        adj: The graph.
        z: The embedding of each node.
        links: The first hop of each center.
        excluded: Element :obj:`i` of each is a node that center :obj:`i` neither includes nor
            passes through. The centers themselves are among them.
        num_hops: How far to go.
        fan_out: The most links followed from any node after the first hop.
        separate_hops: Whether to give one mean a hop, side by side, or one of their union.
        type_masks: If given, each such mean is one for each of these node masks, side by side.
    """
    hops = [links.without(*excluded)]
    for remaining in reversed(range(num_hops - 1)):
        reached = hops[-1].step(adj, fan_out).without(*excluded)
        is_merged_below = remaining == 0 and not separate_hops
        hops.append(reached if is_merged_below else reached.distinct(adj.num_nodes))
    if num_hops > 1 and not separate_hops:
        hops = [links.cat(hops).distinct(adj.num_nodes)]
    if type_masks:
        hops = [hop.select(mask[hop.node]) for hop in hops for mask in type_masks]
    means = [hop.mean(z, len(excluded[0])) for hop in hops]
    return means[0] if len(means) == 1 else torch.cat(means, dim=1)
