"""Whole jobs at their default settings: growth, threads, the command, and cold starts."""

import os
import re
import statistics
import subprocess
import sys
import time
from functools import partial
from itertools import chain, islice, product, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

from cells import kept
from harness import header, race, row
from torch_geometric.data import Data

from sweeping import peers
from sweeping.jobs import Work
from sweeping.meter import Cost, Limits, gigabytes
from sweeping.runner import Runner
from tgx import nn

_TASK_FLOPS = 45e6  # The large products of a task at the paper's sizes, forward and backward.
_TIMED_TASKS = 3840

DEFAULTS: dict[str, Work] = {
    "`DeepWalk`": lambda data, size: nn.DeepWalk(size).fit_embed(data),
    "`MetaTailRefiner`": lambda data: nn.MetaTailRefiner(128).fit_embed(data),
    "... links only": lambda data: nn.MetaTailRefiner(128, use_features=False).fit_embed(data),
    "`RECT`": lambda data: nn.RECT(-1).fit_embed(data),
    "`RSDNE`": lambda data, size: nn.RSDNE(size).fit_embed(data),
    "`DiffusionEmbedder`": lambda data: nn.DiffusionEmbedder(-1).fit_embed(data),
}
_OTHERS: dict[str, Work] = {"fastnode2vec": partial(peers.node2vec, walks_per_node=10)}


def _find(name: str) -> Work:
    return (DEFAULTS | _OTHERS)[name]


def _default(runner: Runner, name: str, graph: str, threads: int = 0) -> Cost:
    return runner.cost(partial(_find, name), f"default {name}", graph, threads)


def growth(runner: Runner) -> None:
    header("defaults", "100k", "1M", "time", "memory")
    for name in DEFAULTS:
        small, large = (_default(runner, name, graph) for graph in ("100k", "1M"))
        ratios = large.seconds / small.seconds, large.gigabytes / max(small.gigabytes, 1e-6)
        row(name, small, large, *(f"{ratio:.1f}x" for ratio in ratios))


def refinement(runner: Runner) -> None:
    header("defaults", "`DeepWalk`", "refiner, links only", "refiner, with features")
    for graph in ("com_dblp", "Flickr-sized"):
        walk, both, links = (_default(runner, name, graph).seconds for name in list(DEFAULTS)[:3])
        row(graph, f"{walk:.1f} s", *(f"{own:.1f} s ({own / walk:.0%})" for own in (links, both)))


def threads(runner: Runner) -> None:
    header("defaults", "graph", "one thread (s)", "two threads (s)", "speed-up")
    for name, graphs in [
        ("`DeepWalk`", ["DBLP", "Flickr-sized"]),
        ("`MetaTailRefiner`", ["DBLP", "com_dblp", "Flickr-sized", "1M"]),
    ]:
        for graph in graphs[: 1 if runner.args.quick else None]:
            one, two = (_default(runner, name, graph, count).seconds for count in (1, 2))
            row(name, graph, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x")


def file_to_file(runner: Runner) -> None:
    """With the default three epochs the peer takes three times as long, and tgx less than that."""
    header("graph", "walks a node", "`tgx refine`", "fastnode2vec's training alone", "speed-up")
    for graph in ["tiny"] if runner.args.quick else ["com_dblp", "Flickr-sized"]:
        own, peer = _refine(runner, graph, 1), _default(runner, "fastnode2vec", graph).seconds
        row(graph, 10, own, f"{peer:.0f} s", f"{peer / own.seconds:.1f}x")
    if not runner.args.quick:
        row("1M", "30, the default", _refine(runner, "1M", 3), "", "")


def _refine(runner: Runner, graph: str, epochs: int) -> Cost:
    key = "refine", graph, epochs, runner.args.threads
    return Cost(*kept(runner.args.results, key, partial(_run_refine, runner, graph, epochs)))


def _run_refine(runner: Runner, graph: str, epochs: int) -> Cost:
    inputs = runner.inputs(graph)
    words = [str(inputs.edge_file), "-o", str(inputs.out), "--base-set", f"epochs={epochs}"]
    # A child inherits the peak of its parent's memory, so it reads its own, which starts afresh.
    code = (
        f"import tgx.cli; assert tgx.cli.main(['refine', *{words}, '--quiet']) == 0;"
        f"print(open('/proc/self/status').read())"
    )
    begin = time.perf_counter()
    status = _python(code, OMP_NUM_THREADS=str(runner.args.threads))
    return Cost(time.perf_counter() - begin, gigabytes("VmHWM", status))


def meta_training(runner: Runner) -> None:
    header("`MetaTailRefiner.paper`", "batch", "tasks a second", "the products allow", "share")
    cases = (
        product(["tiny"], [8])
        if runner.args.quick
        else product(["DBLP", "Flickr-sized"], [64, 128])
    )
    for graph, size in cases:
        num_steps = 1 if runner.args.quick else _TIMED_TASKS // size
        rate = _tasks_a_second(runner.inputs(graph).data, size, num_steps)
        limit = Limits.measure().flops / _TASK_FLOPS
        row(graph, size, f"{rate:,.0f}", f"{limit:,.0f}", f"{rate / limit:.0%}")


def _tasks_a_second(data: Data, batch_size: int, num_steps: int) -> float:
    """Sampling and Adam are included."""
    model = nn.MetaTailRefiner.paper(128, batch_size=batch_size)
    batches = chain.from_iterable(repeat(model.loader(data, drop_last=True)))
    step = model._make_step(num_steps)
    train = {"tgx": lambda: [step(*pair) for pair in enumerate(islice(batches, num_steps))]}
    return num_steps * batch_size / race(train, rounds=3)["tgx"]


def cold_starts(runner: Runner) -> None:
    rounds = 1 if runner.args.quick else 5
    clock = "import time, torch_geometric; begin = time.perf_counter(); import tgx.nn;"
    clock += "print(time.perf_counter() - begin)"
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    example = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)[0]
    script = Path(__file__).parents[2] / "examples" / "refine_tail_nodes.py"
    programs = {
        "`import torch_geometric`": "import torch_geometric",
        "the README's Python example": example,
        f"`examples/{script.name}`": script.read_text(),
    }

    def uncompiled(code: str) -> None:
        with TemporaryDirectory() as empty:
            _python(code, NUMBA_CACHE_DIR=empty)

    works = {name: partial(_python, code) for name, code in programs.items()}
    for name, code in list(programs.items())[1:]:
        works[f"{name}, compiling"] = partial(uncompiled, code)
    header("a new process", "seconds", "PyG's imports")
    times = race(dict(islice(works.items(), 1)) if runner.args.quick else works, min(rounds, 3))
    for name, own in times.items():
        row(name, f"{own:.1f}", f"{own / times['`import torch_geometric`']:.1f}")
    added = statistics.median(float(_python(clock)) for _ in range(rounds))
    row("`import tgx.nn`, after PyG", f"{added:.2f}", "")


def _python(code: str, **variables: str) -> str:
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-W", "ignore", "-c", code]
        return subprocess.check_output(command, cwd=folder, env=os.environ | variables, text=True)
