import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from torch_geometric.utils import degree, homophily

from tests.graphs import assert_same_graph
from tgx.datasets import LongTailGraph


@given(st.integers(2, 60), st.integers(1, 2), st.integers(0, 99))
def test_any_size_gives_a_simple_graph_with_no_isolated_node(num_nodes, num_classes, seed):
    data = LongTailGraph(num_nodes, num_classes=num_classes, seed=seed)[0]
    assert data.validate() and data.num_nodes == num_nodes
    assert data.is_undirected() and data.is_coalesced()
    assert not data.has_self_loops() and not data.has_isolated_nodes()


def test_only_the_seed_decides_the_graph():
    state = torch.get_rng_state()
    assert_same_graph(LongTailGraph(200, seed=1)[0], LongTailGraph(200, seed=1)[0])
    assert not LongTailGraph(200, seed=1)[0].y.equal(LongTailGraph(200, seed=2)[0].y)
    assert torch.get_rng_state().equal(state)


@pytest.mark.parametrize(("exponent", "share"), [(2.5, 0.7), (3.0, 0.3)])
def test_degrees_and_communities_follow_the_arguments(exponent, share):
    data = LongTailGraph(100_000, exponent=exponent, homophily=share, num_features=0)[0]
    degrees = degree(data.edge_index[0]).numpy()
    hill_estimate = 1 + 1 / np.log(degrees[degrees >= 100] / 100).mean()
    assert hill_estimate == pytest.approx(exponent, abs=0.25)
    assert degrees.mean() == pytest.approx(8, rel=0.1)
    assert homophily(data.edge_index, data.y) == pytest.approx(share + (1 - share) / 8, abs=0.03)
    assert data.x is None


def test_features_tell_something_of_the_class():
    data = LongTailGraph()[0]
    probe = LogisticRegression().fit(data.x[:1500], data.y[:1500])
    assert 0.4 < probe.score(data.x[1500:], data.y[1500:]) < 0.9


@pytest.mark.parametrize(
    "option", [{"num_nodes": 3}, {"exponent": 2}, {"homophily": 1.5}, {"avg_degree": 1}]
)
def test_bad_arguments(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        LongTailGraph(**option)
