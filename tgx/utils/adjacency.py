from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor
from torch_geometric import EdgeIndex
from torch_geometric.data import Data
from torch_geometric.utils import to_edge_index

from tgx.ops._memory import copy_of, empty
from tgx.ops._sparse_matrix import SparseMatrix
from tgx.utils.checks import NO_EDGES, check_graph

_BUILT: ContextVar[dict[tuple[int, ...], Any] | None] = ContextVar("built", default=None)


@dataclass(frozen=True, eq=False)
class Adjacency:
    r"""A graph as tgx sees it: undirected, with no repeated links or self-loops, in CSR form.

    The neighbors of node :obj:`i` are :obj:`index[ptr[i]:ptr[i + 1]]`, in rising order. A pair
    that is listed more than once, in either direction, keeps its largest weight. A link of
    weight zero is no link.

    Attributes:
        ptr: Row boundaries, of shape :obj:`[num_nodes + 1]`.
        index: The neighbors of all nodes, one node after another.
        weight: The weight of each entry of :obj:`index`, or :obj:`None`.
        loop_mask: The nodes whose self-loop was left out.
    """

    ptr: Tensor
    index: Tensor
    weight: Tensor | None
    loop_mask: Tensor

    @classmethod
    def from_data(cls, data: Data) -> Self:
        """Reads :obj:`edge_index` and :obj:`edge_weight`, or else a sparse :obj:`adj_t`."""
        check_graph(data)
        built, parts = _BUILT.get(), (data.edge_index, data.edge_weight, data.get("adj_t"))
        if built is None or data.num_nodes is None:
            return cls._build(data)
        key = int(data.num_nodes), *map(id, parts)
        if key not in built:
            built[key] = cls._build(data), parts  # Keeping the parts keeps their ids apart.
        return built[key][0]

    @classmethod
    def _build(cls, data: Data) -> Self:
        (row, col), weight = get_edges(data)
        weight = None if weight is None else checked_weight(weight, len(row))
        if weight is not None and (weight == 1).all():  # As an unweighted adj_t holds.
            weight = None
        num_nodes = int(data.num_nodes)
        is_loop = row == col
        is_link, loop_mask = ~is_loop, is_loop.new_zeros(num_nodes)
        if weight is not None:
            is_loop, is_link = is_loop & (weight > 0), is_link & (weight > 0)
        if not is_link.all():
            loop_mask[row[is_loop]] = True
            row, col, weight = (
                row[is_link],
                col[is_link],
                None if weight is None else weight[is_link],
            )

        # Each entry is one number, with the row in its high bits.
        bits, key = num_nodes.bit_length(), empty((2, len(row)), row)
        torch.add(col, row, alpha=1 << bits, out=key[0])
        torch.add(row, col, alpha=1 << bits, out=key[1])
        # PyG's graphs often list each link both ways and in order, which halves the sorting.
        if weight is None and (key[0, 1:] > key[0, :-1]).all() and key[0].equal(_sort_(key[1])):
            key = copy_of(key[0])
        else:
            key, weight = merge_repeats(key.view(-1), None if weight is None else weight.repeat(2))
        ptr = torch.searchsorted(key, torch.arange(num_nodes + 1, device=key.device) << bits)
        return cls(ptr, key.bitwise_and_((1 << bits) - 1), weight, loop_mask)

    @property
    def num_nodes(self) -> int:
        return len(self.ptr) - 1

    @cached_property
    def degree(self) -> Tensor:
        """The number of distinct neighbors of each node, itself not counted."""
        return self.ptr.diff()

    def count_neighbors(self, self_loops: bool) -> Tensor:
        """The :attr:`degree`, to which a self-loop may add one."""
        return self.degree + self.loop_mask if self_loops else self.degree

    def require_links(self) -> Self:
        if len(self.index) == 0:
            raise ValueError(NO_EDGES)
        return self

    def to_matrix(self, dtype: torch.dtype, device: torch.device | None = None) -> SparseMatrix:
        """The adjacency matrix, with ones for weights if the graph has none."""
        ones = self.index.new_ones((), dtype=dtype)
        weight = empty(self.index.shape, ones).fill_(1) if self.weight is None else self.weight
        parts = self.ptr.to(device), self.index.to(device), weight.to(device, dtype)
        return SparseMatrix(*parts, self.num_nodes)

    def connected_to(self, mask: Tensor) -> Tensor:
        """The nodes from which some path leads to a node under :obj:`mask`, those included."""
        return torch.zeros_like(mask).index_fill_(0, self._component[mask], True)[self._component]

    @cached_property
    def _component(self) -> Tensor:
        ptr, index = self.ptr.numpy(force=True), self.index.numpy(force=True)
        matrix = csr_array((np.ones(len(index)), index, ptr), shape=(self.num_nodes,) * 2)
        # Links go both ways, so the strong components are the same, and need no transpose.
        _, component = connected_components(matrix, connection="strong")
        return torch.from_numpy(component).to(self.ptr)

    def among(self, mask: Tensor) -> Self:
        """Keeps, for every node, only its neighbors under :obj:`mask`."""
        keep = mask.gather(0, self.index).nonzero().flatten()
        weight = None if self.weight is None else self.weight.gather(0, keep)
        ptr = torch.searchsorted(keep, self.ptr)
        return type(self)(ptr, self.index.gather(0, keep), weight, self.loop_mask)


@contextmanager
def reusing_adjacency() -> Iterator[None]:
    """Builds each graph's adjacency once in a block that changes no edges in place."""
    built = _BUILT.get()
    token = _BUILT.set({} if built is None else built)
    try:
        yield
    finally:
        _BUILT.reset(token)


def _sort_(key: Tensor) -> Tensor:
    if not key.is_cpu:
        return key.copy_(key.sort().values)
    key.numpy().sort()  # Several times as fast as torch's sort, which also tracks the order.
    return key


def merge_repeats(key: Tensor, weight: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """The distinct keys in rising order, each with its largest weight. It may reorder ``key``."""
    if weight is None:
        has_repeats = (_sort_(key)[1:] == key[:-1]).any()
        return key.unique_consecutive() if has_repeats else key, None
    key, order = key.sort()
    key, group = key.unique_consecutive(return_inverse=True)
    return key, weight.new_zeros(len(key)).scatter_reduce_(0, group, weight[order], "amax")


def get_edges(data: Data) -> tuple[Tensor, Tensor | None]:
    """The graph's edges as they are listed, checked and as a plain tensor, and their weights."""
    check_graph(data)
    edge_index, weight = data.edge_index, data.edge_weight
    if edge_index is None:
        if "adj_t" not in data:
            raise ValueError("The graph has no edges. Set 'data.edge_index', of shape [2, E].")
        adj_t = data.adj_t
        if isinstance(adj_t, Tensor):  # to_edge_index would mark the caller's tensor coalesced.
            adj_t = adj_t.to_sparse_coo().coalesce()
        edge_index, weight = to_edge_index(adj_t)
        edge_index = edge_index.flip(0)

    if not isinstance(edge_index, Tensor) or edge_index.dtype not in (torch.int32, torch.int64):
        raise TypeError(
            "'data.edge_index' must be an int64 or int32 tensor. "
            "Convert it with torch.as_tensor(edge_index).long()."
        )
    if edge_index.dim() != 2 or len(edge_index) != 2:
        raise ValueError(
            f"'data.edge_index' must have shape [2, E], got {list(edge_index.shape)}. "
            f"Transpose a list of pairs with .t()."
        )
    edge_index = plain(edge_index).long()
    if edge_index.numel() > 0:
        low, high = edge_index.aminmax()
        if low < 0 or high >= data.num_nodes:
            raise ValueError(
                f"'data.edge_index' names node {low if low < 0 else high}, which is out of range "
                f"for {data.num_nodes} nodes. Number the nodes from 0, or set 'data.num_nodes'."
            )
    return edge_index, weight


def plain(edge_index: Tensor) -> Tensor:
    """Without the cached pointers of an ``EdgeIndex``, which can be stale."""
    return edge_index.as_tensor() if isinstance(edge_index, EdgeIndex) else edge_index


def checked_weight(weight: Tensor, num_edges: int) -> Tensor:
    if not isinstance(weight, Tensor) or weight.shape not in [(num_edges,), (num_edges, 1)]:
        raise ValueError(f"Edge weights must be a tensor of shape [{num_edges}], one an edge")
    weight = weight.detach().flatten().to(torch.promote_types(weight.dtype, torch.float32))
    bad = (~(weight.isfinite() & (weight >= 0))).nonzero().flatten()
    if len(bad) > 0:
        raise ValueError(
            f"Edge weights must be finite and non-negative, but edge {bad[0]} has weight "
            f"{weight[bad[0]]}. Correct or drop such edges."
        )
    return weight
