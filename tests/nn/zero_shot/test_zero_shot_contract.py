"""What all zero-shot models promise, beyond the contract of every model."""

import pickle

import pytest
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression
from torch_geometric.transforms import RemoveTrainingClasses
from torch_geometric.utils import to_dense_adj

from tests.graphs import LargestTensor, graph, needs_cuda
from tests.nn.models import ZERO_SHOT
from tgx.datasets import LongTailGraph
from tgx.nn import RECT, RECTL, RECTN, RSDNE, DiffusionEmbedder, ExtendRECT
from tgx.transforms import ZeroShotSplit

READ_LABELS = [name for name in ZERO_SHOT if name not in ("RECTN", "MFDW", "TADW", "DGI")]
READ_FEATURES = [name for name in ZERO_SHOT if not hasattr(ZERO_SHOT[name](), "num_nodes")]


def among(names):
    return pytest.mark.parametrize("name", names)


def run(name, data):
    torch.manual_seed(0)
    return ZERO_SHOT[name](data.num_nodes).fit_embed(data)


def changed(data, **attrs):
    data = data.clone()
    for key, value in attrs.items():
        data[key] = value
    return data


@pytest.fixture
def data():
    split = ZeroShotSplit([3], 0.2, seed=0)
    return LongTailGraph(600, num_classes=4, avg_degree=3, homophily=0.3, transform=split)[0]


@among(ZERO_SHOT)
def test_labels_outside_the_train_mask_change_nothing(name, data):
    z = run(name, data)
    for other in (torch.randint(50, (600,)), -1, torch.nan):
        assert run(name, changed(data, y=data.y.where(data.train_mask, other))).equal(z)
    assert run(name, changed(data, probe_mask=None, test_mask=None)).equal(z)
    shuffled = changed(data, y=data.y[torch.randperm(600)] % 3)
    assert run(name, shuffled).equal(z) == (name not in READ_LABELS)


@among(READ_FEATURES)
def test_unseen_columns_change_nothing(name, data):
    data.y = (F.one_hot(data.y) | (torch.rand(600, 4) < 0.1)).float()
    data = ZeroShotSplit([1, 3], 0.2, seed=0)(data)
    y = data.y.clone()
    y[:, [1, 3]] = torch.randint(2, (600, 2)).float()
    y[~data.train_mask] = 1 - y[~data.train_mask]
    assert run(name, changed(data, y=y)).equal(run(name, data))


@among(READ_LABELS)
def test_pygs_own_transform_withholds_classes_too(name, data):
    theirs = changed(data, train_mask=data.probe_mask, seen_classes=None)
    assert run(name, RemoveTrainingClasses([3])(theirs)).equal(run(name, data))
    assert run(name, changed(data, train_mask=data.probe_mask)).equal(run(name, data))


@among(READ_FEATURES)
def test_sparse_features_and_missing_ones_equal_their_dense_form(name, data):
    x = data.x * (torch.rand(600, 32) < 0.15)
    z = run(name, changed(data, x=x))
    assert run(name, changed(data, x=x.to_sparse())).equal(z)
    assert run(name, changed(data, x=x.to_sparse_csr())).equal(z)
    links = to_dense_adj(data.edge_index)[0]
    assert run(name, changed(data, x=None)).equal(run(name, changed(data, x=links)))


@among(ZERO_SHOT)
@pytest.mark.parametrize("train", [[0], [0, 1, 2]])
def test_lone_labels_isolated_nodes_and_empty_rows_give_finite_rows(name, train):
    x = torch.randn(7, 3).index_fill(0, torch.tensor([1, 6]), 0)
    data = graph([(0, 1), (1, 2), (2, 3), (3, 4)], 7, x=x, y=torch.tensor([0, 1, 1, 0, 2, 2, -1]))
    train = [*train, 1] if name in ("GCN", "APPNP") else train  # These refuse a single class.
    data.train_mask = torch.isin(torch.arange(7), torch.tensor(train))
    z = run(name, data)
    assert z.isfinite().all() and len(z.unique(dim=0)) >= 5


@pytest.mark.parametrize(
    "model",
    [RSDNE(600, 8), RECTN(-1), RECTL(-1), RECT(-1), ExtendRECT(-1), DiffusionEmbedder(-1)],
    ids=lambda model: type(model).__name__,
)
def test_the_unseen_class_separates_better_than_by_features(model):
    split = ZeroShotSplit([3], 0.2, seed=0)
    data = LongTailGraph(600, num_classes=4, homophily=0.9, feature_noise=5, transform=split)[0]

    def recall(z):
        z, train = F.normalize(z).numpy(), data.probe_mask
        probe = LogisticRegression(alpha=0.1).fit(z[train], data.y[train])
        return (probe.predict(z[data.test_mask & (data.y == 3)]) == 3).mean()

    assert recall(model.fit_embed(data)) > recall(data.x) + 0.1


@among(ZERO_SHOT)
def test_the_unit_of_the_weights_does_not_matter(name, data):
    weight = torch.rand(data.num_edges) + 0.5
    large, small = (run(name, changed(data, edge_weight=weight * unit)) for unit in (64, 2**-20))
    assert large.equal(small) and not large.equal(run(name, data))


@among(READ_FEATURES)
@pytest.mark.parametrize("units", [(2.0**-10, 2.0**-60), (2.0**10, 2.0**60)])
def test_features_of_any_extreme_scale_give_the_same_rows(name, data, units):
    first, second = (run(name, changed(data, x=data.x * unit)) for unit in units)
    torch.testing.assert_close(first, second, atol=1e-3, rtol=1e-3)


@among([name for name in READ_FEATURES if name != "Diffusion"])
def test_a_loader_on_another_graph_leaves_the_model_as_it_is(name, data):
    model = ZERO_SHOT[name]().fit(data)
    z = model.embed(data)
    model.loader(changed(data, x=torch.randn(600, 32)))
    assert model.embed(data).equal(z)


@among(ZERO_SHOT)
def test_a_hub_makes_nothing_quadratic(name):
    size = 6000
    star = graph([(0, leaf) for leaf in range(1, size)], y=torch.arange(size) % 2)
    star.train_mask = torch.ones(size).bool()
    with LargestTensor() as largest:
        run(name, star)
    assert size < largest.size < size**2 / 10


@among(READ_FEATURES)
def test_a_pickled_model_embeds_another_graph_of_the_same_features(name, data):
    model = pickle.loads(pickle.dumps(ZERO_SHOT[name]().fit(data)))
    order = torch.randperm(600)
    other = graph(order.argsort()[data.edge_index].t().tolist(), x=data.x[order])
    torch.testing.assert_close(model.embed(other), model.embed(data)[order])
    with pytest.raises(ValueError, match=r"has 5 features.*fitted on 32"):
        model.embed(changed(data, x=data.x[:, :5]))
    assert model.fit_embed(changed(data, x=data.x[:, :5])).size(1) == model.out_channels


@pytest.mark.parametrize("build", [RECTN, RECTL, RECT, ExtendRECT])
def test_an_optimizer_made_before_the_loader_trains_inferred_weights(build, data):
    model = build(-1, 8)
    optimizer, (batch,) = torch.optim.Adam(model.parameters()), model.loader(data)
    before = {name: weight.clone() for name, weight in model.named_parameters()}
    model.loss(batch).backward()
    optimizer.step()
    assert not any(weight.equal(before[name]) for name, weight in model.named_parameters())


@among(READ_LABELS)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train_mask": torch.zeros(600).bool()}, "'data.train_mask' is empty"),
        ({"train_mask": torch.ones(600)}, "boolean"),
        ({"seen_classes": torch.tensor([]).long()}, "no seen class"),
        ({"seen_classes": torch.tensor([-2])}, "class -2, which does not exist"),
        ({"y": torch.full((600,), -1)}, "No node under 'data.train_mask'"),
        ({"y": torch.zeros(599)}, r"shape \[600\]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_labels_name_their_cause(name, data, change, message):
    with pytest.raises(ValueError, match=message):
        run(name, changed(data, **change))


@among(READ_FEATURES)
@pytest.mark.parametrize(
    ("x", "message"),
    [
        (torch.zeros(600, 4), "all zeros"),
        (torch.ones(600, 1), "same for every node"),
        (torch.eye(1, 9).expand(600, 9), "same for every node"),
        (torch.ones(600, 4).index_fill(0, torch.tensor(7), torch.nan), "NaN.*row 7"),
        (torch.ones(599, 4), r"\[600, num_features\]"),
        (torch.ones(600, 4).numpy(), "torch.as_tensor"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_features_name_their_cause(name, data, x, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(name, changed(data, x=x))


@pytest.mark.parametrize("build", [RECTN, RECTL, RECT, ExtendRECT, DiffusionEmbedder])
def test_a_declared_width_is_checked(build, data):
    with pytest.raises(ValueError, match="in_channels=32"):
        build(31).fit(data)


@pytest.mark.parametrize("teleports", [(0.15,), (1.0, 0.15)], ids=["first wins", "second wins"])
def test_diffusions_fit_embed_equals_a_later_embed(data, teleports, monkeypatch):
    monkeypatch.setattr("tgx.nn.zero_shot.diffusion._TELEPORTS", teleports)
    z = (model := DiffusionEmbedder(-1, 8)).fit_embed(data)
    assert model.settings[0] == 0.15
    torch.testing.assert_close(z, model.embed(data))


@needs_cuda
@among(ZERO_SHOT)
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_model_on_cuda_fits_there_and_embeds_as_on_the_cpu(name, data, device):
    model = ZERO_SHOT[name]().to("cuda")
    z = model.fit_embed(data.to(device))
    assert z.device.type == device
    torch.testing.assert_close(z.cpu(), model.cpu().embed(data.cpu()), atol=1e-3, rtol=1e-3)
