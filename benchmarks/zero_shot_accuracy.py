"""Micro-F1 of the zero-shot methods, beside their controls and the published figures.

zero_shot_published.csv holds the figures of Wang et al.: DASFAA 2021 below 10%, else TKDE 2020.
"""

import csv
from functools import partial
from pathlib import Path

import numpy as np
import torch
from cells import kept
from harness import header, row, start
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.datasets import Actor, Planetoid

from tgx.datasets import PPI, BlogCatalog, Citeseer, Cora, LongTailGraph, Wiki
from tgx.evaluation import SVMProbe, zero_shot_classification
from tgx.evaluation.running import Method
from tgx.nn import (
    LDE,
    LINE,
    LSHM,
    MMDW,
    RECT,
    RECTL,
    RSDNE,
    TADW,
    TEA,
    APPNPEmbedder,
    DeepWalk,
    DGIEmbedder,
    DiffusionEmbedder,
    ExtendRECT,
    GCNEmbedder,
)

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


def once(model: torch.nn.Module, reads_labels: bool = True) -> Method:
    """Fits a model once for each seed and set of labels, however many rows are scored from it."""
    known: dict[tuple[int, bytes], Tensor] = {}

    def method(data: Data) -> Tensor:
        key = torch.initial_seed(), data.y.numpy().tobytes() if reads_labels else b""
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


def make_unlabelled(data: Data, width: int) -> dict[str, Method]:
    """The baselines that read no labels, and so serve every label rate from one fit."""
    options = {"progress": False} | ({"epochs": 1} if args.quick else {})
    models = {
        "DeepWalk": DeepWalk(data.num_nodes, width, **options),
        "LINE": LINE(data.num_nodes, width, progress=False),
        "TADW": TADW(-1, width, **options),
        "DGI": DGIEmbedder(-1, width, **options),
    }
    return {name: once(model, reads_labels=False) for name, model in models.items()}


def make_baselines(
    data: Data, is_few: bool, width: int, unlabelled: dict[str, Method]
) -> dict[str, Method]:
    """Those of the slides' table for this label rate."""
    options = {"progress": False} | ({"epochs": 2} if args.quick else {})
    methods = {
        name: method for name, method in unlabelled.items() if (name == "DeepWalk") == is_few
    }
    classes = [LSHM, TEA] if is_few else [LSHM, LDE, MMDW] if data.y.dim() == 1 else [LSHM]
    methods |= {cls.__name__: cls(data.num_nodes, width, **options) for cls in classes}
    return methods | {
        "GCN": GCNEmbedder(-1, width, **options),
        "APPNP": APPNPEmbedder(-1, width, **options),
    }


def score(
    data: Data, name: str, method: Method | None, unseen: int, percent: int
) -> dict[str, list[float]]:
    """The rows of one method, or with none, those of the controls."""
    # Few labels make the runs differ more, so they get more seeds.
    seeds = 2 if args.quick else 10 if percent in FEW else 5
    result = zero_shot_classification(
        data,
        {name: method} if method else {},
        unseen=unseen,
        train_ratio=percent / 100,
        seeds=seeds,
        probe=SECOND_PROBE if name.endswith(SECOND) else SVMProbe(),
        controls=method is None,
        shuffled=name.removesuffix(SECOND) in SHUFFLED,
        progress=False,
    )
    return {name: metrics["micro_f1"].tolist() for name, metrics in result.scores.items()}


def measure(
    graph: str, data: Data, unlabelled: dict[str, Method], unseen: int, percent: int
) -> Scores:
    methods = {"controls": None} | make_baselines(data, percent in FEW, WIDTH, unlabelled)
    methods |= make_methods(data, percent in FEW, WIDTH)
    methods |= {
        name + SECOND: methods[name] for name in ("MFDW", "RSDNE", "RSDNE*") if name in methods
    }
    scores = {}
    for name, method in methods.items():
        if args.methods is None or name in args.methods:
            compute = partial(score, data, name, method, unseen, percent)
            scores |= kept(args.results, (graph, unseen, percent, name), compute)
    return {name: np.array(runs) for name, runs in scores.items()}


def print_table(title: str, columns: dict[str, Scores], published: list[dict[str, str]]) -> None:
    def cell(name: str, ours: Scores, theirs: dict[str, str]) -> str:
        text = f"{ours[name].mean():.1f} ± {ours[name].std(ddof=1):.1f}" if name in ours else ""
        figure = theirs.get(name.removesuffix(SECOND))
        return f"{text} ({float(figure):.1f})" if figure else text

    header(title, *columns)
    for name in dict.fromkeys(name for scores in columns.values() for name in scores):
        row(name, *(cell(name, *pair) for pair in zip(columns.values(), published, strict=True)))


args = start(
    __doc__, graphs=[name for name in GRAPHS if name != "Pubmed"], resumes=True, methods=True
)
WIDTH = 8 if args.quick else 200
with Path(__file__).with_name("zero_shot_published.csv").open() as file:
    published = {(line["graph"], int(line["percent"])): line for line in csv.DictReader(file)}

balanced = {}
for graph in ["LongTailGraph"] if args.quick else args.graphs:
    load, unseen, percents = GRAPHS[graph]
    data = LongTailGraph(400, num_classes=4)[0] if args.quick else load(args.root)[0]
    column = partial(measure, graph, data, make_unlabelled(data, WIDTH))
    columns = {f"{percent}%": column(unseen, percent) for percent in percents}
    print_table(graph, columns, [published.get((graph, percent), {}) for percent in percents])
    balanced[graph] = column(0, 10)
print_table("balanced, 10%", balanced, [{}] * len(balanced))
