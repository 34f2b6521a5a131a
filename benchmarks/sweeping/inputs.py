"""The sweep's graphs, in each form that a job may ask for. Files are made once, and kept."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import fastnode2vec
import networkx as nx
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array
from tail_setup import com_dblp, dblp
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.utils import to_scipy_sparse_matrix, to_undirected

from tgx.datasets import LongTailGraph
from tgx.io import write_embeddings
from tgx.nn import DeepWalk, MetaTailRefiner
from tgx.transforms import TailSplit, ZeroShotSplit

NUM_FEATURES = 32


def long_tail(num_nodes: int, avg_degree: float, root: str = "") -> list[Data]:
    return [LongTailGraph(num_nodes, avg_degree=avg_degree, num_features=0, seed=1)[0]]


def with_hub(root: str) -> list[Data]:
    (data,) = long_tail(500_001, 4)
    spokes = F.pad(torch.arange(1, data.num_nodes).unsqueeze(0), (0, 0, 1, 0))
    return [data.update({"edge_index": torch.cat([data.edge_index, spokes], dim=1)})]


# The mean degrees allow for repeated links, which are merged.
GRAPHS: dict[str, Callable[[str], list[Data]]] = {
    "DBLP": dblp,
    "com_dblp": com_dblp,
    "Flickr-sized": partial(long_tail, 80_513, 192),
    "hub": with_hub,
    "1M": partial(long_tail, 1_000_000, 20.8),
    "100k": partial(long_tail, 100_000, 21.3),
    "tiny": partial(long_tail, 300, 8),
}


class Inputs:
    """A job names these attributes as its parameters. They are ready before its clock starts."""

    def __init__(self, graph: str, root: str, folder: Path) -> None:
        self.graph, self.root, self.folder = graph, root, folder / graph
        self.folder.mkdir(parents=True, exist_ok=True)
        self.out = self.folder / "out.emb"

    @cached_property
    def data(self) -> Data:
        """With both splits, one class a node, a rough base embedding, and features that echo it."""
        return Data(**torch.load(self._file("data.pt", self._save_graph)))

    def _save_graph(self, path: Path) -> None:
        torch.manual_seed(0)
        (data,) = GRAPHS[self.graph](self.root)
        data.edge_index = to_undirected(data.edge_index, num_nodes=data.num_nodes)
        if data.y.dim() == 2:
            data.y = data.y.argmax(dim=1).where(data.y.any(dim=1), -1)
        z = DeepWalk(data.num_nodes, walks_per_node=1, epochs=1).fit_embed(data)
        data.z = F.normalize(z - z.mean(dim=0))
        x = data.z[:, :NUM_FEATURES]
        data.x = (x - x.mean(dim=0)) / x.std(dim=0) + torch.randn(x.shape)
        torch.save(ZeroShotSplit()(TailSplit()(data)).to_dict(), path)

    @cached_property
    def size(self) -> int:
        return self.data.num_nodes

    @cached_property
    def bare(self) -> Data:
        return Data(edge_index=self.data.edge_index, num_nodes=self.size)

    @cached_property
    def z(self) -> Tensor:
        return self.data.z

    @cached_property
    def model(self) -> DeepWalk:
        return DeepWalk(self.size)

    @cached_property
    def refiner(self) -> MetaTailRefiner:
        return MetaTailRefiner(128).fit(self.data)

    @cached_property
    def names(self) -> list[str]:
        return list(map(str, range(self.size)))

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Each link once, in no order."""
        pairs = self.data.edge_index.t()
        pairs = np.random.default_rng(0).permutation(pairs[pairs[:, 0] < pairs[:, 1]].numpy())
        return pd.DataFrame(pairs, columns=["source", "target"])

    @cached_property
    def matrix(self) -> csr_array:
        return csr_array(to_scipy_sparse_matrix(self.data.edge_index, num_nodes=self.size))

    @cached_property
    def network(self) -> nx.Graph:
        return nx.from_pandas_edgelist(self.frame)

    @cached_property
    def walker(self) -> Any:
        """fastnode2vec's own form of the graph, with its walks compiled."""
        pairs = zip(self.frame.source.tolist(), self.frame.target.tolist(), strict=True)
        graph = fastnode2vec.Graph(pairs, directed=False, weighted=False, verbose=False)
        graph.generate_random_walk(40, 1.0, 1.0, 0)
        return graph

    @cached_property
    def edge_file(self) -> Path:
        return self._file("edges.csv", lambda path: self.frame.to_csv(path, index=False))

    @cached_property
    def label_file(self) -> Path:
        return self._table("labels.csv", pd.DataFrame({"label": self.data.y.clamp(min=0).numpy()}))

    @cached_property
    def feature_file(self) -> Path:
        return self._table("features.csv", pd.DataFrame(self.data.x.numpy()).add_prefix("f"))

    @cached_property
    def base_file(self) -> Path:
        return self._file("base.emb", lambda path: write_embeddings(path, self.z, self.names))

    def _table(self, name: str, frame: pd.DataFrame) -> Path:
        return self._file(name, partial(frame.to_csv, index_label="id"))

    def _file(self, name: str, write: Callable[[Path], object]) -> Path:
        if not (path := self.folder / name).exists():
            write(partial_file := path.with_stem("partial " + path.stem))
            partial_file.rename(path)
        return path
