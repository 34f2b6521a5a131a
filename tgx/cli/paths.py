"""Checks of the paths, made before anything is read."""

import os
from argparse import Namespace
from itertools import combinations, product
from pathlib import Path

from tgx.files import check_writable

_INPUTS = ("edges", "embeddings", "features", "labels", "model")
_OUTPUTS = ("output", "plot", "save_model")


def check_paths(args: Namespace) -> None:
    inputs, outputs = (
        [path for name in names if (path := getattr(args, name, None)) is not None]
        for names in (_INPUTS, _OUTPUTS)
    )
    for path in inputs:
        path.stat()
        if path.is_dir() or not os.access(path, os.R_OK):
            raise ValueError(f"{path} is {'a folder' if path.is_dir() else 'not readable'}.")
    for path in outputs:
        if str(path) == "-":
            raise ValueError("Files are not written to stdout. Give a file name in place of '-'.")
        check_writable(path)
    for output, path in product(outputs, inputs):
        if _is_same(output, path):
            raise ValueError(
                f"{output} is an input, and is never overwritten. Choose another name."
            )
    for output, other in combinations(outputs, 2):
        if _is_same(output, other):
            raise ValueError(f"{output} is named for two outputs. Give each its own file.")


def _is_same(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()
