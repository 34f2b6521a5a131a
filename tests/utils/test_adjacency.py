import copy

import pytest
import torch
import torch_geometric.transforms as T
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric import EdgeIndex
from torch_geometric.data import Data, HeteroData

from tests.graphs import graph, messy_graphs, neighbor_sets
from tgx.utils import Adjacency
from tgx.utils.adjacency import reusing_adjacency


def rows(adj):
    return [row.tolist() for row in adj.index.split(adj.degree.tolist())]


@given(messy_graphs())
def test_rows_are_the_sorted_distinct_neighbors(data):
    neighbors, adj = neighbor_sets(data), Adjacency.from_data(data)
    assert rows(adj) == [sorted(row) for row in neighbors]
    even = adj.among(torch.arange(data.num_nodes) % 2 == 0)
    assert rows(even) == [sorted(node for node in row if node % 2 == 0) for row in neighbors]


@given(messy_graphs(), st.sampled_from([T.ToUndirected(), lambda data: data.coalesce()]))
def test_sorted_edges_give_the_same_rows_and_stay_as_they_are(data, tidy):
    data = tidy(data)
    before, expected = data.edge_index.clone(), [sorted(row) for row in neighbor_sets(data)]
    assert rows(Adjacency.from_data(data)) == expected and data.edge_index.equal(before)


def test_it_is_reused_only_within_a_block_and_for_the_same_edges():
    data = graph([(0, 1)], 3)
    with reusing_adjacency():
        first = Adjacency.from_data(data)
        assert Adjacency.from_data(copy.copy(data)) is first
        for change in ({"num_nodes": 4}, {"edge_weight": torch.zeros(1)}):
            assert rows(Adjacency.from_data(copy.copy(data).update(change))) != rows(first)
    data.edge_index[1] = 2
    assert rows(Adjacency.from_data(data)) == [[2], [], [0]]


def test_a_pair_keeps_its_largest_weight_and_zero_is_no_link():
    weight = torch.tensor([2, 5, 1, 0, 9])
    adj = Adjacency.from_data(graph([(0, 1), (1, 0), (0, 1), (1, 2), (2, 2)], edge_weight=weight))
    assert rows(adj) == [[1], [0], []]
    assert adj.weight.tolist() == [5, 5]
    assert adj.loop_mask.tolist() == [False, False, True]


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize(
    "convert",
    [
        lambda data: data.update({"edge_index": data.edge_index.int()}),
        lambda data: data.update({"edge_index": EdgeIndex(data.edge_index.contiguous())}),
        lambda data: data.update({"num_nodes": data.edge_index.max() + 2}),
        T.ToSparseTensor(),
        T.ToSparseTensor(layout=torch.sparse_coo),
    ],
)
def test_graph_forms_agree(convert):
    data = graph([(2, 0), (0, 1)], 4, edge_weight=torch.tensor([3.0, 4.0]))
    adj = Adjacency.from_data(convert(data))
    assert rows(adj) == [[1, 2], [0], [0], []]
    assert adj.weight.tolist() == [4, 3, 4, 3]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (graph([(0, 3)], 3), "node 3, which is out of range for 3 nodes"),
        (graph([(0, -1)], 3), "node -1"),
        (Data(num_nodes=3), "no edges"),
        (Data(edge_index=torch.zeros(3, 2).long(), num_nodes=3), r"shape \[2, E\]"),
        (Data(edge_index=torch.zeros(2, 2), num_nodes=3), "int64"),
        (graph([(0, 1)], edge_weight=torch.ones(2)), r"shape \[1\]"),
        (graph([(0, 1)], edge_weight=torch.tensor([-1.0])), "edge 0 has weight -1"),
        (graph([(0, 1)], edge_weight=torch.tensor([torch.nan])), "edge 0 has weight nan"),
        (HeteroData(), "homogeneous"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_graphs(data, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Adjacency.from_data(data)
