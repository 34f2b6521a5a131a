"""Embeds nodes that arrive after training, and classifies them with a model that predates them."""

import argparse

import torch
from sklearn.linear_model import LogisticRegression

from tgx.datasets import LongTailGraph
from tgx.nn import DeepWalk, MetaTailRefiner
from tgx.transforms import TailSplit

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one short run, to check the set-up")
args = parser.parse_args()

torch.manual_seed(0)
today = LongTailGraph(3000)[0]
is_new = torch.arange(3000) >= 2700

yesterday = TailSplit(k=5)(today.subgraph(~is_new))
yesterday.z = DeepWalk(yesterday.num_nodes, 128).fit_embed(yesterday)
model = MetaTailRefiner(128, epochs=1 if args.quick else None).fit(yesterday)
heads = yesterday.head_mask
classifier = LogisticRegression(max_iter=1000).fit(yesterday.z[heads], yesterday.y[heads])

today.z = yesterday.z
rows = model.embed_new(today, is_new)
print(model.report)
accuracy = classifier.score(rows, today.y[is_new])
print(f"Accuracy on the new nodes of a synthetic graph: {accuracy:.1%}")
