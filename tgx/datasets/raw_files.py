"""Readers for the published datasets' raw files. Every error names its file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Names :obj:`path` in any failure to parse it."""
    try:
        yield path
    except Exception as error:  # Damaged archives fail in many ways, by zlib, struct and others.
        raise ValueError(
            f"Could not read {path}: {error}. Delete the file to have it downloaded again."
        ) from error


def read_ids(
    path: Path, *limits: int | None, delimiter: str | None = None, first_id: int = 0
) -> Tensor:
    """Reads one column of ids for each of :obj:`limits`, as ``[num_columns, num_lines]``.

    The ids come back counted from 0, and those of a column must lie below its limit.
    """
    with reading(path), warnings.catch_warnings(action="error"):  # An empty file only warns.
        table = np.loadtxt(
            path, np.int64, comments=None, delimiter=delimiter, ndmin=2, encoding="utf-8-sig"
        )
        if table.shape[1] != len(limits):
            raise ValueError(f"expected {len(limits)} column(s), found {table.shape[1]}")
        ids = torch.from_numpy(table).t().contiguous() - first_id
        for column, limit in zip(ids, limits, strict=True):
            bad = column[(column < 0) if limit is None else (column < 0) | (column >= limit)]
            if len(bad) > 0:
                raise ValueError(f"the id {bad[0] + first_id} is out of range")
    return ids


def read_classes(path: Path) -> Tensor:
    """Reads lines of ``node class``, one for each node, in any order."""
    node, label = read_ids(path, None, None)
    node, order = node.sort()
    with reading(path):
        if not node.equal(torch.arange(len(node))):
            raise ValueError(f"expected one line for each node from 0 to {len(node) - 1}")
    return label[order]
