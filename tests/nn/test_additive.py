import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.graphs import graph, hops_from, mean_of, messy_graphs, neighbor_sets
from tgx.nn import Additive
from tgx.transforms import TailSplit


@given(messy_graphs(), st.integers(1, 2))
def test_tail_rows_are_the_mean_of_the_set_within_reach(data, num_hops):
    data.z = torch.randn(data.num_nodes, 3)
    neighbors, model = neighbor_sets(data), Additive(num_hops=num_hops)
    data.tail_mask = torch.arange(data.num_nodes) > 0
    z = model.fit_embed(data)
    assert model.out_channels == 3
    for node, row in enumerate(neighbors):
        reach = set().union(*hops_from(neighbors, node, num_hops)) if row and node > 0 else {node}
        torch.testing.assert_close(z[node], mean_of(data.z, reach))


def test_edge_weights_count():
    data = graph([(0, 1), (2, 0)], z=torch.eye(3), edge_weight=torch.tensor([1.0, 3.0]))
    data.tail_mask = torch.tensor([True, False, False])
    assert Additive().embed(data)[0].tolist() == [0, 0.25, 0.75]


def test_more_tail_nodes_than_one_batch():
    star = graph([(0, leaf) for leaf in range(1, 3000)], z=torch.randn(3000, 2))
    assert Additive().embed(TailSplit()(star)).equal(star.z[0].expand(3000, 2))
