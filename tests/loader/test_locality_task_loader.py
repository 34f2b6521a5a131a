from collections import Counter

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.graphs import graph, hops_from, mean_of, messy_graphs, neighbor_sets
from tgx.loader import LocalityTaskLoader
from tgx.transforms import TailSplit
from tgx.utils.node_sets import NodeSets, PaddedSets

supports = st.sampled_from(["neighbors", "random"])
# A GPU takes the padded form, which is checked here on the CPU.
both_forms = pytest.mark.parametrize("sets", [NodeSets, PaddedSets])


def prepare(data):
    """Even nodes are heads, and each row is one-hot, so that a mean shows who is in it."""
    data.z = torch.eye(data.num_nodes)
    data.tail_mask = torch.arange(data.num_nodes) % 2 == 1
    return data


def whole(data, sets, n_id=None, **options):
    n_id = torch.arange(data.num_nodes) if n_id is None else n_id
    loader = LocalityTaskLoader(data, n_id, batch_size=len(n_id), **options)
    loader.task_sampler.max_slots = 10**9 if sets is PaddedSets else 0
    assert loader.task_sampler._form(len(n_id)) is sets
    (episode,) = loader
    return episode


@both_forms
@given(messy_graphs(), st.integers(1, 3), st.booleans(), supports | st.just("two_hops"))
def test_without_dropout_inputs_are_the_means_of_eq_5(sets, data, num_hops, separate, support):
    data, neighbors = prepare(data), neighbor_sets(data)
    options = {"num_hops": num_hops, "separate_hops": separate, "support": support}
    episode = whole(data, sets, k=12, fan_out=12 if sets is PaddedSets else None, **options)

    def expected(center, query):
        hops = hops_from(neighbors, center, num_hops, banned=[query])
        parts = hops if separate else [set().union(*hops)]
        return torch.cat([mean_of(data.z, nodes) for nodes in parts])

    mask = episode.support_mask
    assert episode.query_target.equal(data.z)
    assert episode.support_target[mask].equal(data.z[episode.support_n_id[mask]])
    assert not episode.support[~mask].any() and not episode.support_target[~mask].any()
    for query in range(data.num_nodes):
        torch.testing.assert_close(episode.query[query], expected(query, query))
        members = episode.support_n_id[query][mask[query]].tolist()
        pool = {
            "neighbors": neighbors[query],
            "two_hops": set().union(*hops_from(neighbors, query, 2)),
            "random": range(data.num_nodes),
        }[support]
        assert sorted(members) == sorted(node for node in pool if node % 2 == 0 and node != query)
        for row, member in zip(episode.support[query][mask[query]], members, strict=True):
            torch.testing.assert_close(row, expected(member, query))


@both_forms
@given(messy_graphs(), st.integers(1, 3), st.booleans(), supports)
def test_the_query_never_reaches_its_own_inputs(sets, data, num_hops, match, support):
    options = {"num_hops": num_hops, "match_tail_degrees": match, "support": support}
    episode = whole(prepare(data), sets, k=2, fan_out=2, **options)
    for query in range(data.num_nodes):
        for inputs in (episode.query, episode.support, episode.support_target):
            assert not inputs[query, ..., query].any()


@both_forms
def test_dropout_and_fan_out_bound_each_hop(embedded, sets):
    embedded.z = torch.eye(600)
    episode = whole(embedded, sets, k=3, fan_out=2, separate_hops=True)
    first, second = (episode.query.view(600, 2, 600) > 0).unbind(dim=1)
    for node, neighbors in enumerate(neighbor_sets(embedded)):
        kept = set(first[node].nonzero().flatten().tolist())
        assert kept <= neighbors and len(kept) == min(3, len(neighbors))
    assert second.sum(dim=1).max() == 3 * 2
    assert (episode.support[:, :, :600] > 0).sum(dim=2).max() == 3


@both_forms
def test_heads_can_imitate_the_tails_degrees(embedded, sets):
    embedded.z = torch.eye(600)
    heads = embedded.head_mask.nonzero().flatten().repeat(20)
    episode = whole(embedded, sets, heads, num_hops=1, match_tail_degrees=True)
    kept = episode.query > 0
    assert (episode.support_target.sum(dim=1) > 0).equal(kept & embedded.head_mask)

    drawn = Counter(kept.sum(dim=1).tolist())
    real = Counter(len(row) for row in neighbor_sets(embedded) if len(row) <= 5)
    assert drawn.keys() == real.keys()
    for degree in real:
        assert drawn[degree] / drawn.total() == pytest.approx(real[degree] / real.total(), abs=0.03)


@both_forms
def test_a_node_counts_by_the_weakest_link_of_its_strongest_path(sets):
    pairs, weight = [(0, 1), (0, 2), (1, 3), (2, 3)], torch.tensor([4.0, 1.0, 3.0, 9.0])
    episode = whole(prepare(graph(pairs, edge_weight=weight)), sets)
    torch.testing.assert_close(episode.query[0], torch.tensor([0, 4, 1, 3]) / 8)


@pytest.mark.parametrize("context", [None, "fork", "spawn"])
def test_draws_are_fresh_for_each_epoch_and_worker_and_follow_the_seed(embedded, context):
    hub = embedded.edge_index[0].mode().values.repeat(2)
    workers = {"num_workers": 2, "multiprocessing_context": context} if context else {}

    def two_epochs():
        torch.manual_seed(1)
        loader = LocalityTaskLoader(embedded, hub, persistent_workers=bool(context), **workers)
        return torch.cat([episode.query for _ in range(2) for episode in loader])

    first = two_epochs()
    assert len(first.unique(dim=0)) == 4
    assert first.equal(two_epochs())


def test_an_epoch_holds_each_head_once_and_k_follows_the_split(embedded):
    data = TailSplit(3)(embedded)
    episodes = list(LocalityTaskLoader(data, batch_size=50, shuffle=True))
    n_id = torch.cat([episode.n_id for episode in episodes])
    assert sorted(n_id.tolist()) == data.head_mask.nonzero().flatten().tolist()
    assert episodes[0].support.shape == (50, 3, 16)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"input_nodes": torch.tensor([600])}, "ids from 0 to 599"),
        ({"input_nodes": torch.zeros(600, dtype=torch.bool)}, "selects no node"),
        ({"input_nodes": torch.ones(5, dtype=torch.bool)}, r"shape \[600\]"),
        ({"input_nodes": torch.ones(600, dtype=torch.uint8)}, "boolean mask"),
        ({"support": "near"}, "'support' must be one of"),
        ({"k": 0}, "'k' must be"),
        ({"num_hops": 0}, "'num_hops' must be"),
        ({"collate_fn": list}, "collate_fn"),
    ],
)
def test_bad_options(embedded, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        LocalityTaskLoader(embedded, **options)
