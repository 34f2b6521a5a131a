"""gather_mean on the CPU, beside PyG's scatter mean and a sparse product built in advance."""

import warnings
from collections.abc import Callable
from functools import partial

import torch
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
        "sparse": lambda x: torch.sparse.mm(matrix, x),
    }


def run(mean: Callable[[Tensor], Tensor], x: Tensor) -> None:
    out = mean(x)
    if x.requires_grad:
        torch.autograd.grad(out, x, x.detach())


args = start(__doc__)
# Each entry: the number of nodes, the mean degree, the width, and whether to go backward too.
cases = [(2_400, 10, 128, False)]
if not args.quick:
    cases += [(80_513, 60, width, False) for width in (32, 128, 256)]
    cases += [(80_513, 60, 128, True), (500_000, 8.2, 128, False)]

header("nodes", "edges", "width", "pass", "tgx (ms)", "PyG `scatter`", "`torch.sparse.mm`")
for num_nodes, degree, width, backward in cases:
    adj = Adjacency.from_data(LongTailGraph(num_nodes, avg_degree=degree, num_features=0)[0])
    x, rivals = torch.randn(num_nodes, width), rivals_on(adj)
    for mean in rivals.values():
        torch.testing.assert_close(mean(x), rivals["tgx"](x))
    x.requires_grad_(backward)
    times = race({name: partial(run, mean, x) for name, mean in rivals.items()}, rounds=7)
    ours = times.pop("tgx")
    peers = (f"{1000 * time:,.1f} ({time / ours:.1f}x)" for time in times.values())
    passes = "both" if backward else "forward"
    row(f"{num_nodes:,}", f"{len(adj.index):,}", width, passes, f"{1000 * ours:,.1f}", *peers)
