import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.graphs import assert_same_graph, graph, messy_graphs, neighbor_sets
from tgx.transforms import LinkDropout, TailSplit


@given(messy_graphs(), st.integers(0, 4))
def test_heads_keep_k_incoming_links_with_their_attributes(data, k):
    data.edge_id = torch.arange(data.num_edges)
    data.edge_attr = torch.randn(data.num_edges, 3)
    data.x = torch.randn(data.num_nodes, 2)
    before = data.clone()
    out = LinkDropout(k)(data)

    assert_same_graph(data, before)
    assert out.x.equal(data.x)
    assert (out.edge_id.diff() > 0).all()
    assert out.edge_index.equal(data.edge_index[:, out.edge_id])
    assert out.edge_attr.equal(data.edge_attr[out.edge_id])
    for node, neighbors in enumerate(neighbor_sets(data)):
        had, has = ((g.edge_index[1] == node).sum() for g in (data, out))
        assert has == (min(had, k) if len(neighbors) > k else had)


def test_each_call_draws_anew_and_follows_the_seed():
    star, drop = graph([(leaf, 0) for leaf in range(1, 100)]), LinkDropout(5)
    first, second = drop(star), drop(star)
    torch.manual_seed(0)
    assert not first.edge_index.equal(second.edge_index)
    assert first.edge_index.equal(drop(star).edge_index)


def test_an_earlier_split_says_which_nodes_are_heads():
    star = graph([(leaf, 0) for leaf in range(1, 9)])
    for k, num_kept in [(8, 8), (7, 2)]:
        signed = TailSplit(k)(star).update({"edge_weight": -torch.ones(8)})
        assert LinkDropout(2)(signed).edge_weight.tolist() == [-1] * num_kept
