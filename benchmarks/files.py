"""Times reading edge lists beside pandas, and word2vec text beside gensim."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from gensim.models import KeyedVectors
from harness import header, race, row, start

from tgx.io import read_embeddings, read_graph, write_embeddings


def compare(job: str, ours: object, peer_name: str, peer: object) -> None:
    times = race({"tgx": ours, "peer": peer}, rounds=1 if args.quick else 3)
    ratio = times["peer"] / times["tgx"]
    row(job, f"{times['tgx']:.3f}", peer_name, f"{times['peer']:.3f}", f"{ratio:.1f}x")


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
        ours, job = partial(read_graph, path), f"{num_lines:,} edges: {kind}"
        compare(job, ours, "`pandas.read_csv`", partial(pd.read_csv, path, **options))
        compare("", ours, "... and `factorize`", partial(numbered_by_pandas, path, **options))


def word2vec(folder: Path, num_rows: int) -> None:
    z, names, path = torch.randn(num_rows, 128), list(map(str, range(num_rows))), folder / "z.emb"
    vectors = KeyedVectors(128)
    vectors.add_vectors(names, z.numpy())
    ours = partial(write_embeddings, path, z, names)
    compare(
        f"{num_rows:,} x 128: write", ours, "gensim", partial(vectors.save_word2vec_format, path)
    )
    ours = partial(read_embeddings, path, names)
    compare("... read", ours, "gensim", partial(KeyedVectors.load_word2vec_format, path))


args = start(__doc__)
header("job", "tgx (s)", "peer", "peer (s)", "speed-up")
with TemporaryDirectory() as scratch:
    for size in [1000] if args.quick else [20_000, 10_000_000]:
        edge_lists(Path(scratch), size)
    for size in [100] if args.quick else [2_000, 50_000]:
        word2vec(Path(scratch), size)
command = [sys.executable, "-m", "tgx", "--help"]
times = race({"help": partial(subprocess.run, command, capture_output=True, check=True)}, rounds=5)
print(f"\ntgx --help: {times['help']:.3f} s")
