from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy import sparse

from tgx.io.errors import ReadError, listed, reading, shown
from tgx.io.formats import MATRIX_FORMATS, find_format, refuse_unused, text_options
from tgx.io.ids import counted_ids, distinct_names, number_ids
from tgx.io.join import Join, NodeValues, find_id_column, node_text_table
from tgx.io.matrices import Matrix, read_matrix
from tgx.io.table import ArrowTable, Column, Table
from tgx.io.text_table import TextOptions, TextTable
from tgx.io.vocabulary import stem

MAX_LABEL_CELLS = 1_000_000_000
_MAX_UNSHARED_CLASSES = 20
_FORMATS = ("text", "communities", "parquet", *MATRIX_FORMATS)
_USUAL_KEYS = ("y", "labels", "label", "group", "gnd")
_FLAGS = {"0": 0, "0.0": 0, "false": 0, "1": 1, "1.0": 1, "true": 1}


class Pairs(NamedTuple):
    """The file's ids, and its labels, each with the position of its id."""

    ids: pa.Array
    row: np.ndarray
    label: pa.Array
    notes: list[str]


def read_labels(
    path: str | PathLike[str],
    node_names: Iterable[object],
    *,
    format: str | None = None,
    id_column: Column | None = None,
    columns: Sequence[Column] | None = None,
    separator: str | None = None,
    key: str | None = None,
    id_offset: int | None = None,
    **options: Any,
) -> NodeValues:
    r"""Reads labels, which are any text, and joins them to the nodes by id.

    A node may have several: in one row, in several rows, or as columns of zeros and ones. The
    :obj:`values` are then a matrix of zeros and ones, and else one class a node, or -1 for none.
    The classes are numbered in the order of :obj:`class_names`.

    Args:
        path: A table, as text or Parquet, or a matrix file.
        node_names: The graph's ids, such as :obj:`data.node_names`.
        format: One of :func:`read_features`, or :obj:`"communities"` (the suffix ``.cmty``) for
            text in which each line lists the nodes of one class.
        id_column: The column of the ids, by name or by number from 0.
        columns: The columns of the labels. By default those of a usual name, or else all.
        separator: What parts several labels within a field. :obj:`""` for nothing.
        key: The matrix to take from a ``.mat`` or ``.npz`` file.
        id_offset: A number to add to each of the file's ids.
        **options: The :class:`TextOptions`.

    Raises:
        ReadError: If the file is malformed or ambiguous.
    """
    path, names = Path(path), distinct_names(node_names)
    format = find_format(path, format, _FORMATS)
    text = text_options(path, format, options)
    if format not in MATRIX_FORMATS:
        refuse_unused(path, format, key=key)
    if format in ("text", "parquet"):
        table = (
            node_text_table(path, text, names, is_ragged=True)
            if format == "text"
            else ArrowTable.from_parquet(path)
        )
        pairs = _from_table(table, find_id_column(table, id_column, names), columns)
    else:
        refuse_unused(path, format, id_column=id_column, columns=columns)
        if format == "communities":
            pairs = _from_communities(path, replace(text, header=bool(text.header)))
        else:
            pairs = _from_matrix(read_matrix(path, format, key, _USUAL_KEYS, text.encoding))

    pairs = _split(path, pairs, separator)
    join = Join.of(str(path), pairs.ids, names, id_offset)
    node = join.node[pairs.row]
    label, classes = number_ids([pairs.label.filter(node >= 0)])
    if not classes:
        raise ReadError(f"{path} gives no node of the graph a label.")
    if len(classes) == len(label) > _MAX_UNSHARED_CLASSES:
        raise ReadError(
            f"{path} gives no two nodes the same label ({listed(classes)}). "
            f"Check which of its columns holds them."
        )
    y = _to_tensor(path, node[node >= 0], label, (len(names), len(classes)))
    kind = "one a node" if y.dim() == 1 else "several a node"
    return join.result(
        y, [f"{len(classes):,} classes ({listed(classes)}), {kind}", *pairs.notes], classes
    )


def _to_tensor(
    path: Path, node: np.ndarray, label: np.ndarray, shape: tuple[int, int]
) -> torch.Tensor:
    y = np.full(shape[0], -1)
    y[node] = label
    if (y[node] != label).any():
        if shape[0] * shape[1] > MAX_LABEL_CELLS:
            raise ReadError(
                f"{path} has {shape[1]:,} classes and several a node. For {shape[0]:,} nodes, that "
                f"is past the limit of {MAX_LABEL_CELLS:,} cells. Keep the largest classes."
            )
        y = np.zeros(shape, np.float32)
        y[node, label] = 1
    return torch.from_numpy(y)


def _from_table(table: Table, id_column: int, columns: Sequence[Column] | None) -> Pairs:
    ids, row, column, cells = table.cells(id_column)
    if table.names and len(table.names) > 2 and (is_extra := column >= len(table.names)).any():
        name = shown(ids[row[is_extra.argmax()]].as_py())
        raise ReadError(f"{table.source}: the row of {name} has more fields than the header.")
    used = table.positions(columns) if columns is not None else _label_columns(table, id_column)
    if used is not None:
        keep = np.isin(column, used)
        row, column, cells = row[keep], column[keep], cells.filter(keep)
    notes = [*table.notes, *table.ignored({id_column, *(used or range(table.width))})]

    distinct = pc.unique(cells).to_pylist()
    num_columns = len(np.unique(column))
    is_full = len(cells) == len(ids) * num_columns
    if num_columns > 1 and is_full and all(cell.lower() in _FLAGS for cell in distinct):
        is_set = np.isin(cells, [cell for cell in distinct if _FLAGS[cell.lower()]])
        names = table.names or ["", *counted_ids(int(column.max()))]
        label = pa.array(names).take(column[is_set])
        return Pairs(ids, row[is_set], label, [*notes, "a column of zeros and ones for each class"])
    if used is None and table.names and len(table.names) > 2 and num_columns > 1:
        others = [name for i, name in enumerate(table.names) if i != id_column]
        raise ReadError(
            f"{table.source}: it is unclear which of the columns {listed(others)} hold labels.",
            ("columns", others[-1:]),
        )
    code = pc.dictionary_encode(cells).indices.to_numpy()
    if (
        used is None
        and is_full
        and num_columns > 2
        and 2 * len(np.unique(row * len(distinct) + code)) <= len(row) + len(ids)
    ):
        problem = f"{table.source} repeats values within its rows, so not all columns are labels."
        raise ReadError(problem, ("columns", [int(column.max())]))
    return Pairs(ids, row, cells, notes)


def _label_columns(table: Table, id_column: int) -> list[int] | None:
    """The columns of a usual name, or :obj:`None` for all."""
    if table.names is None or len(table.names) <= 2:
        return None
    roles = {i: role for i, role in enumerate(table.roles) if i != id_column and role != "index"}
    named = [i for i, role in roles.items() if role == "label"]
    # Of "label" and "group", one may be a caption. "label1" and "label2" belong together.
    if len({stem(table.names[i]) for i in named}) == 1:
        return named
    return list(roles) if len(roles) == 1 else None


def _from_communities(path: Path, options: TextOptions) -> Pairs:
    first, row, _, others = TextTable(path, options, num_ids=1, is_ragged=True).cells(0)
    members = pc.dictionary_encode(pa.concat_arrays([first, others]))
    label = pa.array(np.concatenate([np.arange(len(first)), row])).cast(pa.string())
    return Pairs(members.dictionary, members.indices.to_numpy(), label, ["one class a line"])


def _from_matrix(matrix: Matrix) -> Pairs:
    values, names = matrix.values, matrix.class_names
    with reading(matrix.source, "labels"):
        if values.shape[1:] in ((), (1,)):
            values = (values.toarray() if sparse.issparse(values) else values).ravel()
            row = np.flatnonzero(values == values)  # NaN is no label.
            label = values[row]
        else:
            row, label, flags = sparse.find(values)
            if (flags != 1).any():
                raise ValueError("a matrix of labels must hold only zeros and ones")
        if names is not None and label.dtype.kind in "iu":
            row, label = row[label >= 0], np.array(names)[label[label >= 0]]
        label = pa.array(label).cast(pa.string())
    return Pairs(pa.array(matrix.ids, pa.string()), row, label, [matrix.note])


def _split(path: Path, pairs: Pairs, separator: str | None) -> Pairs:
    if separator is None:
        _refuse_joined_labels(path, pc.unique(pairs.label).to_pylist())
    if not separator:
        return pairs
    parts = pc.split_pattern(pairs.label, separator)
    row, label = pairs.row[pc.list_parent_indices(parts)], pc.ascii_trim(parts.flatten(), " ")
    is_filled = np.asarray(pc.not_equal(label, ""))
    return pairs._replace(row=row[is_filled], label=label.filter(is_filled))


def _refuse_joined_labels(path: Path, labels: list[str]) -> None:
    """Beside the classes "a" and "b", "a;b" is hardly a third."""
    known = set(labels)
    for label, mark in product(labels, "|;, "):
        if label.startswith(("['", '["')):
            raise ReadError(f"{path}: {shown(label)} is a list as text. Give each label a field.")
        if mark in label and (mark == "|" or all(p.strip() in known for p in label.split(mark))):
            problem = f"{path}: {shown(label)} may be one label or several."
            raise ReadError(problem, ("separator", mark), ("separator", ""))
