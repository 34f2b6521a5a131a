"""The papers' formulas with dense float64 matrices, sharing no code with tgx."""

import torch
from hypothesis import strategies as st

from tests.graphs import messy_graphs


@st.composite
def labelled_graphs(draw, multi_label=False):
    """Messy, and perhaps weighted, with signed features of which some rows are empty."""
    data = draw(messy_graphs())
    size = data.num_nodes
    torch.manual_seed(draw(st.integers(0, 1000)))
    if draw(st.booleans()):
        data.edge_weight = torch.rand(data.num_edges).double() + 0.1
    is_set = torch.rand(size, 7) < draw(st.sampled_from([0.1, 0.8]))
    data.x = (torch.randn(size, 7) * is_set).double()
    data.x[0, 0] = 10
    data.y = (torch.rand(size, 3) < 0.5).float() if multi_label else torch.randint(3, (size,))
    data.y[0] = 1
    data.train_mask = torch.rand(size) < 0.8
    data.train_mask[0] = True
    return data


def adjacency(data):
    a = torch.zeros(data.num_nodes, data.num_nodes).double()
    weights = [1.0] * data.num_edges if data.edge_weight is None else data.edge_weight.tolist()
    for (u, v), weight in zip(data.edge_index.t().tolist(), weights, strict=True):
        if u != v:
            a[u, v] = a[v, u] = max(a[u, v].item(), weight)
    return a


def scale_rows(x, p):
    return (x / x.norm(p=p, dim=1, keepdim=True)).nan_to_num(0)


def proximity(data):
    step = scale_rows(adjacency(data), 1)
    return (step + step @ step) / 2


def gcn(data):
    a = adjacency(data)
    looped = a / a[a > 0].mean() + torch.eye(data.num_nodes)
    scale = looped.sum(dim=1).rsqrt().diag()
    return scale @ looped @ scale


def laplacian(b):
    b = (b + b.T) / 2
    return b.sum(dim=1).diag() - b


def assert_same_loss(loss, expected, model):
    torch.testing.assert_close(loss, expected)
    weights = list(model.parameters())
    torch.testing.assert_close(*(torch.autograd.grad(value, weights) for value in (loss, expected)))
