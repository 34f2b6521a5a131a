"""tgx's jobs, done with other libraries."""

from pathlib import Path
from typing import Any

import fastnode2vec
import pandas as pd
import torch
from gensim.models import KeyedVectors
from scipy.sparse import coo_array
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.utils import cumsum, degree, index_sort, to_torch_csr_tensor


def degrees(data: Data) -> Any:
    row, col = data.edge_index[:, data.edge_index[0] != data.edge_index[1]].numpy()
    links = coo_array((row >= 0, (row, col)), shape=(data.num_nodes,) * 2).tocsr()
    starts = (links + links.T).indptr
    return starts[1:] - starts[:-1]


def link_dropout(data: Data) -> Data:
    shuffled = torch.randperm(data.num_edges)
    target, order = index_sort(data.edge_index[1, shuffled], data.num_nodes, stable=True)
    rank = torch.arange(len(target)) - cumsum(degree(target, data.num_nodes, torch.long))[target]
    return data.edge_subgraph(shuffled[order[rank < 5]])


def adj_t(data: Data) -> Tensor:
    return to_torch_csr_tensor(data.edge_index, size=data.num_nodes, is_coalesced=True)


def additive(data: Data) -> Tensor:
    """It trusts the edges to be sorted and listed both ways, which tgx checks."""
    edges = data.edge_index[:, data.tail_mask[data.edge_index[0]]]
    mean = torch.sparse.mm(adj_t(Data(edge_index=edges, num_nodes=data.num_nodes)), data.z, "mean")
    return mean.where(data.tail_mask.unsqueeze(1), data.z)


def walks(walker: Any, p: float = 1.0, q: float = 1.0) -> list[list[int]]:
    return [walker.generate_random_walk(40, p, q, i) for i in range(len(walker.node_names))]


def node2vec(walker: Any, walks_per_node: int = 1) -> None:
    model = fastnode2vec.Node2Vec(walker, 128, 40, 5, workers=torch.get_num_threads())
    model.train(walks_per_node, verbose=False)


def numbered(frame: pd.DataFrame) -> Any:
    return pd.factorize(frame.to_numpy().ravel())


def node_table(path: Path, size: int) -> Any:
    return pd.read_csv(path, index_col="id").reindex(range(size)).to_numpy()


def write_word2vec(out: Path, z: Tensor, names: list[str]) -> None:
    vectors = KeyedVectors(z.size(1))
    vectors.add_vectors(names, z.numpy())
    vectors.save_word2vec_format(out)


def head_classifier(data: Data) -> float:
    train, test = (mask & (data.y >= 0) for mask in (data.head_mask, data.tail_mask))
    model = LogisticRegression(max_iter=2000).fit(data.z[train].numpy(), data.y[train].numpy())
    return model.score(data.z[test].numpy(), data.y[test].numpy())


def svm(data: Data) -> float:
    x, y = normalize(data.x.numpy()), data.y.numpy()
    train, test = data.probe_mask.numpy(), data.test_mask.numpy()
    return LinearSVC(dual=False).fit(x[train], y[train]).score(x[test], y[test])
