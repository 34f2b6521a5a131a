"""Each step of the main job on a small and a large graph, beside plain PyG where it has one."""

import torch
from harness import header, race, row, start
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.nn import SimpleConv
from torch_geometric.utils import cumsum, degree, index_sort, remove_self_loops, to_undirected

from tgx.datasets import LongTailGraph
from tgx.nn import Additive, DeepWalk, MetaTailRefiner
from tgx.transforms import LinkDropout, TailSplit


def pyg_links(data: Data) -> Tensor:
    return to_undirected(remove_self_loops(data.edge_index)[0], num_nodes=data.num_nodes)


def pyg_link_dropout(data: Data) -> Data:
    shuffled = torch.randperm(data.num_edges)
    target, order = index_sort(data.edge_index[1, shuffled], data.num_nodes, stable=True)
    rank = torch.arange(len(target)) - cumsum(degree(target, data.num_nodes, torch.long))[target]
    return data.edge_subgraph(shuffled[order[rank < 5]])


def pyg_additive(data: Data) -> Tensor:
    edge_index = pyg_links(data)
    mean = SimpleConv("mean")(data.z, edge_index[:, data.tail_mask[edge_index[1]]])
    return torch.where(data.tail_mask.unsqueeze(1), mean, data.z)


def report(num_nodes: int) -> None:
    data = LongTailGraph(num_nodes, num_features=0, transform=TailSplit(5))[0]
    walk, refiner = DeepWalk(num_nodes, progress=False), MetaTailRefiner(128, progress=False)
    data.z = walk.fit_embed(data)
    steps = {
        "TailSplit": [lambda: TailSplit(5)(data), lambda: degree(pyg_links(data)[0]) <= 5],
        "LinkDropout": [lambda: LinkDropout(5)(data), lambda: pyg_link_dropout(data)],
        "Additive": [lambda: Additive(progress=False).embed(data), lambda: pyg_additive(data)],
        "MetaTailRefiner.fit": [lambda: refiner.fit(data)],
        "MetaTailRefiner.embed": [lambda: refiner.embed(data)],
    }
    for step, works in steps.items():
        ours, *peer = race(dict(zip(["tgx", "PyG"], works, strict=False)), rounds=5).values()
        versus = f"{1000 * peer[0]:,.1f} ({peer[0] / ours:.1f}x)" if peer else "none"
        row(f"{num_nodes:,}", f"`{step}`", f"{1000 * ours:,.1f}", versus)


args = start(__doc__)
header("nodes", "step", "tgx (ms)", "plain PyG")
for size in [200] if args.quick else [3_000, 200_000]:
    report(size)
