"""Refines the low-degree nodes of a graph, and compares their accuracy before and after.

python examples/refine_tail_nodes.py                   # a synthetic graph, no download
python examples/refine_tail_nodes.py --dataset Wiki
"""

import argparse
import sys

from tgx.datasets import Citeseer, Cora, Email, Flickr, LongTailGraph, Wiki
from tgx.evaluation import tail_classification
from tgx.nn import Additive, DeepWalk, MetaTailRefiner
from tgx.transforms import TailSplit
from tgx.visualization import plot_accuracy_by_degree

DATASETS = {dataset.name: dataset for dataset in (Wiki, Email, Cora, Citeseer, Flickr)}

parser = argparse.ArgumentParser(description="Tail node accuracy, before and after refinement.")
parser.add_argument("--dataset", choices=["synthetic", *DATASETS], default="synthetic")
parser.add_argument("--root", default="data", help="where real graphs are kept")
parser.add_argument("--seeds", type=int, default=3, help="the number of runs")
parser.add_argument("--plot", default="accuracy_by_degree.png", help="where to save the plot")
parser.add_argument("--paper", action="store_true", help="also run the published method")
parser.add_argument("--quick", action="store_true", help="one short run, to check the set-up")
args = parser.parse_args()

if args.dataset == "synthetic":
    data, title = LongTailGraph(transform=TailSplit(k=5))[0], "LongTailGraph (synthetic)"
else:
    try:
        data, title = DATASETS[args.dataset](args.root, transform=TailSplit(k=5))[0], args.dataset
    except OSError as error:
        sys.exit(str(error))
print(f"{title}: {data.num_nodes:,} nodes. Tail nodes have at most 5 neighbors.")
print("The base is DeepWalk, and the classifier is trained on head nodes.\n", flush=True)

epochs = 1 if args.quick else None
model = MetaTailRefiner(128, epochs=epochs)
refiners = {
    "Additive (1 hop)": Additive(128),
    "Additive (2 hops)": Additive(128, num_hops=2),
    "MetaTailRefiner (links only)": MetaTailRefiner(128, use_features=False, epochs=epochs),
    "MetaTailRefiner": model,
}
if args.paper:
    refiners["MetaTailRefiner.paper"] = MetaTailRefiner.paper(128, epochs=epochs)

base = DeepWalk(data.num_nodes, 128).fit_embed
result = tail_classification(data, base, refiners, seeds=1 if args.quick else args.seeds)
print(f"{result}\n\n{model.report}")

ax = plot_accuracy_by_degree(result)
ax.set_title(title)
ax.figure.savefig(args.plot, dpi=150)
print(f"\nSaved {args.plot}")
