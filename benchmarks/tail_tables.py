"""Tables 2 to 5 of the meta-tail2vec paper: every refiner on every base, beside its figures.

tail_published.csv holds the accuracy and the MRR of Liu et al. (CIKM 2020), whose protocol differs.
"""

import csv
from functools import partial
from pathlib import Path

import numpy as np
from cells import kept
from harness import header, row, start
from tail_setup import load
from torch_geometric.data import Data

from tgx import nn
from tgx.evaluation import tail_classification, tail_link_prediction

BASES = {
    "DeepWalk": nn.DeepWalk,
    "SAGE": nn.SAGEEmbedder,
    "SDNE": nn.SDNE,
    "ARGA": nn.ARGAEmbedder,
    "DDGCN": nn.DDGCN,
}
TASKS = {"accuracy": tail_classification, "MRR": tail_link_prediction}


def refiners(base: nn.Embedder) -> dict[str, nn.Embedder]:
    width = base.out_channels
    methods = {
        "Additive": nn.Additive(progress=False),
        "Nonce2vec": nn.Nonce2Vec(base),
        "Dropout": nn.DropoutRefiner(width, **OPTIONS),
        "meta-tail2vec": nn.MetaTailRefiner.paper(width, **OPTIONS),
        "`MetaTailRefiner`": nn.MetaTailRefiner(width, use_features=False, **OPTIONS),
    }
    if isinstance(base, nn.DeepWalk | nn.SAGEEmbedder):  # The paper's longer tables.
        methods |= {
            "biased walk": nn.BiasedWalk(base),
            "Additive-2": nn.Additive(num_hops=2, progress=False),
            "a la carte": nn.ALaCarte(width, **OPTIONS),
            "a la carte-2": nn.ALaCarte(width, num_hops=2, **OPTIONS),
        }
    return methods


def run(task: str, model: str, data: Data, seed: int) -> dict[str, float]:
    """One base embedding, and every refiner's score from it."""
    base = BASES[model](data.num_nodes, 8 if args.quick else 128, **OPTIONS)
    result = TASKS[task](data, base, refiners(base), seeds=[seed], progress=False)
    return {name: scores[result.metrics[0]][0] for name, scores in result.scores.items()}


def cell(runs: list[dict[str, float]], name: str, figure: str | None) -> str:
    scores = np.array([scores[name] for scores in runs])
    spread = f" ± {scores.std(ddof=1):.1f}" if len(scores) > 1 else ""
    return f"{scores.mean():.1f}{spread}" + (f" ({float(figure):.1f})" if figure else "")


args = start(__doc__, graphs=["Wiki", "Email"], seeds=10, resumes=True)
OPTIONS = {"progress": False} | ({"epochs": 1} if args.quick else {})
graphs, seeds = load(args.graphs, args.root, args.quick), range(1 if args.quick else args.seeds)
with Path(__file__).with_name("tail_published.csv").open() as file:
    published = {
        (line["task"], line["model"], line["graph"]): line for line in csv.DictReader(file)
    }

for task in TASKS:
    for model in BASES:
        columns = {
            graph: [
                kept(
                    args.results, (task, model, graph, seed), partial(run, task, model, data, seed)
                )
                for seed in seeds
            ]
            for graph, data in graphs.items()
        }
        header(f"{task} on {model}", *columns)
        for name in next(iter(columns.values()))[0]:
            figures = (published.get((task, model, graph), {}).get(name) for graph in columns)
            row(name, *map(cell, columns.values(), [name] * len(columns), figures))
