"""Trains the refiner in a plain PyTorch loop, and watches the loss on held-out head nodes."""

import argparse

import torch

from tgx.datasets import LongTailGraph
from tgx.nn import DeepWalk, MetaTailRefiner
from tgx.transforms import TailSplit

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one short run, to check the set-up")
args = parser.parse_args()

torch.manual_seed(0)
data = LongTailGraph(transform=TailSplit(k=5))[0]
data.z = DeepWalk(data.num_nodes, 128).fit_embed(data)
held_out = data.head_mask & (torch.rand(data.num_nodes) < 0.2)

model = MetaTailRefiner(128)
loader = model.loader(data, input_nodes=data.head_mask & ~held_out, batch_size=64, shuffle=True)
(validation,) = model.loader(data, input_nodes=held_out, batch_size=data.num_nodes)
optimizer = torch.optim.Adam(model.parameters(), lr=0.001)

for epoch in range(2 if args.quick else 15):
    for episode in loader:
        optimizer.zero_grad()
        model.loss(episode).backward()
        optimizer.step()
    with torch.no_grad():
        print(f"epoch {epoch + 1:2}: held-out loss {model.loss(validation):.4f}")

z = model.embed(data)
print(f"Replaced {(z != data.z).any(dim=1).sum():,} of {len(z):,} rows of a synthetic graph.")
