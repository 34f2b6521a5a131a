"""Each model, at its defaults, beside a twin that cannot have learned the planted classes."""

import inspect

import pytest
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression

import tgx.nn
from tests.nn.models import EMBEDDERS, EXPORTED
from tgx.datasets import LongTailGraph
from tgx.transforms import TailSplit, ZeroShotSplit

UNTRAINED, SHUFFLED = "untrained", "shuffled labels"
# The least accuracy, and the twin that must miss it. Chance is 0.25.
FLOORS = {
    **dict.fromkeys(["DeepWalk", "LDE", "LINE", "MMDW", "RSDNE", "TEA"], (0.8, UNTRAINED)),
    **dict.fromkeys(["DGIEmbedder", "TADW"], (0.86, UNTRAINED)),
    **dict.fromkeys(["ExtendRECT", "RECTN"], (0.83, UNTRAINED)),
    **dict.fromkeys(["GCNEmbedder", "LSHM"], (0.83, SHUFFLED)),
    **dict.fromkeys(["ARGAEmbedder", "DDGCN", "SDNE"], (0.8, UNTRAINED)),
    "SAGEEmbedder": (0.89, UNTRAINED),  # Its inputs are a trained DeepWalk.
    "APPNPEmbedder": (0.67, SHUFFLED),
    # Training adds next to nothing to these, as docs/zero-shot-results.md shows.
    **dict.fromkeys(["DiffusionEmbedder", "RECT", "RECTL"], (0.75, None)),
}
# A refiner starts from a base whose tail rows are noise, and must bring the tails to 0.7.
REFINERS = {
    **dict.fromkeys(["ALaCarte", "BiasedWalk", "DropoutRefiner", "paper"], UNTRAINED),
    # These start from the neighbors' mean, which is enough on so simple a graph.
    **dict.fromkeys(["Additive", "MetaTailRefiner", "Nonce2Vec"]),
}


@pytest.fixture(scope="module")
def data():
    data = LongTailGraph(500, num_classes=4, avg_degree=8, homophily=0.8, feature_noise=3)[0]
    return ZeroShotSplit(0, 0.3, seed=0)(data)


def accuracy(name, data, twin=None):
    torch.manual_seed(0)
    cls, given = getattr(tgx.nn, name), data.clone()
    reads_features = "in_channels" in inspect.signature(cls.__init__).parameters
    model = cls(-1 if reads_features else data.num_nodes, 32)
    if twin == SHUFFLED:
        given.y = data.y[torch.randperm(data.num_nodes)]
    if twin == UNTRAINED:
        model.loader(given)
    z = F.normalize((model if twin == UNTRAINED else model.fit(given)).embed(given))
    probe = LogisticRegression(alpha=0.1).fit(z[data.probe_mask], data.y[data.probe_mask])
    return probe.score(z[data.test_mask], data.y[data.test_mask])


@pytest.mark.parametrize("name", FLOORS)
def test_it_reaches_a_floor_that_its_twin_misses(name, data, deterministic):
    floor, twin = FLOORS[name]
    assert accuracy(name, data) > floor
    assert twin is None or accuracy(name, data, twin) < floor


def tail_accuracy(z, data):
    probe = LogisticRegression().fit(z[data.head_mask], data.y[data.head_mask])
    return probe.score(z[data.tail_mask], data.y[data.tail_mask])


def refiner(name, data, **options):
    if name in ("BiasedWalk", "Nonce2Vec"):
        return getattr(tgx.nn, name)(tgx.nn.DeepWalk(data.num_nodes, 16, **options))
    make = tgx.nn.MetaTailRefiner.paper if name == "paper" else getattr(tgx.nn, name)
    return make(16, **options)


@pytest.mark.parametrize("name", REFINERS)
def test_a_refiner_restores_tails_that_its_twin_does_not(name, data, deterministic):
    data = TailSplit(5)(data.clone().update({"x": None}))
    data.z = tgx.nn.DeepWalk(data.num_nodes, 16).fit_embed(data)
    data.z[data.tail_mask] = torch.randn(int(data.tail_mask.sum()), 16) / 4
    assert tail_accuracy(data.z, data) < 0.4
    assert tail_accuracy(refiner(name, data).fit_embed(data), data) > 0.7
    if REFINERS[name] == UNTRAINED:
        idle = {"paper": {"epochs": 0, "inner_steps": 0}, "BiasedWalk": {"lr": 1e-9}}
        twin = refiner(name, data, **idle.get(name, {"epochs": 0}))
        assert tail_accuracy(twin.fit_embed(data), data) < 0.7


def test_every_model_has_a_floor():
    assert FLOORS.keys() == EMBEDDERS
    assert FLOORS.keys() | REFINERS.keys() == {"paper", *(cls.__name__ for cls in EXPORTED)}
