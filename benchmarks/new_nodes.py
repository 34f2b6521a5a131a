"""Hides 10% of the nodes, trains on the rest, and embeds them later, beside retraining."""

import time
from collections import defaultdict

import numpy as np
import torch
import torch.nn.functional as F
from harness import header, row, start
from tail_setup import GRAPHS, deep_walk, load, with_interval
from torch import Tensor
from torch_geometric.data import Data

from tgx.evaluation.probe import Probe
from tgx.nn import MetaTailRefiner
from tgx.nn.refiners.head_frame import HeadFrame
from tgx.ops import gather_mean
from tgx.transforms import TailSplit
from tgx.utils import Adjacency

RETRAINED, MEAN, OURS = "retrained DeepWalk", "neighbor mean", "`embed_new`, links only"


def run(data: Data, seed: int) -> dict[str, float]:
    """Accuracy on the new nodes, of a classifier that was trained on the old graph's heads."""
    torch.manual_seed(seed)
    is_new = torch.randperm(data.num_nodes) < data.num_nodes // 10
    old = TailSplit(5)(data.subgraph(~is_new))
    old.z = deep_walk(old)
    y = data.y.numpy() if data.y.dim() == 1 else data.y.bool().numpy()
    is_labelled = torch.ones_like(is_new) if data.y.dim() == 1 else data.y.bool().any(dim=1)
    train = (~is_new).nonzero().flatten()[old.head_mask & is_labelled[~is_new]]
    test = is_new & is_labelled
    grown = data.clone().update({"z": torch.zeros(data.num_nodes, 128)})
    grown.z[~is_new] = old.z
    old_probe = Probe(grown.z[train].double().numpy(), y[train])

    def accuracy(rows: Tensor, probe: Probe = old_probe) -> float:
        return 100 * probe.score(rows[is_labelled[is_new]].double().numpy(), y[test])[1].mean()

    torch.manual_seed(seed)
    begin = time.perf_counter()
    z = deep_walk(data)
    scores = {"retraining (s)": time.perf_counter() - begin}
    scores[RETRAINED] = accuracy(z[is_new], Probe(z[train].double().numpy(), y[train]))

    links = Adjacency.from_data(data).among(~is_new)
    mean = gather_mean(grown.z, links.ptr, links.index)
    mean[links.degree == 0] = old.z[old.head_mask].mean(dim=0)
    scores[MEAN] = accuracy(mean[is_new])
    frame = HeadFrame.of(old.z[old.head_mask])
    mean = F.normalize(frame.standardize(mean)) * (links.degree > 0).unsqueeze(1)
    scores["... at the heads' length"] = accuracy(frame.restore(mean[is_new]))

    options = {"progress": False, "epochs": 1 if args.quick else None}
    torch.manual_seed(seed)
    model = MetaTailRefiner.paper(128, **options).fit(old)
    scores["`MetaTailRefiner.paper`"] = accuracy(model.embed_new(grown, is_new))
    torch.manual_seed(seed)
    model = MetaTailRefiner(128, use_features=False, **options).fit(old)
    begin = time.perf_counter()
    rows = model.embed_new(grown, is_new)
    scores["`embed_new` (s)"] = time.perf_counter() - begin
    scores[OURS] = accuracy(rows)
    model.blend.sharpening.coefficients.zero_()
    scores["... with no correction for many links"] = accuracy(model.embed_new(grown, is_new))
    if data.x is not None:
        model = MetaTailRefiner(128, **options).fit(old)
        scores["... with features"] = accuracy(model.embed_new(grown, is_new))
        grown.edge_index = data.edge_index[:, ~is_new[data.edge_index].any(dim=0)]
        scores["... with features, and no links"] = accuracy(model.embed_new(grown, is_new))
    return scores


args = start(__doc__, graphs=list(GRAPHS), seeds=10)
results: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
graphs = load(args.graphs, args.root, args.quick)
for graph, data in graphs.items():
    runs = [run(data, seed) for seed in range(2 if args.quick else args.seeds)]
    for name in runs[0]:
        results[name][graph] = np.array([scores[name] for scores in runs])

header("new nodes", *graphs)
baseline = results.pop(RETRAINED)
slow, fast = results.pop("retraining (s)"), results.pop("`embed_new` (s)")
row(RETRAINED, *(with_interval(baseline[graph], sign="") for graph in graphs))
for name, runs in results.items():
    row(name, *(with_interval(runs[g] - baseline[g]) if g in runs else "" for g in graphs))
leads = (results[OURS][graph] - results[MEAN][graph] for graph in graphs)
row("lead of links only over the mean", *map(with_interval, leads))
row("its time, as a share of retraining", *(f"{np.median(fast[g] / slow[g]):.1%}" for g in graphs))
