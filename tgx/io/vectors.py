"""Features and embeddings: a row of numbers for each id."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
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
from tgx.io.lines import peek, read_lines
from tgx.io.matrices import read_matrix
from tgx.io.table import ArrowTable, Batch, Column, Table
from tgx.io.text_table import TextOptions, TextTable

_FORMATS = ("text", "parquet", *MATRIX_FORMATS)


class Kind(NamedTuple):
    usual_keys: tuple[str, ...]
    min_word2vec_width: int


_EMBEDDINGS = Kind(("z", "embedding", "embeddings", "emb", "vectors"), 1)
# A row of one feature looks like word2vec's first line.
_FEATURES = Kind(("x", "attr", "attr_matrix", "features", "fea", "attributes", *_EMBEDDINGS[0]), 2)


class Vectors(NamedTuple):
    ids: pa.Array
    values: Any
    notes: list[str]
    column_names: list[str] | None = None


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
    vectors = _read(Path(path), names, format, id_column, columns, key, options, _FEATURES)
    join = Join.of(str(path), vectors.ids, names, id_offset)
    result = join.result(_in_node_order(vectors.values, join), vectors.notes)
    return replace(result, column_names=vectors.column_names)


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
    vectors = _read(Path(path), names, format, id_column, columns, key, options, _EMBEDDINGS)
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
    kind: Kind,
) -> Vectors:
    format = find_format(path, format, _FORMATS)
    text = text_options(path, format, options)
    if format in MATRIX_FORMATS:
        refuse_unused(path, format, id_column=id_column, columns=columns)
        matrix = read_matrix(path, format, key, kind.usual_keys, text.encoding)
        with reading(path, "real numbers"), np.errstate(over="ignore"):
            values = matrix.values.reshape(len(matrix.ids), -1).astype("f4", casting="same_kind")
        return Vectors(pa.array(matrix.ids, pa.string()), values, [matrix.note])
    refuse_unused(path, format, key=key)
    if format == "parquet":
        table: Table = ArrowTable.from_parquet(path)
        return _from_table(table, find_id_column(table, id_column, names), columns)

    blocks, top = peek(read_lines(path, text.encoding))
    claim = _word2vec_claim(top, text, kind.min_word2vec_width)
    if claim is None:
        table = node_text_table(path, text, names, blocks=blocks)
        return _from_table(table, find_id_column(table, id_column, names), columns)
    line, *shape = claim
    text = replace(text, delimiter=" ", header=False, skip_rows=line, comments="", quoting=False)
    table = TextTable(path, text, num_ids=1, blocks=blocks)
    ids, values, *_ = _from_table(table, 0, range(1, table.width))
    if list(values.shape) != shape:
        raise ReadError(
            f"{path}, line {line}: it claims {shape[0]:,} rows of {shape[1]:,} numbers, but "
            f"{len(values):,} rows of {values.shape[1]:,} follow."
        )
    refuse_unused(path, "word2vec text", id_column=id_column, columns=columns)
    return Vectors(ids, values, ["word2vec text"])


def _word2vec_claim(
    top: list[str], options: TextOptions, min_width: int
) -> tuple[int, int, int] | None:
    """The line, row count and width of a word2vec header, if there is one."""
    rows = [(n, line) for n, line in enumerate(top, 1) if line.strip() and n > options.skip_rows]
    if len(rows) < 2 or options.header is False:
        return None
    (line, header), width = rows[0], len(rows[1][1].split()) - 1
    match = re.fullmatch(r"\s*(\d{1,30})\s+(\d{1,30})\s*", header)
    is_header = match and (width > 1 or width == int(match[2]) >= min_width)
    return (line, int(match[1]), int(match[2])) if match and is_header else None


def _from_table(table: Table, id_column: int, columns: Sequence[Column] | None) -> Vectors:
    used = _feature_columns(table, id_column) if columns is None else table.positions(columns)
    if not used:
        raise ReadError(f"{table.source} has no column of numbers beside its ids.")
    ids, blocks = [], []
    for batch in table.batches():
        ids.append(batch.ids(id_column))
        blocks.append(_numbers(batch, used))
    notes = [*table.notes, f"ids from {table.label(id_column)}", *table.ignored({id_column, *used})]
    with reading(table.source, "rows of one length"):
        values = np.concatenate(blocks)
    is_named = table.names and values.shape[1] == len(used)
    names = [table.names[i] for i in used] if table.names and is_named else None
    return Vectors(pa.concat_arrays(ids), values, notes, names)


def _feature_columns(table: Table, id_column: int) -> list[int]:
    """The columns of numbers, less those whose names say that they hold the labels."""
    roles, names = table.roles, [name.lower() for name in table.names or []]
    left_out = {id_column, *(i for i, role in enumerate(roles) if role in ("label", "index"))}
    left_out |= {
        i for i, name in enumerate(names) if name == "target" or (name == "y" and "x" not in names)
    }
    others = [i for i in range(table.width) if i not in left_out]
    used = [i for i in others if table.holds_numbers(i)]
    for i in set(others) - set(used):
        if re.match(r"\[\s*-?\d", "".join(table.head(i)[:1])):
            raise ReadError(
                f"{table.source}: {table.label(i)} holds lists as text. Give each number a column."
            )
    return used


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
