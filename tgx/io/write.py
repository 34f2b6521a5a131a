import gzip
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from tgx.files import atomic_write
from tgx.io.errors import listed
from tgx.io.formats import find_format
from tgx.io.ids import distinct_names
from tgx.io.lines import joined, suffix_of
from tgx.utils.checks import check_choice, check_embedding

_FORMATS = ("word2vec", "npz", "parquet")
_NUMBERS_PER_BLOCK = 1 << 20
# NumPy pads every id to the longest.
MAX_NPZ_ID_CHARACTERS = 1 << 28
_UNSTORABLE = {
    "word2vec": (r"[\s\x0b\x00]", "hold white space or NUL"),
    "npz": (r"\x00$", "end in NUL"),
}


def write_embeddings(
    path: str | PathLike[str], z: Tensor, node_names: Iterable[object], *, format: str | None = None
) -> None:
    r"""Writes a row of float32 for each id. An existing file is replaced only by a whole one.

    Args:
        path: The file. Text is compressed if the suffix is ``.gz``.
        z: The embedding, of shape :obj:`[num_nodes, channels]`.
        node_names: The id of each row, such as :obj:`data.node_names`.
        format: :obj:`"word2vec"` text, :obj:`"npz"` with the arrays :obj:`node_names` and
            :obj:`z`, or :obj:`"parquet"` with the columns :obj:`id` and :obj:`embedding`. By
            default the suffix tells, and any other file is word2vec text.
    """
    path, names = Path(path), distinct_names(node_names)
    format = output_format(path, format)
    check_ids(names, format)
    if isinstance(z, Tensor) and z.dim() == 2 and len(z) != len(names):
        raise ValueError(f"There are {len(names):,} node names for {len(z):,} rows.")
    z = z.to(torch.float32) if isinstance(z, Tensor) and z.is_floating_point() else z
    check_embedding(z, len(names), "The embedding")
    rows = z.contiguous().numpy(force=True)
    with atomic_write(path) as file:
        if format == "npz":
            np.savez(file, node_names=np.array(names, str), z=rows)
        elif format == "parquet":
            _write_parquet(file, rows, names)
        else:
            is_compressed = path.suffix.lower() == ".gz"
            with (
                gzip.GzipFile("", "wb", 1, file, mtime=0)
                if is_compressed
                else nullcontext(file) as text
            ):
                _write_word2vec(text, rows, names)


def output_format(path: Path, given: str | None = None) -> str:
    if given is not None:
        check_choice("format", given, _FORMATS)
        return given
    try:
        format = find_format(path, None, _FORMATS)
    except ValueError:
        format = ""
    if (
        not format
        or suffix_of(path) in (".csv", ".tsv")
        or (format != "word2vec" and path.suffix.lower() == ".gz")
    ):
        raise ValueError(
            f"{path}: embeddings are not written in this format. End the name in .npz, .parquet, "
            f"or .emb for word2vec text."
        )
    return format


def check_ids(names: list[str], format: str, remedy: str | None = None) -> None:
    """Refuses ids that would not come back from :obj:`format` as they are."""
    if "" in names:
        raise ValueError(f"The id of row {names.index('')} is empty.")
    if format not in _UNSTORABLE:
        return
    ids, (pattern, fault) = pa.array(names, pa.string()), _UNSTORABLE[format]
    bad = ids.filter(pc.match_substring_regex(ids, pattern)).to_pylist()
    if format == "npz" and not bad:
        bad, fault = (
            [name for name in names if len(name) * len(names) > MAX_NPZ_ID_CHARACTERS],
            "are too long",
        )
    if bad:
        raise ValueError(
            f"{len(bad):,} id(s) {fault} ({listed(bad)}), which the {format} format cannot store. "
            + (remedy or "Write Parquet (.parquet) instead.")
        )


def _write_parquet(file: IO[bytes], rows: np.ndarray, names: list[str]) -> None:
    from pyarrow.parquet import write_table

    table = pa.table({"id": names, "embedding": _as_lists(pa.array(rows.ravel()), rows.shape[1])})
    write_table(table, file, use_dictionary=False, compression={"id": "snappy"})


def _write_word2vec(file: IO[bytes] | gzip.GzipFile, rows: np.ndarray, names: list[str]) -> None:
    size, width = rows.shape
    file.write(f"{size} {width}\n".encode())
    step = 1 + _NUMBERS_PER_BLOCK // width

    def lines_from(start: int) -> bytes:
        # Arrow writes the fewest digits that give the same float32 back.
        numbers = pa.array(rows[start : start + step].ravel()).cast(pa.string())
        vectors = pc.binary_join(_as_lists(numbers, width).cast(pa.list_(pa.string())), " ")
        text = pc.binary_join_element_wise(pa.array(names[start : start + step]), vectors, " ")
        return joined(text)

    starts, num_threads = range(0, size, step), torch.get_num_threads()
    with ThreadPoolExecutor(num_threads) as pool:
        for first in range(0, len(starts), num_threads):  # In rounds, so that no text piles up.
            for text in pool.map(lines_from, starts[first : first + num_threads]):
                file.write(text)
                file.write(b"\n")


def _as_lists(values: pa.Array, width: int) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(values, width)
