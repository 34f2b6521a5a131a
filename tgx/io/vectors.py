"""Features and embeddings: a row of numbers for each id."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy import sparse
from torch import Tensor

from tgx.io.errors import ReadError, listed, reading, shown
from tgx.io.formats import MATRIX_FORMATS, find_format, refuse_unused, text_options
from tgx.io.ids import distinct_names
from tgx.io.join import Join, NodeValues, find_id_column, node_text_table
from tgx.io.lines import Lines, read_lines
from tgx.io.matrices import read_matrix
from tgx.io.table import ArrowTable, Batch, Column, Table
from tgx.io.text_table import TextOptions, TextTable

_FORMATS = ("text", "parquet", *MATRIX_FORMATS)
_EMBEDDING_KEYS = ("z", "embedding", "embeddings", "emb", "vectors")
_FEATURE_KEYS = ("x", "attr", "attr_matrix", "features", "fea", "attributes", *_EMBEDDING_KEYS)


class Vectors(NamedTuple):
    ids: pa.Array
    values: Any
    notes: list[str]


def read_features(
    path: str | PathLike[str],
    node_names: Iterable[object],
    *,
    format: str | None = None,
    id_column: Column | None = None,
    columns: Sequence[Column] | None = None,
    key: str | None = None,
    id_offset: int | None = None,
    **options: Any,
) -> NodeValues:
    r"""Reads node features, and joins them to the nodes by id. Sparse ones stay sparse.

    Args:
        path: A table of an id and numbers in each row, as text or Parquet, or a matrix file.
        node_names: The graph's ids, such as :obj:`data.node_names`.
        format: :obj:`"text"`, :obj:`"parquet"`, :obj:`"mtx"`, :obj:`"mat"` or :obj:`"npz"`.
            By default the suffix tells.
        id_column: The column of the ids, by name or by number from 0.
        columns: The columns to take. By default all that hold numbers, except one whose name
            says that it holds labels.
        key: The matrix to take from a ``.mat`` or ``.npz`` file.
        id_offset: A number to add to each of the file's ids, such as -1 if they count from 1
            and the graph's from 0.
        **options: The :class:`TextOptions`.

    Raises:
        ReadError: If the file is malformed or ambiguous, or gives an id two different rows.
    """
    names = distinct_names(node_names)
    vectors = _read(Path(path), names, format, id_column, columns, key, options, _FEATURE_KEYS)
    join = Join.of(str(path), vectors.ids, names, id_offset)
    return join.result(_in_node_order(vectors.values, join), vectors.notes)


def read_embeddings(
    path: str | PathLike[str],
    node_names: Iterable[object] | None = None,
    *,
    format: str | None = None,
    id_column: Column | None = None,
    columns: Sequence[Column] | None = None,
    key: str | None = None,
    id_offset: int | None = None,
    **options: Any,
) -> NodeValues:
    r"""Reads an embedding from word2vec text, or from any format of :func:`read_features`.

    The options are those of :func:`read_features`. With no :obj:`node_names`, the rows and ids
    are the file's own. Nodes that the file lacks get zeros: pass :obj:`~found_mask` to
    :meth:`~tgx.nn.MetaTailRefiner.embed_new` for better rows.
    """
    names = [] if node_names is None else distinct_names(node_names)
    vectors = _read(Path(path), names, format, id_column, columns, key, options, _EMBEDDING_KEYS)
    if node_names is None:
        refuse_unused(Path(path), "it is, with no 'node_names'", id_offset=id_offset)
        names = pc.unique(vectors.ids).to_pylist()
    join = Join.of(str(path), vectors.ids, names, id_offset)
    z = _in_node_order(vectors.values, join).to_dense()
    return join.result(z, vectors.notes, needs_all=True)


def _read(
    path: Path,
    names: list[str],
    format: str | None,
    id_column: Column | None,
    columns: Sequence[Column] | None,
    key: str | None,
    options: dict[str, Any],
    usual_keys: Sequence[str],
) -> Vectors:
    format = find_format(path, format, _FORMATS)
    text = text_options(path, format, options)
    if format in MATRIX_FORMATS:
        refuse_unused(path, format, id_column=id_column, columns=columns)
        matrix = read_matrix(path, format, key, usual_keys, text.encoding)
        with reading(path, "real numbers"), np.errstate(over="ignore"):
            values = matrix.values.reshape(len(matrix.ids), -1).astype("f4", casting="same_kind")
        return Vectors(pa.array(matrix.ids, pa.string()), values, [matrix.note])
    refuse_unused(path, format, key=key)
    if format == "parquet":
        return _from_table(ArrowTable.from_parquet(path), id_column, columns)

    # One feature a node looks like word2vec's first line, so there it takes two to tell.
    min_width = 1 if usual_keys is _EMBEDDING_KEYS else 2
    blocks, claim = _word2vec_claim(read_lines(path, text.encoding), text, min_width)
    if claim is None:
        return _from_table(node_text_table(path, text, names, blocks=blocks), id_column, columns)
    line, *shape = claim
    text = replace(text, delimiter=" ", header=False, skip_rows=line, comments="", quoting=False)
    table = TextTable(path, text, num_ids=1, blocks=blocks)
    ids, values, _ = _from_table(table, 0, range(1, table.width))
    if list(values.shape) != shape:
        raise ReadError(
            f"{path}, line {line}: it claims {shape[0]:,} rows of {shape[1]:,} numbers, but "
            f"{len(values):,} rows of {values.shape[1]:,} follow."
        )
    refuse_unused(path, "word2vec text", id_column=id_column, columns=columns)
    return Vectors(ids, values, ["word2vec text"])


def _word2vec_claim(
    blocks: Iterator[Lines], options: TextOptions, min_width: int
) -> tuple[Iterator[Lines], tuple[int, int, int] | None]:
    """The same lines, and the line, row count and width of a word2vec header, if there is one."""
    first, claim = list(islice(blocks, 1)), None
    top = [line for lines in first for line in lines.text[:100].to_pylist()]
    top = [(n, line) for n, line in enumerate(top, 1) if line.strip() and n > options.skip_rows]
    if len(top) > 1 and options.header is not False:
        (line, header), width = top[0], len(top[1][1].split()) - 1
        match = re.fullmatch(r"\s*(\d{1,30})\s+(\d{1,30})\s*", header)
        if match and (width > 1 or width == int(match[2]) >= min_width):
            claim = line, int(match[1]), int(match[2])
    return chain(first, blocks), claim


def _from_table(
    table: Table, id_column: Column | None, columns: Sequence[Column] | None
) -> Vectors:
    id_column, roles = find_id_column(table, id_column), table.roles
    others = [i for i in range(table.width) if i != id_column]
    if columns is None:
        used = [i for i in others if roles[i] not in ("label", "index") and table.holds_numbers(i)]
    else:
        used = table.positions(columns)
    if not used:
        raise ReadError(f"{table.source} has no column of numbers beside its ids.")
    ids, blocks = [], []
    for batch in table.batches():
        ids.append(batch.ids(id_column))
        blocks.append(_numbers(batch, used))
    notes = [*table.notes, f"ids from {table.label(id_column)}", *table.ignored({id_column, *used})]
    with reading(table.source, "rows of one length"):
        return Vectors(pa.concat_arrays(ids), np.concatenate(blocks), notes)


@np.errstate(over="ignore")
def _numbers(batch: Batch, columns: list[int]) -> np.ndarray:
    if not any(pa.types.is_nested(batch.columns[i].type) for i in columns):
        return batch.numbers(columns).astype(np.float32, order="C")
    if len(columns) > 1:
        return np.hstack([_numbers(batch, [column]) for column in columns])
    with reading(batch.table.source, "lists of numbers"):
        lists = batch.columns[columns[0]]
        length = pc.list_value_length(lists).fill_null(0).to_numpy()
        if (is_odd := (length != length[0]) | (length == 0)).any():
            raise batch.error(int(is_odd.argmax()), "its list is empty, or of another length.")
        values = lists.flatten().to_numpy(zero_copy_only=False)
        return values.astype(np.float32, copy=False).reshape(len(length), -1)


def _in_node_order(values: Any, join: Join) -> Tensor:
    rows, size = np.flatnonzero(join.node >= 0), len(join.node_names)
    first = np.full(size, -1)
    first[join.node[rows[::-1]]] = rows[::-1]
    found, again = np.flatnonzero(first >= 0), rows[first[join.node[rows]] != rows]
    values = sparse.csr_array(values) if sparse.issparse(values) else values

    if (is_bad := ~np.isfinite(values.sum(axis=1, dtype=np.float64)[rows])).any():
        name = join.node_names[join.node[rows[is_bad.argmax()]]]
        raise ReadError(f"{join.source}: the row of {shown(name)} holds NaN or infinite values.")
    differs = (values[again] != values[first[join.node[again]]]).sum(axis=1) > 0
    if names := [join.node_names[i] for i in np.unique(join.node[again[differs]])]:
        raise ReadError(
            f"{join.source}: {len(names):,} id(s) recur with different rows: {listed(names)}."
        )

    if not sparse.issparse(values):
        ordered = values.take(first, axis=0)
        ordered[first < 0] = 0
        return torch.from_numpy(ordered)
    entries = values[first[found]].tocoo()
    index = torch.from_numpy(np.stack([found[entries.row], entries.col]))
    shape = (size, values.shape[1])
    return torch.sparse_coo_tensor(index, entries.data, shape, check_invariants=True).coalesce()
