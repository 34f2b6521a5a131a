"""Tail node accuracy of each refiner, as a paired gain over the same DeepWalk base."""

from functools import partial

from harness import header, row, start

from tgx.datasets import Citeseer, Email, LongTailGraph, Wiki
from tgx.evaluation import tail_classification
from tgx.nn import Additive, DeepWalk, MetaTailRefiner
from tgx.transforms import TailSplit

args = start(__doc__)
options = {"progress": False, "epochs": 1 if args.quick else None}
models = {
    "`Additive`": Additive(progress=False),
    "`Additive(num_hops=2)`": Additive(num_hops=2, progress=False),
    "`MetaTailRefiner`": MetaTailRefiner(128, **options),
    "... with `inner_steps=0`": MetaTailRefiner(128, inner_steps=0, **options),
    "... and untrained, `epochs=0`": MetaTailRefiner(128, inner_steps=0, epochs=0, progress=False),
    "`MetaTailRefiner.paper`": MetaTailRefiner.paper(128, **options),
    '... with `inner_loss="mean"`': MetaTailRefiner.paper(128, inner_loss="mean", **options),
}
graphs = {"LongTailGraph(300)": partial(LongTailGraph, 300)}
if not args.quick:
    graphs = {dataset.name: partial(dataset, args.root) for dataset in (Wiki, Email, Citeseer)}
    graphs["LongTailGraph"] = LongTailGraph

results = []
for graph, load in graphs.items():
    data = load(transform=TailSplit(5))[0]
    # Email has few tail nodes, so it takes more seeds to tell methods apart.
    seeds = 2 if args.quick else 30 if graph == "Email" else 10
    base = DeepWalk(data.num_nodes, progress=False)
    results.append(tail_classification(data, base, models, seeds=seeds))

header("", *graphs)
row("seeds", *(len(result.gain("base")) for result in results))
row("tail nodes", *(f"{result.counts.sum():,}" for result in results))
bases = (result.scores["base"]["accuracy"] for result in results)
row("base accuracy", *(f"{runs.mean():.1f} ± {runs.std(ddof=1):.1f}" for runs in bases))
for name in models:
    gains = (result.gain(name) for result in results)
    row(name, *(f"{runs.mean():+.1f} ± {runs.std(ddof=1):.1f}" for runs in gains))
