import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import t

from tests.graphs import graph, neighbor_sets
from tgx.datasets import LongTailGraph
from tgx.evaluation import tail_link_prediction
from tgx.evaluation.tail_link_prediction import _candidates, _rank_metrics
from tgx.utils import Adjacency


def noise(data):
    return torch.randn(data.num_nodes, 4)


def test_one_link_of_each_tested_node_is_hidden_in_both_directions():
    data, given = LongTailGraph(300)[0], []
    data.edge_weight, data.z = data.edge_index.sum(dim=0).float(), noise(data)
    result = tail_link_prediction(data, lambda g: given.append(g) or noise(g), seeds=2)
    before, after = neighbor_sets(data), neighbor_sets(given[0])
    tested = {node for node, row in enumerate(before) if 2 <= len(row) <= 6}
    hidden = {frozenset([u, v]) for u in range(300) for v in before[u] - after[u]}
    assert all(after[node] < before[node] for node in tested)
    assert len(hidden) <= len(tested) == result.counts.sum() and all(e & tested for e in hidden)
    assert given[0].tail_mask.tolist() == [len(row) <= 5 for row in after]
    assert given[0].edge_weight.equal(given[0].edge_index.sum(dim=0).float())
    assert "z" not in given[0] and "y" not in given[0] and neighbor_sets(given[1]) != after


def test_negatives_are_drawn_evenly_from_the_non_links():
    adj = Adjacency.from_data(graph([(0, 1), (0, 2), (3, 4)], 6))
    drawn = _candidates(adj, adj, torch.zeros(600).long())
    assert drawn[:, 0].unique().tolist() == [1, 2]
    assert drawn[:, 1:].flatten().bincount().tolist() == pytest.approx([0] * 3 + [1000] * 3, 0.1)


@given(st.lists(st.integers(0, 2), min_size=4, max_size=4))
def test_ties_score_as_the_mean_over_all_ways_to_break_them(scores):
    orders = itertools.permutations(range(4))
    ranks = np.array([1 + sorted(order, key=lambda i: -scores[i]).index(0) for order in orders])
    expected = {"mrr": 100 * (1 / ranks).mean(), "hits_at_1": 100 * (ranks == 1).mean()}
    assert _rank_metrics(np.array([scores]))[0] == pytest.approx(expected)


@pytest.mark.parametrize("across", [False, True])
def test_rows_that_tell_the_community_rank_well_and_noise_ranks_by_chance(across):
    """Across the two sides of a bipartite graph, the ranker must learn a negative weight."""
    data = LongTailGraph(1000, num_classes=2, homophily=0.0 if across else 1.0)[0]
    side = 2.0 * data.y.unsqueeze(1) - 1
    if across:
        data.edge_index = data.edge_index[:, data.y[data.edge_index].sum(dim=0) == 1]
    result = tail_link_prediction(data, noise, {"side": lambda _: 1e-6 * side + 5e-6}, seeds=3)
    chance = [np.mean(1 / np.arange(1, 2 + ties)) for ties in range(6)]
    expected = np.average(chance, weights=[1, 5, 10, 10, 5, 1])
    assert result.scores["side"]["mrr"].mean() == pytest.approx(100 * expected, abs=2)
    assert result.scores["base"]["mrr"].mean() == pytest.approx(100 * chance[5], abs=2.5)

    gain = result.gain("side")
    interval = t.interval(0.95, 2, gain.mean(), gain.std(ddof=1) / 3**0.5)
    assert result.interval("side") == pytest.approx(interval)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [([(0, 1)], "No node has 2 to 6"), ([(0, 1), (0, 2)], "no non-link")],
)
def test_a_graph_that_cannot_be_tested_says_why(pairs, message):
    with pytest.raises(ValueError, match=message):
        tail_link_prediction(graph(pairs), noise)
