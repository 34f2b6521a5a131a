"""Small graphs, and their structure worked out with plain Python sets."""

import pytest
import torch
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch_geometric.data import Data

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def graph(pairs, num_nodes=None, **attrs):
    edge_index = torch.tensor(pairs, dtype=torch.long).reshape(-1, 2).t()
    return Data(edge_index=edge_index, num_nodes=num_nodes or int(edge_index.max()) + 1, **attrs)


@st.composite
def messy_graphs(draw):
    """Directed, with repeats, self-loops and isolated nodes, and at least one real link."""
    num_nodes = draw(st.integers(2, 12))
    node = st.integers(0, num_nodes - 1)
    return graph([(0, 1), *draw(st.lists(st.tuples(node, node), max_size=40))], num_nodes)


def neighbor_sets(data):
    sets = [set() for _ in range(data.num_nodes)]
    for u, v in data.edge_index.t().tolist():
        if u != v:
            sets[u].add(v)
            sets[v].add(u)
    return sets


def hops_from(neighbors, center, num_hops, banned=()):
    """The sets of Eq. 4, in the graph without the center and the banned nodes."""
    hops, frontier = [], {center}
    for _ in range(num_hops):
        frontier = set().union(*(neighbors[node] for node in frontier)) - {center, *banned}
        hops.append(frontier)
    return hops


def mean_of(z, nodes):
    return z[sorted(nodes)].mean(dim=0) if nodes else torch.zeros_like(z[0])


def assert_same_graph(data, other):
    assert sorted(data.keys()) == sorted(other.keys())
    for key in data.keys():  # noqa: SIM118
        torch.testing.assert_close(data[key], other[key], rtol=0, atol=0)


class LargestTensor(TorchDispatchMode):
    """Records the number of elements of the largest tensor that any operation returns."""

    size = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        sizes = (leaf.numel() for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor))
        self.size = max([self.size, *sizes])
        return result
