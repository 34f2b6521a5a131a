"""Times reading edge lists of several kinds beside pandas, which also reads the ids as text."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import header, race, row, start

from tgx.io import read_graph

Work = Callable[[], object]


def compare(job: str, size: int, ours: Work, peers: dict[str, Work]) -> None:
    times = race({"tgx": ours} | peers, rounds=5 if size <= 20_000 else 1)
    own = times.pop("tgx")
    row(job, f"{own:.3f}", *(f"{time:.3f} ({time / own:.1f}x)" for time in times.values()))


def numbered_by_pandas(path: Path, **options: object) -> object:
    frame = pd.read_csv(path, **options)
    return pd.factorize(pd.concat([frame.iloc[:, 0], frame.iloc[:, 1]]))


def edge_lists(folder: Path, num_lines: int) -> None:
    random, path = np.random.default_rng(0), folder / "edges.txt"
    ends = (num_lines // 10 * random.random((num_lines, 2)) ** 2).astype(int)
    numbers = pd.DataFrame(ends, columns=["source", "target"])
    names = ("user_" + numbers.astype(str)).assign(weight=random.random(num_lines).round(3))
    kinds = {
        "numbers, spaces": (numbers, {"sep": " ", "header": False}),
        "names and weights, commas": (names, {"sep": ",", "header": True}),
        "... in quotes": (names, {"sep": ",", "header": True, "quoting": 2}),
    }
    for kind, (frame, form) in kinds.items():
        frame.to_csv(path, index=False, **form)
        options = {"sep": form["sep"], "header": 0 if form["header"] else None}
        options |= {"dtype": {0: str, 1: str}, "keep_default_na": False}
        peers = {
            peer.__name__: partial(peer, path, **options)
            for peer in (pd.read_csv, numbered_by_pandas)
        }
        compare(f"{num_lines:,} lines: {kind}", num_lines, partial(read_graph, path), peers)


args = start(__doc__)
with TemporaryDirectory() as scratch:
    header("edge list", "tgx (s)", "`pandas.read_csv`", "... and `factorize`")
    for size in [1000] if args.quick else [20_000, 10_000_000]:
        edge_lists(Path(scratch), size)
command = [sys.executable, "-m", "tgx", "--help"]
times = race({"help": partial(subprocess.run, command, capture_output=True, check=True)}, rounds=5)
print(f"\ntgx --help: {times['help']:.3f} s")
