import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.nn.zero_shot import dense
from tgx.datasets import LongTailGraph
from tgx.evaluation import zero_shot_classification
from tgx.nn import RSDNE
from tgx.nn.zero_shot.label_penalty import NearestClassmates
from tgx.nn.zero_shot.rsdne_objective import Context
from tgx.transforms import ZeroShotSplit
from tgx.utils.labels import Labels


def smoothing(data, u, k):
    """Lap(S) + Lap(W)."""
    w, s = dense.proximity(data), torch.zeros(len(u), len(u)).double()
    train = data.train_mask.nonzero().flatten().tolist()
    for i in train:
        w[i, [j for j in train if data.y[j] != data.y[i]]] = 0
        classmates = [j for j in train if data.y[j] == data.y[i] and j != i]
        s[i, sorted(classmates, key=lambda j: (u[i] - u[j]).norm())[:k]] = 1
    return dense.laplacian(s) + dense.laplacian(w)


def objective(data, u, h, model):
    m, size = dense.proximity(data), u.square().sum() + h.square().sum()
    roughness = (u.T @ smoothing(data, u, model.k) @ u).trace()
    fit = (m - u @ h).square().sum() - m.square().sum()
    return fit + model.weight_decay * size + model.alpha * roughness


@given(dense.labelled_graphs(), st.sampled_from([0, 0.7]))
def test_the_loss_equals_the_dense_objective(data, alpha):
    model = RSDNE(data.num_nodes, 3, alpha=alpha, k=2).double()
    (batch,) = model.loader(data)
    expected = objective(data, model.embedding, model.context.T, model)
    dense.assert_same_loss(model.loss(batch), expected, model)


@given(dense.labelled_graphs(), st.sampled_from([0, 0.7]), st.sampled_from([0.1, 3.0]))
def test_fit_follows_the_dense_updates_and_undoes_bad_steps(data, alpha, lr):
    model = RSDNE(data.num_nodes, 3, alpha=alpha, k=2, solver="gradient", epochs=8, lr=lr).double()
    torch.manual_seed(1)
    model.reset_parameters()
    u, h, m = model.embedding.data.clone(), model.context.data.T.clone(), dense.proximity(data)
    for _ in range(8):
        pull = alpha * smoothing(data, u, 2) @ u
        new_u = u - 2 * lr * (u @ h @ h.T - m @ h.T + pull + 0.1 * u)
        new_h = h - 2 * lr * (new_u.T @ new_u @ h - new_u.T @ m + 0.1 * h)
        if objective(data, new_u, new_h, model) > objective(data, u, h, model):
            lr /= 2
        else:
            u, h, lr = new_u, new_h, 1.05 * lr
    torch.manual_seed(1)
    torch.testing.assert_close(model.fit_embed(data), u)
    torch.testing.assert_close(model.context.T, h)


@given(dense.labelled_graphs(), st.sampled_from([0, 0.7]))
def test_a_preconditioned_step_solves_each_rows_own_system(data, alpha):
    model = RSDNE(data.num_nodes, 3, alpha=alpha, k=2).double()
    (batch,) = model.loader(data)
    u, h, m = model.embedding.data, model.context.data.T, dense.proximity(data)
    half_gradient = u @ h @ h.T - m @ h.T + alpha * smoothing(data, u, 2) @ u + 0.1 * u
    own = 0.1 + alpha * ((m + m.T).sum(dim=1) / 2 + 2 * data.train_mask)
    eye = torch.eye(3).double()
    expected = u - 0.9 * torch.linalg.solve(h @ h.T + own.view(-1, 1, 1) * eye, half_gradient)

    rows, context = batch.preconditioned_step(batch.rows(u), Context(h.T, h @ h.T), 0.9)
    torch.testing.assert_close(rows.u, expected)
    torch.testing.assert_close((rows.u.T @ rows.u + 0.1 * eye) @ context.h.T, rows.u.T @ m)


def test_a_hub_that_links_to_every_node_does_not_stall_training():
    data = LongTailGraph(2000, homophily=0.95, num_classes=4)[0]
    spokes = torch.stack([torch.zeros(2000).long(), torch.arange(2000)])
    data.edge_index = torch.cat([data.edge_index, spokes], dim=1)
    methods = {"RSDNE": RSDNE(2000, 16)}
    result = zero_shot_classification(data, methods, unseen=1, seeds=1, controls=False)
    assert result.scores["RSDNE"]["micro_f1"] > 85


def test_a_fit_that_takes_no_step_raises():
    with pytest.raises(FloatingPointError, match="No step lowered"):
        RSDNE(50, 4, alpha=0, lr=1e30, epochs=5).fit(LongTailGraph(50)[0])


@pytest.mark.parametrize("solver", ["preconditioned", "gradient"])
def test_training_ends_once_it_has_settled(solver):
    data, losses = LongTailGraph(200, transform=ZeroShotSplit(2, 0.3))[0], []
    for options in ({}, {"epochs": 10**9}, {"tol": 0, "epochs": 600}, {"epochs": 2}):
        torch.manual_seed(0)
        model = RSDNE(200, 8, solver=solver, **options).fit(data)
        losses.append(model.loss(*model.loader(data)).item())
    default, unbounded, long, short = losses
    assert default == unbounded == pytest.approx(long, rel=0.02)
    assert short != pytest.approx(long, rel=0.1)


@pytest.mark.parametrize(("max_exact", "is_sampled"), [(0, True), (1500, False)])
def test_classmates_are_the_nearest_among_candidates_drawn_once(max_exact, is_sampled):
    label, u = (torch.arange(1510) < 10).long(), torch.randn(1510, 40).double() + 1000
    search = NearestClassmates(Labels.from_pairs(torch.arange(1510), label), 2, max_exact)
    allowed = (label.unsqueeze(1) == label).fill_diagonal_(False)
    nodes, candidates = search.classes[0]
    assert (candidates is not None) == is_sampled
    if is_sampled:
        allowed[10:] &= torch.zeros(1500, 1510).bool().scatter_(1, nodes[candidates], True)
        assert (allowed[10:].sum(dim=1) == 40).all()
    expected = torch.cdist(u, u).masked_fill(~allowed, torch.inf).topk(2, largest=False).indices
    row, col = search.find(u)
    assert set(zip(row.tolist(), col.tolist(), strict=True)) == {
        (i, j) for i, nearest in enumerate(expected.tolist()) for j in nearest
    }


def test_only_large_classes_are_sampled_by_default():
    data = LongTailGraph(4000, num_classes=2)[0]
    data.y, data.train_mask = (torch.arange(4000) > 2000).long(), torch.ones(4000).bool()
    for search, expected in {"auto": [1, 0], "exact": [0, 0], "sampled": [1, 1]}.items():
        (batch,) = RSDNE(4000, 2, search=search).loader(data)
        assert [drawn is not None for _, drawn in batch.penalty.classmates.classes] == expected


def test_several_labels_a_node_are_refused_by_name_but_mfdw_reads_none():
    data = LongTailGraph(50)[0].update({"y": torch.ones(50, 3), "train_mask": torch.ones(50) > 0})
    with pytest.raises(ValueError, match=r"RSDNE takes one class.*multi-label"):
        RSDNE(50, 4).fit(data)
    del data.y, data.train_mask
    assert RSDNE(50, 4, alpha=0).fit_embed(data).norm() > 0.1


def test_a_graph_of_another_size_is_refused():
    with pytest.raises(ValueError, match=r"built for 40 nodes.*has 50"):
        RSDNE(40, alpha=0).fit(LongTailGraph(50)[0])
