import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from tests.nn.zero_shot import dense
from tgx.datasets import LongTailGraph
from tgx.nn import RECT, RECTL, RECTN
from tgx.transforms import ZeroShotSplit


def prepared(model, data):
    (batch,) = model.double().loader(data)
    for weight in model.parameters():  # Biases start at zero, which would hide their place.
        weight.data.normal_()
    return batch


def encode(encoder, data, z):
    return F.prelu(dense.gcn(data) @ z @ encoder.weight + encoder.bias, encoder.activation.weight)


def rect_n(model, data):
    u, m = encode(model.encoder, data, dense.scale_rows(data.x, 1)), dense.proximity(data)
    return u, ((m - u @ u.T).square().sum() - m.square().sum()) / len(u)


def rect_l(model, data):
    z = data.x @ model.svd.axes
    members = F.one_hot(data.y, 3) if data.y.dim() == 1 else data.y
    members = members.double() * data.train_mask.unsqueeze(1)
    target = dense.scale_rows(members, 1) @ dense.scale_rows(members.T, 1) @ z
    u = encode(model.encoder, data, z)
    hidden = u if model.num_layers == 1 else dense.gcn(data) @ u
    error = hidden @ model.readout.weight + model.readout.bias - target
    return u, error[members.bool().any(dim=1)].square().sum() / len(u)


@given(dense.labelled_graphs())
def test_rect_n_equals_its_dense_formula(data):
    model = RECTN(7, 4)
    batch = prepared(model, data)
    u, loss = rect_n(model, data)
    dense.assert_same_loss(model.loss(batch), loss, model)
    torch.testing.assert_close(model.embed(data), u)


@given(st.booleans().flatmap(dense.labelled_graphs), st.sampled_from([1, 2]))
def test_rect_l_equals_its_dense_formula(data, num_layers):
    model = RECTL(7, 4, svd_channels=3, num_layers=num_layers)
    batch = prepared(model, data)
    u, loss = rect_l(model, data)
    dense.assert_same_loss(model.loss(batch), loss, model)
    torch.testing.assert_close(model.embed(data), u)
    values = torch.linalg.svdvals(data.x)[:3]
    length = values.norm() / data.num_nodes**0.5
    values *= length.clamp(2.5, 8) / length
    torch.testing.assert_close((data.x @ model.svd.axes).norm(dim=0)[: len(values)], values)


def test_float32_at_full_width_keeps_to_the_formula():
    """Products of this size take another route than the small ones above."""
    data = LongTailGraph(400, num_features=150)[0]
    model = RECTN(150)
    (batch,) = model.loader(data)
    model.loss(batch).backward()
    found = model.encoder.weight.grad.double()
    _, loss = rect_n(model.double(), data.update({"x": data.x.double()}))
    (expected,) = torch.autograd.grad(loss, model.encoder.weight)
    assert (found - expected).norm() < 1e-4 * expected.norm()


@pytest.mark.parametrize(("epochs", "steps"), [(None, (50, 100)), (3, (3, 3))])
def test_fit_is_adam_on_each_dense_half(epochs, steps):
    data = LongTailGraph(40, num_classes=3, num_features=7, transform=ZeroShotSplit(1, 0.5))[0]
    data.x = data.x.double()
    model, twin = RECT(7, 4, epochs=epochs).double(), RECT(7, 4, epochs=0).double()
    torch.manual_seed(1)
    z = model.fit_embed(data)
    torch.manual_seed(1)
    twin.fit(data)

    halves = []
    for half, formula, count in zip(twin.parts, (rect_n, rect_l), steps, strict=True):
        optimizer = torch.optim.Adam(half.parameters(), lr=0.001)
        for _ in range(count):
            optimizer.zero_grad()
            formula(half, data)[1].backward()
            optimizer.step()
        halves.append(dense.scale_rows(formula(half, data)[0], 2))
    torch.testing.assert_close(z, torch.cat(halves, dim=1))
