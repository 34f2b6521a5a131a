"""gather_mean beside PyG's scatter mean, embedding_bag and a sparse product built in advance."""

import warnings
from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from harness import header, race, row, start
from torch import Tensor
from torch_geometric.utils import scatter

from tgx.datasets import LongTailGraph
from tgx.ops import gather_mean
from tgx.utils import Adjacency


def rivals_on(adj: Adjacency) -> dict[str, Callable[[Tensor], Tensor]]:
    group, size = torch.repeat_interleave(adj.degree), adj.num_nodes
    with warnings.catch_warnings(action="ignore"):  # torch calls its CSR tensors a beta.
        matrix = torch.sparse_csr_tensor(adj.ptr, adj.index, 1 / adj.degree[group], (size, size))
    return {
        "tgx": lambda x: gather_mean(x, adj.ptr, adj.index),
        "scatter": lambda x: scatter(x.index_select(0, adj.index), group, 0, size, "mean"),
        "bag": lambda x: F.embedding_bag(adj.index, x, adj.ptr[:-1], mode="mean"),
        "sparse": lambda x: torch.sparse.mm(matrix, x),
    }


def run(mean: Callable[[Tensor], Tensor], x: Tensor) -> None:
    out = mean(x)
    if x.requires_grad:
        torch.autograd.grad(out, x, x.detach())


args = start(__doc__, devices=True)
# Each entry: the number of nodes, the mean degree, the width, and whether to go backward too.
cases = [(2_400, 10, 128, False)]
if args.device.type == "cuda" and not args.quick:
    cases += [(80_513, 60, width, both) for width in (32, 128, 512) for both in (False, True)]
    cases += [(500_000, 8.2, 128, True)]
elif not args.quick:
    cases += [(80_513, 60, width, False) for width in (32, 128, 256)]
    cases += [(80_513, 60, 128, True), (500_000, 8.2, 128, False)]

names = "PyG `scatter`", "`embedding_bag`", "`torch.sparse.mm`"
header("nodes", "edges", "width", "pass", "tgx (ms)", *names)
for num_nodes, degree, width, backward in cases:
    data = LongTailGraph(num_nodes, avg_degree=degree, num_features=0)[0]
    adj = Adjacency.from_data(data.to(args.device))
    x, rivals = torch.randn(num_nodes, width, device=args.device), rivals_on(adj)
    for mean in rivals.values():
        torch.testing.assert_close(mean(x), rivals["tgx"](x))
    x.requires_grad_(backward)
    times = race(
        {name: partial(run, mean, x) for name, mean in rivals.items()},
        rounds=25 if x.is_cuda else 5,
    )
    ours = times.pop("tgx")
    peers = (f"{1000 * time:,.2f} ({time / ours:.1f}x)" for time in times.values())
    passes = "both" if backward else "forward"
    row(f"{num_nodes:,}", f"{len(adj.index):,}", width, passes, f"{1000 * ours:,.2f}", *peers)
