import math

import pytest
import torch
import torch.nn.functional as F
from torch_geometric.datasets import KarateClub

from tests.graphs import graph, needs_cuda
from tgx.evaluation import tail_classification
from tgx.nn import DeepWalk
from tgx.transforms import TailSplit


def accuracy(data, embed):
    return tail_classification(data, embed, seeds=range(3)).scores["base"]["accuracy"].mean()


def test_it_finds_planted_communities(embedded):
    assert accuracy(embedded, lambda data: data.z) > 80
    assert accuracy(embedded, lambda data: DeepWalk(600, 16)()) < 40


def test_the_defaults_converge_on_a_tiny_graph():
    club = TailSplit(3)(KarateClub()[0])
    longer = accuracy(club, DeepWalk(34, epochs=30).fit_embed)
    assert accuracy(club, DeepWalk(34).fit_embed) >= max(70, longer - 6)


def test_weights_decide_which_nodes_are_close():
    group = torch.arange(20) % 2
    pairs = torch.combinations(torch.arange(20))
    weight = torch.where(group[pairs[:, 0]] == group[pairs[:, 1]], 100.0, 1.0)
    z = DeepWalk(20, 16).fit_embed(graph(pairs.tolist(), edge_weight=weight))
    z = F.normalize(z - z.mean(dim=0))
    assert ((z @ z.t() > 0) == (group == group.unsqueeze(1))).all()


@pytest.mark.parametrize(
    "option",
    [
        {"p": 4},
        {"q": 4},
        {"window": 2},
        {"walk_length": 9},
        {"walks_per_node": 2},
        {"num_negatives": 2},
        {"lr": 0.01},
    ],
    ids=str,
)
def test_no_option_is_ignored(embedded, deterministic, option):
    def run(**options):
        torch.manual_seed(0)
        return DeepWalk(600, 16, epochs=1, **options).fit_embed(embedded)

    assert not run(**option).equal(run())


def test_one_thread_repeats_deterministic_mode(embedded):
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    z = DeepWalk(600, 16).fit_embed(embedded)
    torch.set_num_threads(threads)
    assert z.equal(embedded.z)


def test_isolated_nodes_get_a_row_near_zero():
    z = DeepWalk(6, 16).fit_embed(graph([(0, 1), (2, 3), (4, 4)], 6))
    assert z[4:].norm(dim=1).max() < 0.25 < z[:4].norm(dim=1).min()


def test_fit_and_an_own_loop_lower_the_same_loss(embedded):
    model = DeepWalk(600, 16, walk_length=10, walks_per_node=4)
    loader = model.loader(embedded, batch_size=100)
    walks, optimizer = next(iter(loader)), torch.optim.Adam(model.parameters(), lr=0.05)
    assert model.loss(walks).item() == pytest.approx(6 * math.log(2))
    for batch in loader:
        optimizer.zero_grad()
        model.loss(batch).backward()
        optimizer.step()
    assert model.loss(walks) < 2.8
    assert model.fit(embedded).loss(walks) < 2.8


@pytest.mark.parametrize("lr", [5.0, 1e30])
def test_divergence_raises(embedded, lr):
    with pytest.raises(FloatingPointError, match="Lower lr"):
        DeepWalk(600, 16, lr=lr).fit(embedded)


def test_bad_input(embedded):
    with pytest.raises(ValueError, match="built for 5 nodes, but the graph has 600"):
        DeepWalk(5).fit(embedded)
    with pytest.raises(ValueError, match="no edges"):
        DeepWalk(2).fit(graph([(1, 1)]))
    with pytest.raises(ValueError, match="'q' must be"):
        DeepWalk(5, q=0)


@pytest.mark.parametrize("target", [torch.float64, pytest.param("cuda", marks=needs_cuda)])
def test_the_result_follows_the_model(embedded, target):
    z, like = DeepWalk(600, 16, epochs=1).to(target).fit_embed(embedded), embedded.z.to(target)
    assert (z.dtype, z.device) == (like.dtype, like.device)
