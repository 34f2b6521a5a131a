"""The zero-shot methods with dense matrices and a full SVD, as their authors compute them.

These are the peers of zero_shot_speed.py, written from the papers' formulas. RECT uses float32
torch and RSDNE float64 NumPy, as the authors' programs do. Run alone, this file does nothing.
"""

import numpy as np
import torch
import torch.nn.functional as F
import torch_geometric.transforms as T
from scipy.spatial.distance import cdist
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.nn import RECT_L, GCNConv
from torch_geometric.utils import remove_self_loops, scatter, to_dense_adj

WIDTH = 200


def proximity(data: Data) -> Tensor:
    links = to_dense_adj(remove_self_loops(data.edge_index)[0], max_num_nodes=data.num_nodes)[0]
    step = F.normalize(links, p=1)
    return (step + step @ step) / 2


def rect(data: Data, epochs_n: int, epochs_l: int) -> Tensor:
    m, train = proximity(data), data.train_mask
    left, values, _ = np.linalg.svd(data.x.numpy())
    z = torch.from_numpy(left[:, :WIDTH] * values[:WIDTH])
    target = scatter(z[train], data.y[train], reduce="mean")[data.y[train]]

    def train_half(x: Tensor, epochs: int, readout: torch.nn.Module | None) -> Tensor:
        conv, prelu = GCNConv(x.size(1), WIDTH, cached=True), torch.nn.PReLU()
        optimizer = torch.optim.Adam(torch.nn.ModuleList([conv, prelu, readout]).parameters())
        for _ in range(epochs):
            u = prelu(conv(x, data.edge_index))
            pair = (u @ u.T, m) if readout is None else (readout(u)[train], target)
            optimizer.zero_grad()
            (F.mse_loss(*pair, reduction="sum") / len(u)).backward()
            optimizer.step()
        return F.normalize(prelu(conv(x, data.edge_index)).detach())

    structure = train_half(F.normalize(data.x, p=1), epochs_n, None)
    return torch.cat([structure, train_half(z, epochs_l, torch.nn.Linear(WIDTH, WIDTH))], dim=1)


def rsdne(data: Data, epochs: int, k: int = 5, decay: float = 0.1) -> np.ndarray:
    m, train, y = proximity(data).double().numpy(), data.train_mask.numpy(), data.y.numpy()
    w = np.where(np.outer(train, train) & (y[:, None] != y), 0, m)
    classes = [np.flatnonzero(train & (y == label)) for label in np.unique(y[train])]

    def evaluate(u: np.ndarray, h: np.ndarray) -> tuple[float, np.ndarray]:
        both = w.copy()
        for nodes in classes:
            nearest = cdist(u[nodes], u[nodes]).argsort(axis=1)[:, 1 : k + 1]
            both[nodes[:, None], nodes[nearest]] += 1
        both = (both + both.T) / 2
        smoothing = (np.diag(both.sum(axis=1)) - both) @ u
        size = np.vdot(u, u) + np.vdot(h, h)
        return np.linalg.norm(m - u @ h) ** 2 + decay * size + np.vdot(u, smoothing), smoothing

    rng, lr = np.random.default_rng(0), 0.1
    u, h = rng.random((len(m), WIDTH)) / WIDTH, rng.random((WIDTH, len(m))) / WIDTH
    objective, smoothing = evaluate(u, h)
    for _ in range(epochs):
        new_u = u - 2 * lr * (u @ (h @ h.T) - m @ h.T + smoothing + decay * u)
        new_h = h - 2 * lr * (new_u.T @ new_u @ h - new_u.T @ m + decay * h)
        new_objective, new_smoothing = evaluate(new_u, new_h)
        if new_objective > objective:
            lr /= 2
        else:
            u, h, objective, smoothing, lr = new_u, new_h, new_objective, new_smoothing, 1.05 * lr
    return u


def pyg_rect(data: Data, epochs: int) -> Tensor:
    """PyG's own pieces for RECT, with the settings of its example. This is RECT-L alone."""
    steps = T.Compose([T.NormalizeFeatures(), T.SVDFeatureReduction(WIDTH), T.GDC()])
    data = steps(data.clone())
    model = RECT_L(WIDTH, WIDTH, normalize=False)
    target = model.get_semantic_labels(data.x, data.y, data.train_mask)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001, weight_decay=5e-4)
    for _ in range(epochs):
        optimizer.zero_grad()
        prediction = model(data.x, data.edge_index, data.edge_attr)[data.train_mask]
        F.mse_loss(prediction, target, reduction="sum").backward()
        optimizer.step()
    return model.embed(data.x, data.edge_index, data.edge_attr)
