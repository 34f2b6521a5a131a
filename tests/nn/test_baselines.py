"""Each baseline's loss beside its dense textbook form, or beside PyG's own layers."""

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close
from torch_geometric.nn import APPNP, GCNConv
from torch_geometric.utils import to_dense_adj

from tests.graphs import graph
from tgx.datasets import LongTailGraph
from tgx.loader import LinkLoader
from tgx.nn import LDE, LINE, LSHM, MMDW, TADW, TEA, APPNPEmbedder, DGIEmbedder, GCNEmbedder
from tgx.nn.link_loss import link_loss
from tgx.transforms import ZeroShotSplit

SIZE = 60


@pytest.fixture
def data():
    return ZeroShotSplit([2], 0.5, seed=0)(LongTailGraph(SIZE, num_classes=3)[0])


@pytest.fixture
def links(data):
    return to_dense_adj(data.edge_index)[0].double()


@pytest.fixture
def proximity(links):
    step = links / links.sum(dim=1, keepdim=True)
    return (step + step @ step) / 2


def trained(model, data):
    (batch,) = model.double().fit(data).loader(data)
    return model, batch


def assert_same_objective(model, ours, dense):
    assert_close(ours, dense)
    assert_close(*(torch.autograd.grad(loss, list(model.parameters())) for loss in (ours, dense)))


def scores(model, data):
    return model.embedding[data.train_mask] @ model.classifier.weight + model.classifier.bias


def test_lshm(data, links):
    model, batch = trained(LSHM(SIZE, 4, smoothness=3, weight_decay=0.2, epochs=2), data)
    u, sign = model.embedding, 2 * F.one_hot(data.y[data.train_mask]) - 1
    hinge = (1 - sign * scores(model, data)).clamp(min=0).sum() / len(sign)
    roughness = (links * (u[:, None] - u).square().sum(dim=2)).sum() / links.sum()
    size = u.square().sum() / SIZE + model.classifier.weight.square().sum()
    assert_same_objective(model, model.loss(batch), hinge + 3 * roughness + 0.2 * size)


def test_mmdw(data, proximity):
    model, batch = trained(MMDW(SIZE, 4, label_weight=0.5, weight_decay=0.3, epochs=2), data)
    u, y = model.embedding, data.y[data.train_mask]
    h = torch.linalg.solve(u.T @ u + 0.3 * torch.eye(4, dtype=u.dtype), u.T @ proximity)
    error = (proximity - u @ h).square().sum() + 0.3 * (u.square().sum() + h.square().sum())
    # With two classes, torch's mean over the rivals is half of Crammer and Singer's maximum.
    hinge = 2 * F.multi_margin_loss(scores(model, data), y, reduction="sum")
    svm = hinge + 0.01 * len(y) * model.classifier.weight.square().sum()
    assert_same_objective(model, model.loss(batch) + proximity.square().sum(), error + 0.5 * svm)


def test_tadw_reaches_a_stationary_point_of_its_objective(data, proximity):
    model, batch = trained(TADW(-1, 6, svd_channels=8, epochs=400), data)
    u, v = (half.requires_grad_() for half in model.embed(data).chunk(2, dim=1))
    h = model.factor.weight
    assert_close(v, batch.text @ h)
    dense = (proximity - u @ (batch.text @ h).T).square().sum() + 0.1 * (
        u.square().sum() + h.square().sum()
    )
    assert_close(model.loss(batch) + proximity.square().sum(), dense)
    assert max(grad.abs().max() for grad in torch.autograd.grad(dense, [u, h])) < 1e-3
    assert u.norm() > 0.1


def test_tea(data, proximity):
    model, batch = trained(TEA(SIZE, 4, label_weight=0, margin=0.3, epochs=5), data)
    u = torch.tanh(proximity @ model.encoder.weight + model.encoder.bias)
    dense = (
        (proximity - u @ model.decoder.weight.T).square().sum() - proximity.square().sum()
    ) / SIZE
    assert_same_objective(model, model.loss(batch), dense)

    y, distance = data.y[data.train_mask], torch.cdist(*[u[data.train_mask].detach()] * 2)
    triplets = [
        (d[y == c, None] - d[y != c] + 0.3).relu().mean() for d, c in zip(distance, y, strict=True)
    ]
    model.label_weight = 1
    drawn = torch.stack([model.loss(batch) - dense for _ in range(500)])
    assert_close(drawn.mean(), torch.stack(triplets).mean(), rtol=0.03, atol=0)


def test_the_link_loss_is_skip_grams():
    z, context = torch.randn(2, 9, 3)
    pairs, negatives = torch.randint(9, (5, 2)), torch.randint(9, (4,))
    losses = [
        -F.logsigmoid(z[u] @ context[v]) - 2 * F.logsigmoid(-context[negatives] @ z[u]).mean()
        for u, v in pairs
    ]
    assert_close(link_loss(z, context, pairs, negatives, 2), torch.stack(losses).mean())


def test_lde_adds_its_labels_to_the_links(data):
    model, batch = trained(LDE(SIZE, 4, epochs=20, lr=0.1), data)
    losses = []
    for model.label_weight in (0, 2):
        torch.manual_seed(0)
        losses.append(model.loss(batch))
    sign = 2 * F.one_hot(data.y[data.train_mask]) - 1
    assert_close(
        losses[1] - losses[0], -2 * F.logsigmoid(sign * scores(model, data)).sum(dim=1).mean()
    )


def test_lines_first_half_joins_neighbors_and_its_second_those_who_share_them():
    sides = [
        (a, b)
        for start in (0, 10)
        for a in range(start, start + 5)
        for b in range(start + 5, start + 10)
    ]
    model = LINE(20, 16, samples_per_node=2000)
    before = model.loss(next(iter(model.loader(graph(sides)))))
    first, second = (half @ half.T for half in model.fit_embed(graph(sides)).chunk(2, dim=1))
    assert first[0, 5] > first[0, 15] + 0.5 and second[0, 1] > second[0, 5] + 0.3
    assert model.loss(torch.tensor(sides)) < 0.8 * before


def test_line_draws_more_links_on_a_dense_graph_unless_it_is_told_how_many():
    def num_draws(links, **options):
        return sum(map(len, LINE(20, 4, **options).loader(graph(links))))

    path, clique = [(i, i + 1) for i in range(19)], [(i, j) for i in range(20) for j in range(i)]
    assert (num_draws(path), num_draws(clique)) == (200 * 20, 60 * 190)
    assert num_draws(clique, samples_per_node=7) == 7 * 20


def test_links_are_drawn_by_weight_and_both_ways():
    data = graph([(0, 1), (1, 2), (2, 3)], edge_weight=torch.tensor([1.0, 0, 3]))
    pairs, counts = torch.cat(list(LinkLoader(data, 8000, batch_size=3000))).unique(
        dim=0, return_counts=True
    )
    assert pairs.tolist() == [[0, 1], [1, 0], [2, 3], [3, 2]]
    assert_close(counts / 8000, torch.tensor([1, 1, 3, 3]) / 8, rtol=0.1, atol=0)


def pyg_layer(affine, data):
    conv = GCNConv(*affine.weight.shape).double()
    conv.load_state_dict({"lin.weight": affine.weight.T, "bias": affine.bias})
    return lambda x: conv(x, data.edge_index)


@pytest.mark.parametrize("cls", [GCNEmbedder, APPNPEmbedder])
def test_the_classifiers_are_pygs(cls, data):
    model, batch = trained(cls(-1, 8, dropout=0, weight_decay=0.1, epochs=3), data)
    x = F.normalize(data.x.double(), p=1)
    if cls is GCNEmbedder:
        hidden = pyg_layer(model.hidden, data)(x).relu()
        logits = pyg_layer(model.output, data)(hidden)
    else:
        hidden = (x @ model.hidden.weight + model.hidden.bias).relu()
        logits = APPNP(10, 0.1)(hidden @ model.output.weight + model.output.bias, data.edge_index)
        hidden = APPNP(10, 0.1)(hidden, data.edge_index)
    error = F.cross_entropy(logits[data.train_mask], data.y[data.train_mask])
    assert_close(model.embed(data), hidden)
    assert_close(model.loss(batch), error + 0.05 * sum(w.norm() ** 2 for w in model.parameters()))


def test_dgi_is_pygs_on_shuffled_features_and_stops_when_its_loss_does(data):
    model, batch = trained(DGIEmbedder(-1, 8, epochs=3), data)
    x, conv = F.normalize(data.x.double(), p=1), pyg_layer(model.encoder, data)
    torch.manual_seed(1)
    real, fake = (model.encoder.activation(conv(rows)) for rows in (x, x[torch.randperm(SIZE)]))
    torch.manual_seed(1)
    assert_close(model.loss(batch), model.infomax.loss(real, fake, real.mean(dim=0).sigmoid()))

    losses, model = iter([5, 3, 4, 2, 2, 4, 3, 1]), DGIEmbedder(-1, 8, patience=3)
    model.loss = lambda _: 0 * model.encoder.bias.sum() + next(losses)
    model.fit(data)
    assert list(losses) == [1]


@pytest.mark.parametrize("cls", [MMDW, TEA])
def test_several_labels_a_node_are_refused_by_name(cls, data):
    data.y = F.one_hot(data.y)
    with pytest.raises(ValueError, match=f"{cls.__name__} takes one class"):
        cls(SIZE).fit(data)


@pytest.mark.parametrize("cls", [LINE, LSHM, LDE, MMDW, TEA])
def test_another_number_of_nodes_is_refused(cls, data):
    with pytest.raises(ValueError, match=f"num_nodes={SIZE}"):
        cls(SIZE + 1).fit(data)


@pytest.mark.parametrize("cls", [GCNEmbedder, APPNPEmbedder])
def test_a_classifier_of_one_class_is_refused(cls):
    data = ZeroShotSplit([1, 2], 0.5, seed=0)(LongTailGraph(SIZE, num_classes=3)[0])
    with pytest.raises(ValueError, match="two seen classes"):
        cls(-1).fit(data)


@pytest.mark.parametrize("cls", [GCNEmbedder, APPNPEmbedder])
def test_a_classifier_learns_from_the_flat_rows_of_long_texts(cls, data):
    data.x = (torch.rand(SIZE, 3000) < 0.5).float()
    data.x[:, :600] *= torch.arange(600) % 3 == data.y.unsqueeze(1)
    model = cls(-1, 16).fit(data)
    logits = model._logits(
        model._hidden(*next(iter(model.loader(data)))[:2]).relu(), torch.eye(SIZE)
    )
    assert F.cross_entropy(logits[data.train_mask], data.y[data.train_mask]) < 0.3
