"""Meta-training at the paper's sizes, beside two usual ways to write second-order MAML.

All three draw their episodes from the same loader, and take an Adam step for each batch. On CUDA,
tgx's whole step is also replayed as a CUDA graph, which its fixed shapes allow.
"""

from collections.abc import Callable
from functools import partial
from itertools import chain, islice, repeat

import torch
import torch.nn.functional as F
from harness import header, race, row, start
from torch import Tensor
from torch_geometric.data import Data

from tgx.datasets import LongTailGraph, Wiki
from tgx.loader import Episode
from tgx.nn import DeepWalk, MetaTailRefiner
from tgx.transforms import TailSplit

Loss = Callable[[MetaTailRefiner, Episode], Tensor]


def error(weights: list[Tensor], x: Tensor, y: Tensor) -> Tensor:
    return (F.linear(F.linear(x, *weights[:2]).relu(), *weights[2:]) - y).square().sum(dim=-1)


def descend(model: MetaTailRefiner, gradient: Callable) -> list[Tensor]:
    weights = list(model.mlp.parameters())
    for _ in range(model.mlp.num_steps):
        pairs = zip(weights, gradient(weights), strict=True)
        weights = [weight.add(grad, alpha=-model.inner_lr) for weight, grad in pairs]
    return weights


def loop_loss(model: MetaTailRefiner, episode: Episode) -> Tensor:
    def task(query: Tensor, target: Tensor, x: Tensor, y: Tensor, mask: Tensor) -> Tensor:
        x, y = x[mask], y[mask]
        weights = descend(
            model, lambda w: torch.autograd.grad(error(w, x, y).sum(), w, create_graph=True)
        )
        return error(weights, query, target)

    return torch.stack(list(map(task, *episode[:5], strict=True))).mean()


def vmap_loss(model: MetaTailRefiner, episode: Episode) -> Tensor:
    def task(query: Tensor, target: Tensor, x: Tensor, y: Tensor, mask: Tensor) -> Tensor:
        weights = descend(model, torch.func.grad(lambda w: (error(w, x, y) * mask).sum()))
        return error(weights, query, target)

    return torch.func.vmap(task)(*episode[:5]).mean()


def trainer(data: Data, loss: Loss, batch_size: int, num_tasks: int) -> Callable[[], None]:
    model = MetaTailRefiner.paper(128).to(args.device)
    optimizer = torch.optim.Adam(model.parameters(), lr=model.lr, fused=True)
    batches = chain.from_iterable(repeat(model.loader(data, batch_size=batch_size, drop_last=True)))
    episode = next(batches)
    torch.testing.assert_close(loss(model, episode), model.loss(episode), rtol=1e-3, atol=0)

    def train() -> None:
        for episode in islice(batches, num_tasks // batch_size):
            optimizer.zero_grad()
            loss(model, episode).backward()
            optimizer.step()

    return train


def graphed_trainer(data: Data, batch_size: int, num_tasks: int) -> Callable[[], None]:
    model = MetaTailRefiner.paper(128).to(args.device)
    optimizer = torch.optim.Adam(model.parameters(), lr=model.lr, fused=True, capturable=True)
    sample = model.loader(data).task_sampler

    def step() -> None:
        optimizer.zero_grad()
        n_id = sample.heads[torch.randint(len(sample.heads), (batch_size,), device=args.device)]
        model.loss(sample(n_id)).backward()
        optimizer.step()

    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):  # A capture needs a warm-up on a side stream.
        for _ in range(3):
            step()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        step()

    # The graph holds only addresses, so the step's tensors must be kept alive.
    def train(keep: object = step) -> None:
        for _ in range(num_tasks // batch_size):
            graph.replay()

    return train


args = start(__doc__, devices=True)
graphs = {"LongTailGraph(3,000)": LongTailGraph}
if not args.quick:
    graphs = {"LongTailGraph(100,000)": partial(LongTailGraph, 100_000, avg_degree=20)}
    if args.device.type == "cpu":  # So that a GPU machine needs no download.
        graphs["Wiki"] = partial(Wiki, args.root)
peer_sizes = [16] if args.quick else [1, 4, 8, 16, 32, 64]
entries = [("tgx", MetaTailRefiner.loss, 64, 64 if args.quick else 1280)]
for name, loss in [("loop", loop_loss), ("vmap", vmap_loss)]:
    entries += [(name, loss, size, 16 if args.quick else 64) for size in peer_sizes]

header("tasks a second", "tgx (batch 64)", "per-task loop", "`torch.func.vmap`", "speed-up")
for graph, load in graphs.items():
    data = load(transform=TailSplit(5))[0]
    data.z = DeepWalk(data.num_nodes, epochs=1, progress=False).fit_embed(data)
    data = data.to(args.device)
    rivals = {f"{name} {size}": trainer(data, loss, size, n) for name, loss, size, n in entries}
    if args.device.type == "cuda":
        rivals["replayed"] = graphed_trainer(data, 64, 6400)
    times = race(rivals, rounds=1 if args.quick else 5)
    rates = {(name, size): n / times[f"{name} {size}"] for name, _, size, n in entries}
    best = [max((rates[name, size], size) for size in peer_sizes) for name in ("loop", "vmap")]
    ours = rates["tgx", 64]
    peers = (f"{rate:,.0f} (batch {size})" for rate, size in best)
    row(graph, f"{ours:,.0f}", *peers, f"{ours / max(best)[0]:.1f}x")
    if "replayed" in times:
        ours = 6400 / times["replayed"]
        row("... as a CUDA graph", f"{ours:,.0f}", "", "", f"{ours / max(best)[0]:.1f}x")
