"""Tail accuracy and link prediction of each refiner, as paired gains over one DeepWalk base."""

import numpy as np
import torch
from harness import header, row, start
from tail_setup import GRAPHS, deep_walk, load, mean_at_head_length, with_interval
from torch import Tensor
from torch_geometric.data import Data

from tgx.evaluation import TailResult, tail_classification, tail_link_prediction
from tgx.evaluation.running import Method
from tgx.nn import Additive, DiffusionEmbedder, MetaTailRefiner

LINKS, FEATURES, MEAN = "`MetaTailRefiner`, links only", "... with features", "neighbor mean"
# The means over graphs that the README quotes.
SUMMARIES = [
    (LINKS, "base", ["Wiki", "Email", "Cora", "Citeseer"]),
    (LINKS, MEAN, ["Wiki", "Email", "Cora", "Citeseer"]),
    (FEATURES, "base", ["Wiki", "Cora", "Citeseer"]),
]


def joined(**settings: float) -> Method:
    """The base beside 128 feature channels of the same mean length. Head rows change too."""

    def method(data: Data) -> Tensor:
        features = DiffusionEmbedder(-1, 128, **settings).fit_embed(data)
        return torch.cat([data.z, features * data.z.norm(dim=1).mean()], dim=1)

    return method


def refiners(data: Data) -> dict[str, Method]:
    options = {"progress": False, "epochs": 1 if args.quick else None}
    default = MetaTailRefiner(128, **options).fit_embed
    methods = {
        MEAN: Additive(progress=False).fit_embed,
        "... at the heads' length": mean_at_head_length,
        "`MetaTailRefiner.paper`": MetaTailRefiner.paper(128, **options).fit_embed,
        LINKS: MetaTailRefiner(128, use_features=False, **options).fit_embed,
        "... with noise as features": lambda data: default(
            data.update({"x": torch.randn(data.num_nodes, 64)})
        ),
    }
    if data.x is not None:
        methods["... with shuffled features"] = lambda data: default(
            data.update({"x": data.x[torch.randperm(data.num_nodes)]})
        )
        methods[FEATURES] = default
        methods["`z` joined with SVD features"] = joined(teleport=1, power=1)
        methods["`z` joined with `DiffusionEmbedder`"] = joined(teleport=0.15, power=2)
    return methods


def report(title: str, results: dict[str, TailResult]) -> None:
    runs = results.values()
    header(title, *results)
    row("tested nodes", *(f"{run.counts.sum():,}" for run in runs))
    row("base", *(with_interval(run.scores["base"][run.metrics[0]], sign="") for run in runs))
    for name in list(dict.fromkeys(name for run in runs for name in run.scores))[1:]:
        row(name, *(with_interval(run.gain(name)) if name in run.scores else "" for run in runs))
    for name, over, names in SUMMARIES:
        if results.keys() >= set(names):
            gains = np.mean([results[graph].gain(name, over) for graph in names], axis=0)
            print(f"\n{name} over {over}, mean of {', '.join(names)}: {with_interval(gains)}")


args = start(__doc__, graphs=list(GRAPHS), seeds=10)
graphs, seeds = load(args.graphs, args.root, args.quick), 2 if args.quick else args.seeds
for title, protocol in {"accuracy": tail_classification, "MRR": tail_link_prediction}.items():
    results = {
        name: protocol(data, deep_walk, refiners(data), seeds=seeds)
        for name, data in graphs.items()
    }
    report(title, results)
