"""What the benchmarks share: options, side-by-side timing and Markdown tables."""

import argparse
import platform
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
import torch_geometric


def start(
    description: str | None,
    graphs: Sequence[str] = (),
    seeds: int = 0,
    resumes: bool = False,
    methods: bool = False,
    parts: Sequence[str] = (),
    draws: bool = False,
    devices: bool = False,
) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--root", default="data", help="where real graphs are kept")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check that it runs")
    if graphs:
        parser.add_argument("--graphs", nargs="+", default=graphs, help="the graphs to run on")
    if seeds:
        parser.add_argument("--seeds", type=int, default=seeds, help="the number of runs on each")
    if resumes:
        parser.add_argument("--results", type=Path, default="results", help="keeps finished cells")
    if methods:
        parser.add_argument("--methods", nargs="+", help="the rows to measure (default: all)")
    if parts:
        parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="what to run")
    if draws:
        parser.add_argument("--figures", type=Path, default="figures", help="where pictures go")
    if devices:
        parser.add_argument("--device", type=torch.device, default="cpu", help="such as cuda")
    args = parser.parse_args()
    if args.quick:
        args.results = None
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)
    print(
        f"{platform.machine()} ({torch.backends.cpu.get_cpu_capability()}), {args.threads} "
        f"thread(s), torch {torch.__version__}, PyG {torch_geometric.__version__}"
    )
    if devices and args.device.type == "cuda":
        print(torch.cuda.get_device_name(args.device))
    return args


def seconds(work: Callable[[], object]) -> float:
    begin = _clock()
    work()
    return _clock() - begin


def _clock() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def race(rivals: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Median seconds after one warm-up. Rivals take turns, so that noise reaches them alike."""
    times = [{name: seconds(work) for name, work in rivals.items()} for _ in range(rounds + 1)]
    return {name: statistics.median(run[name] for run in times[1:]) for name in rivals}


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
