"""Embeds a graph with the labels of some classes withheld, and scores and draws the result.

python examples/embed_unseen_classes.py                       # a synthetic graph, no download
python examples/embed_unseen_classes.py --dataset Citeseer
"""

import argparse
import sys

from torch_geometric.datasets import Planetoid

from tgx.datasets import PPI, BlogCatalog, Citeseer, Cora, LongTailGraph, Wiki
from tgx.evaluation import zero_shot_classification
from tgx.nn import RECT, RSDNE, DiffusionEmbedder, ExtendRECT
from tgx.transforms import ZeroShotSplit
from tgx.visualization import plot_embedding

DATASETS = {
    "synthetic": lambda root: LongTailGraph(),
    **{dataset.name: dataset for dataset in (Citeseer, Cora, Wiki, PPI, BlogCatalog)},
    "Pubmed": lambda root: Planetoid(root, "PubMed"),
}

parser = argparse.ArgumentParser(description="Zero-shot embeddings, beside their controls.")
parser.add_argument("--dataset", choices=DATASETS, default="synthetic")
parser.add_argument("--root", default="data", help="where real graphs are kept")
parser.add_argument("--unseen", type=int, default=2, help="the number of classes to withhold")
parser.add_argument("--train-ratio", type=float, default=0.1, help="the share of labelled nodes")
parser.add_argument("--seeds", type=int, default=3, help="the number of runs")
parser.add_argument("--plot", default="unseen_classes.png", help="where to save the picture")
parser.add_argument("--quick", action="store_true", help="one short run, to check the set-up")
args = parser.parse_args()

try:
    data = DATASETS[args.dataset](args.root)[0]
    split = ZeroShotSplit(args.unseen, args.train_ratio, seed=0)(data)
except (OSError, ValueError) as error:
    sys.exit(str(error))
print(f"{args.dataset}: {data.num_nodes:,} nodes, {100 * args.train_ratio:g}% of them to train on.")

options = {"epochs": 5} if args.quick else {}
methods = {"RECT": RECT(-1, **options), "ExtendRECT": ExtendRECT(-1, **options)}
if data.y.dim() == 1:  # RSDNE takes one label a node.
    methods["RSDNE"] = RSDNE(data.num_nodes, **options)
methods["DiffusionEmbedder"] = DiffusionEmbedder(-1)

seeds = 1 if args.quick else args.seeds
result = zero_shot_classification(
    data, methods, unseen=args.unseen, train_ratio=args.train_ratio, seeds=seeds
)
print(result, flush=True)

z = DiffusionEmbedder(-1).fit_embed(split)
ax = plot_embedding(z, split, max_nodes=200 if args.quick else 3000)
ax.set_title(f"DiffusionEmbedder on {args.dataset} (t-SNE)")
ax.figure.savefig(args.plot, dpi=150)
print(f"\nSaved {args.plot}")
