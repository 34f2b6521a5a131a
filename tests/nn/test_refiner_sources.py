"""How the default refiner weighs links, features and a node's own row."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from sklearn.kernel_ridge import KernelRidge as ExactKernelRidge

from tests.graphs import LargestTensor, graph, hops_from, messy_graphs, neighbor_sets
from tgx.datasets import Cora, LongTailGraph
from tgx.evaluation import tail_classification
from tgx.nn import DeepWalk, MetaTailRefiner
from tgx.nn.refiners.kernel_ridge import KernelRidge
from tgx.nn.refiners.smoothing import Smoothing
from tgx.transforms import TailSplit
from tgx.utils import Adjacency


def refine(data, **options):
    torch.manual_seed(0)
    model = MetaTailRefiner(data.z.size(1), epochs=2, **options)
    return model.fit_embed(data), model.report


def accuracy(data, z):
    return tail_classification(data, lambda _: z, seeds=1).scores["base"]["accuracy"][0]


def clean_features(data, width=40):
    return torch.randn(4, width)[data.y] + torch.randn(data.num_nodes, width)


def with_islands(data):
    """Adds a pair of nodes that link only to each other, and two that have no link."""
    pairs = [*data.edge_index.t().tolist(), (600, 601)]
    y = torch.cat([data.y, torch.tensor([0, 0, 1, 2])])
    return TailSplit(5)(graph(pairs, 604, y=y, z=torch.cat([data.z, torch.randn(4, 16)])))


def test_smoothing_equals_its_dense_form():
    data = graph([(0, 1), (1, 2), (2, 3), (1, 3), (3, 4)], edge_weight=torch.rand(5) + 0.5)
    dense = torch.zeros(5, 5).index_put_(tuple(data.edge_index), data.edge_weight)
    dense = F.normalize((dense + dense.t()) / torch.tensor([1, 3, 2, 3, 1]).sqrt(), p=1)
    expected = z = torch.randn(5, 3)
    n_id, own = torch.tensor([0, 2, 3]), torch.tensor([[0.1], [0.0], [0.6]])
    for _ in range(10):
        rows = own * F.normalize(z[n_id]) + (1 - own) * dense[n_id] @ expected
        expected = expected.index_copy(0, n_id, F.normalize(rows))
    torch.testing.assert_close(Smoothing()(z, Adjacency.from_data(data), n_id, own), expected)


@given(messy_graphs())
def test_connected_nodes_are_those_that_a_search_finds(data):
    neighbors, mask = neighbor_sets(data), torch.arange(data.num_nodes) % 5 == 2
    starts = mask.nonzero().flatten().tolist()
    found = set(starts).union(*(hop for node in starts for hop in hops_from(neighbors, node, 12)))
    assert set(Adjacency.from_data(data).connected_to(mask).nonzero().flatten().tolist()) == found


@pytest.mark.parametrize(("size", "width", "tolerance"), [(200, 30, 0.01), (1500, 3, 0.03)])
def test_the_regression_equals_scikit_learns(size, width, tolerance):
    x, new = F.normalize(torch.randn(size + 50, width)).split(size)
    y = x[:, :2].sin() + 0.1 * torch.randn(size, 2)
    exact = ExactKernelRidge(alpha=0.3, kernel="rbf", gamma=1).fit(x.double(), y.double())
    np.testing.assert_allclose(KernelRidge().fit(x, y)(new), exact.predict(new), atol=tolerance)


@pytest.mark.parametrize("kind", ["signed", "counts", "sparse", "narrow", "half empty"])
def test_telling_features_raise_accuracy(embedded, kind):
    x = clean_features(embedded, 3 if kind == "narrow" else 40)
    if kind in ("counts", "sparse"):
        x = (x > 1.5).long() if kind == "counts" else (x > 1.5).float().to_sparse_csr()
    elif kind == "narrow":
        x = 5 * F.one_hot(embedded.y)[:, :3] + torch.randn(600, 3)
    elif kind == "half empty":
        x[::2] = 0
    (z, report), (links_only, _) = (
        refine(embedded.update({"x": x}), use_features=flag) for flag in (True, False)
    )
    assert report.weights["features"] > 0.2 and sum(report.weights.values()) == pytest.approx(1)
    assert accuracy(embedded, z) > accuracy(embedded, links_only) + 1.5


@pytest.mark.parametrize(
    "make",
    [
        lambda data: torch.randn(600, 300),
        lambda data: clean_features(data)[torch.randperm(600)],
        lambda data: torch.eye(600),
        lambda data: torch.ones(600, 1),
        lambda data: torch.zeros(600, 5),
        lambda data: clean_features(data) * data.tail_mask.unsqueeze(1),
    ],
    ids=["noise", "shuffled", "one-hot ids", "constant", "zeros", "none on heads"],
)
def test_useless_features_change_nothing(embedded, make):
    z, report = refine(embedded.update({"x": make(embedded)}))
    assert report.weights["features"] == 0
    assert z.equal(refine(embedded, use_features=False)[0])


@pytest.mark.parametrize("noise", [0, 1])
def test_coarse_features_do_not_erase_what_the_links_know(noise, deterministic):
    town, activity = torch.randint(18, (1500,)), torch.rand(1500) ** -0.6
    country = town % 3
    chance = torch.where(country.unsqueeze(1) == country, 0.03, 0.002) * activity.outer(activity)
    chance[town.unsqueeze(1) == town] *= 33
    pairs = (torch.rand(1500, 1500) < chance * 3750 / chance.sum()).nonzero().tolist()
    x = torch.randn(3, 100)[country] + noise * torch.randn(1500, 100)
    data = TailSplit(5)(graph(pairs, 1500, x=x, y=town))
    data.z = DeepWalk(1500, 64).fit_embed(data)
    z, report = refine(data)
    assert report.weights["features"] > 0.1
    assert accuracy(data, z) > accuracy(data, data.z) - 0.5
    assert accuracy(data, refine(data, feature_weight=0.9)[0]) < accuracy(data, data.z) - 20


def test_two_coordinates_get_little_weight_however_well_they_agree(embedded):
    heads = embedded.z[embedded.head_mask]
    embedded.x = embedded.z @ torch.linalg.svd(heads - heads.mean(dim=0)).Vh[:2].T
    assert 0.1 < refine(embedded)[1].weights["features"] <= 3 / (3 + 8)


def test_a_weight_for_features_that_are_missing_is_refused(embedded):
    del embedded.x
    with pytest.raises(ValueError, match="'feature_weight' is set"):
        refine(embedded, feature_weight=0.5)


def test_use_features_false_never_reads_them(embedded):
    embedded.x[7] = torch.nan
    with pytest.raises(ValueError, match=r"NaN.*row 7"):
        refine(embedded)
    assert refine(embedded, use_features=False)[1].weights["features"] == 0


def test_labels_have_no_effect(embedded):
    z, _ = refine(embedded)
    embedded.y, embedded.train_mask = torch.rand(600), torch.ones(600).bool()
    assert refine(embedded)[0].equal(z)


def test_rows_that_the_links_do_not_explain_are_trusted(embedded):
    assert refine(embedded)[1].weights["own row"] < 0.3
    data = LongTailGraph(600, num_classes=4, homophily=0, transform=TailSplit(5))[0]
    data.z, data.x = clean_features(data, 16), None
    z, report = refine(data)
    assert report.weights["own row"] > 0.9
    assert accuracy(data, z) > accuracy(data, data.z) - 1
    assert accuracy(data, refine(data, own_weight=0.1)[0]) < 50


def test_a_heavier_link_pulls_harder(embedded):
    node = next(i for i, row in enumerate(neighbor_sets(embedded)) if len(row) == 2)
    cosines = []
    for favorite in sorted(neighbor_sets(embedded)[node]):
        is_favorite = torch.isin(embedded.edge_index, torch.tensor([node, favorite])).all(dim=0)
        z, _ = refine(embedded.update({"edge_weight": 1 + 20.0 * is_favorite}), use_features=False)
        cosines.append(F.cosine_similarity(z[node], z[sorted(neighbor_sets(embedded)[node])]))
    assert [int(row.argmax()) for row in cosines] == [0, 1]


def test_the_report_accounts_for_every_tail_node(embedded):
    data = with_islands(embedded)
    z, report = refine(data)
    assert [n_id.tolist() for n_id in report.unrefined.values()] == [[602, 603], [600, 601]]
    assert report.num_refined == (z != data.z).any(dim=1).sum() == data.tail_mask.sum() - 4
    assert "Could not refine 2: no links" in str(report)


def test_features_place_the_nodes_that_no_link_reaches(embedded):
    data = with_islands(embedded)
    data.x = clean_features(data).index_fill(0, torch.tensor(603), 0)
    z, report = refine(data)
    (left,) = report.unrefined.values()
    assert left.tolist() == [603]
    centers = torch.stack([z[data.head_mask & (data.y == c)].mean(dim=0) for c in range(4)])
    assert torch.cdist(z[600:603], centers).argmin(dim=1).tolist() == [0, 0, 1]


def test_nothing_is_quadratic_in_the_heads():
    data = LongTailGraph(12_000, avg_degree=20, transform=TailSplit(5))[0]
    data.z = data.x[:, :8] + torch.randn(12_000, 8)
    with LargestTensor() as largest:
        model = MetaTailRefiner(8, epochs=0)
        model.fit_embed(data)
    assert model.report.weights["features"] > 0
    assert largest.size < data.head_mask.sum() ** 2 / 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"own_weight": 2}, "between 0 and 1"),
        ({"use_features": False, "feature_weight": 0.5}, "contradicts"),
        ({"published": True, "feature_weight": 0.5}, "links alone"),
    ],
)
def test_weights_that_make_no_sense_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        MetaTailRefiner(16, **options)


def test_features_add_to_the_links_on_cora(real, deterministic):
    data = real(Cora, transform=TailSplit(5))
    refiners = {"links": MetaTailRefiner(128, use_features=False), "both": MetaTailRefiner(128)}
    result = tail_classification(data, DeepWalk(data.num_nodes), refiners, seeds=2)
    assert result.gain("links").mean() > 1 and result.gain("both", over="links").mean() > 5
