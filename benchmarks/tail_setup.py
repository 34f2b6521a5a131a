"""The graphs and controls that the tail benchmarks share. Run alone, this file does nothing."""

import gzip
import json
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from scipy.stats import ttest_1samp
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.datasets import Actor

from tgx.datasets import PPI, BlogCatalog, Citeseer, Cora, Email, Flickr, LongTailGraph, Wiki
from tgx.nn import Additive, DeepWalk
from tgx.nn.refiners.head_frame import HeadFrame
from tgx.transforms import TailSplit


def dblp(root: str) -> list[Data]:
    """The DBLP graph of Zhang et al. (ProNE, IJCAI 2019), from two files placed by hand."""
    folder = Path(root, "DBLP", "raw")
    edge_index = torch.from_numpy(np.loadtxt(folder / "dblp.ungraph", np.int64)).t()
    lines = (folder / "dblp.cmty").read_text().splitlines()
    data = with_communities(edge_index, [list(map(int, line.split())) for line in lines])
    return [data.update({"y": data.y.argmax(dim=1)})]  # Each node is in one.


def com_dblp(root: str) -> list[Data]:
    """SNAP's com-DBLP (Yang and Leskovec, 2012), labelled by its 50 largest communities."""
    folder = Path(root, "com_dblp", "raw")
    edge_index = torch.from_numpy(np.loadtxt(folder / "dblp.csv.gz", np.int64)).t()
    communities = json.loads(gzip.decompress((folder / "dblp.json.gz").read_bytes()))["communities"]
    data = with_communities(edge_index, sorted(communities, key=len)[-50:])
    return [data.subgraph(edge_index.unique())]  # Its ids have gaps.


def with_communities(edge_index: Tensor, communities: list[list[int]]) -> Data:
    y = torch.zeros(int(edge_index.max()) + 1, len(communities))
    for label, members in enumerate(communities):
        y[members, label] = 1
    return Data(edge_index=edge_index, y=y, num_nodes=len(y))


GRAPHS = {
    **{dataset.name: dataset for dataset in (Wiki, Email, Cora, Citeseer, PPI, BlogCatalog)},
    "Actor": lambda root: Actor(f"{root}/Actor"),
    "DBLP": dblp,
    "com_dblp": com_dblp,
    "LongTailGraph": lambda root: LongTailGraph(),
}

# Too large to run unasked.
OTHERS = {"Flickr": Flickr}


def load(names: list[str], root: str, quick: bool) -> dict[str, Data]:
    if quick:
        return {"LongTailGraph(300)": TailSplit(5)(LongTailGraph(300)[0])}
    return {name: TailSplit(5)((GRAPHS | OTHERS)[name](root)[0]) for name in names}


def deep_walk(data: Data) -> Tensor:
    return DeepWalk(data.num_nodes, progress=False).fit_embed(data)


def mean_at_head_length(data: Data) -> Tensor:
    """The neighbor mean, at the heads' mean distance from their center."""
    z, frame = Additive(progress=False).embed(data), HeadFrame.of(data.z[data.head_mask])
    is_replaced = (z != data.z).any(dim=1, keepdim=True)
    return frame.restore(F.normalize(frame.standardize(z))).where(is_replaced, z)


def with_interval(runs: np.ndarray, sign: str = "+") -> str:
    """The mean, and half the width of its 95% confidence interval."""
    high = ttest_1samp(runs, 0).confidence_interval().high if np.ptp(runs) > 1e-9 else runs.mean()
    return f"{runs.mean():{sign}.1f} ± {high - runs.mean():.1f}"
