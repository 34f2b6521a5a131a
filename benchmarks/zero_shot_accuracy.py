"""Micro-F1 of the zero-shot methods, beside their controls and the published figures.

zero_shot_published.csv holds the figures of Wang et al.: DASFAA 2021 below 10%, else TKDE 2020.
"""

import csv
from pathlib import Path

import numpy as np
import torch
from harness import header, row, start
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.datasets import Actor, Planetoid

from tgx.datasets import PPI, BlogCatalog, Citeseer, Cora, LongTailGraph, Wiki
from tgx.evaluation import SVMProbe, zero_shot_classification
from tgx.evaluation.running import Method
from tgx.nn import RECT, RECTL, RSDNE, DiffusionEmbedder, ExtendRECT

Scores = dict[str, np.ndarray]
FEW, MANY = (1, 3, 5), (10, 30, 50)
# How to load each graph, its number of unseen classes, and its label rates in percent.
GRAPHS = {
    "Citeseer": (Citeseer, 2, FEW + MANY),
    "Cora": (Cora, 2, FEW + MANY),
    "Wiki": (Wiki, 5, MANY),
    "Actor": (lambda root: Actor(f"{root}/Actor"), 2, MANY),
    "PPI": (PPI, 5, MANY),
    "BlogCatalog": (BlogCatalog, 5, MANY),
    "LongTailGraph": (lambda root: LongTailGraph(), 2, (1, 10)),
    "Pubmed": (lambda root: Planetoid(root, "PubMed"), 1, FEW),
}
SECOND_PROBE, SECOND = SVMProbe(C=10, unit_rows=False), ", second probe"
SHUFFLED = {"RSDNE", "RECT-L", "RECT", "SL-SUL*", "DiffusionEmbedder"}


def once(model: torch.nn.Module) -> Method:
    """Fits a model once for each seed and set of labels, however many rows are scored from it."""
    known: dict[tuple[int, bytes], Tensor] = {}

    def method(data: Data) -> Tensor:
        key = torch.initial_seed(), data.y.numpy().tobytes()
        if key not in known:
            known[key] = model.fit_embed(data)
        return known[key]

    return method


def half(joined: Method, index: int) -> Method:
    """The halves of RECT and ExtendRECT are trained apart, so each is a method of its own."""
    return lambda data: joined(data).chunk(2, dim=1)[index]


def make_methods(data: Data, is_few: bool, width: int) -> dict[str, Method]:
    options = {"progress": False} | ({"epochs": 2} if args.quick else {})
    rect, methods = once(RECT(-1, width, **options)), {}
    if data.y.dim() == 1:
        methods["MFDW"] = once(RSDNE(data.num_nodes, width, alpha=0, **options))
        methods["RSDNE"] = once(RSDNE(data.num_nodes, width, search="exact", **options))
        if not is_few:
            methods["RSDNE*"] = once(RSDNE(data.num_nodes, width, search="sampled", **options))
    methods |= {"RECT-N": half(rect, 0), "RECT-L": half(rect, 1), "RECT": rect}
    if is_few:
        num_classes = len(data.y.unique())
        told = once(ExtendRECT(-1, width, variant="SL-SUL", num_clusters=num_classes, **options))
        untold = once(ExtendRECT(-1, width, **options))
        methods["RECT-L, two layers"] = RECTL(-1, width, num_layers=2, **options).fit_embed
        methods |= {"SL": half(untold, 0), "SUL": half(told, 1), "SUL*": half(untold, 1)}
        methods |= {"SL-SUL": told, "SL-SUL*": untold}
    methods["DiffusionEmbedder"] = DiffusionEmbedder(-1, width).fit_embed
    fixed = DiffusionEmbedder(-1, width, teleport=0.15, power=2)  # Its settings without labels.
    methods["DiffusionEmbedder, no labels"] = fixed.fit_embed
    return methods


def measure(data: Data, unseen: int, percent: int) -> Scores:
    methods = make_methods(data, percent in FEW, 8 if args.quick else 200)
    # Few labels make the runs differ more, so they get more seeds.
    seeds = 2 if args.quick else 10 if percent in FEW else 5
    protocol = {"unseen": unseen, "train_ratio": percent / 100, "seeds": seeds, "progress": False}
    shuffled = SHUFFLED & set(methods)
    scores = zero_shot_classification(data, methods, shuffled=shuffled, **protocol).scores
    if "RSDNE" in methods:
        names = [name for name in ("MFDW", "RSDNE", "RSDNE*") if name in methods]
        factors = {name + SECOND: methods[name] for name in names}
        protocol |= {"probe": SECOND_PROBE, "controls": False, "shuffled": ["RSDNE" + SECOND]}
        scores |= zero_shot_classification(data, factors, **protocol).scores
    return {name: metrics["micro_f1"] for name, metrics in scores.items()}


def print_table(title: str, columns: dict[str, Scores], published: list[dict[str, str]]) -> None:
    def cell(name: str, ours: Scores, theirs: dict[str, str]) -> str:
        text = f"{ours[name].mean():.1f} ± {ours[name].std(ddof=1):.1f}" if name in ours else ""
        figure = theirs.get(name.removesuffix(SECOND))
        return f"{text} ({float(figure):.1f})" if figure else text

    header(title, *columns)
    for name in dict.fromkeys(name for scores in columns.values() for name in scores):
        row(name, *(cell(name, *pair) for pair in zip(columns.values(), published, strict=True)))


args = start(__doc__, graphs=[name for name in GRAPHS if name != "Pubmed"])
with Path(__file__).with_name("zero_shot_published.csv").open() as file:
    published = {(line["graph"], int(line["percent"])): line for line in csv.DictReader(file)}

balanced = {}
for graph in ["LongTailGraph"] if args.quick else args.graphs:
    load, unseen, percents = GRAPHS[graph]
    data = LongTailGraph(400, num_classes=4)[0] if args.quick else load(args.root)[0]
    columns = {f"{percent}%": measure(data, unseen, percent) for percent in percents}
    print_table(graph, columns, [published.get((graph, percent), {}) for percent in percents])
    balanced[graph] = measure(data, 0, 10)
print_table("balanced, 10%", balanced, [{}] * len(balanced))
