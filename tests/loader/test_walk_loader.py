from collections import Counter
from itertools import pairwise

import pytest
import torch
from hypothesis import given

from tests.graphs import graph, messy_graphs, neighbor_sets
from tgx.loader import WalkLoader


@given(messy_graphs())
def test_every_step_is_a_link_and_every_linked_node_starts_its_walks(data):
    neighbors = neighbor_sets(data)
    walks = torch.cat(list(WalkLoader(data, walks_per_node=3, walk_length=6, batch_size=7, q=2)))
    assert Counter(walks[:, 0].tolist()) == {node: 3 for node, row in enumerate(neighbors) if row}
    assert all(v in neighbors[u] for walk in walks.tolist() for u, v in pairwise(walk))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (3, 0.5), (50, 100), (0.001, 1)])
def test_steps_follow_node2vecs_distribution(p, q, weighted):
    pairs = [(0, 1), (1, 2), (0, 2), (1, 3), (1, 4), (3, 4), (1, 5)]
    weight = torch.tensor([1.0, 2, 3, 4, 0.5, 1, 2]) if weighted else torch.ones(7)
    data = graph(pairs, edge_weight=weight if weighted else None)
    dense = torch.zeros(6, 6).index_put_(tuple(data.edge_index), weight)
    dense = dense + dense.t()
    options = {"walks_per_node": 20_000, "walk_length": 3, "batch_size": 10**6}
    (walks,) = WalkLoader(data, p=p, q=q, **options)

    def assert_share(steps, mass):
        share = steps.bincount(minlength=6) / len(steps)
        torch.testing.assert_close(share, mass / mass.sum(), atol=0.025, rtol=0)

    assert_share(walks[walks[:, 0] == 1, 1], dense[1])
    for previous in (0, 3, 5):
        bias = torch.where(dense[previous] > 0, 1, 1 / q)
        bias[previous] = 1 / p
        assert_share(walks[(walks[:, 0] == previous) & (walks[:, 1] == 1), 2], dense[1] * bias)


def test_walks_do_not_depend_on_the_thread_count(embedded):
    threads, walks = torch.get_num_threads(), []
    for count in (1, 3, threads):
        torch.set_num_threads(count)
        torch.manual_seed(0)
        walks.append(next(iter(WalkLoader(embedded, batch_size=100))))
    assert walks[0].equal(walks[1])
