"""From a table or a matrix to a graph."""

import re
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy import sparse
from torch_geometric.data import Data

from tgx.io.errors import ReadError, listed, shown
from tgx.io.ids import distinct_names, number_ids
from tgx.io.matrices import Matrix
from tgx.io.numbers import FLOAT32_OVERFLOW
from tgx.io.table import Batch, Column, Table
from tgx.io.vocabulary import NODE_ROLES, stem

Weight = Column | Literal[False] | None
_ARROWS = {"|", "->", "--", "=>", "-", ":"}
_NO_WEIGHTS = ("weight", False)


def from_edge_table(
    table: Table, source: Column | None, target: Column | None, weight: Weight
) -> Data:
    ends = _find_ends(table, source, target)
    weights = _find_weights(table, weight, ends)
    sources, targets, values = [], [], []
    for batch in table.batches():
        sources.append(batch.ids_or_integers(ends[0]))
        targets.append(batch.ids_or_integers(ends[1]))
        _refuse_repeated_header(batch, ends, sources[-1], targets[-1])
        if weights is not None:
            values.append(batch.numbers([weights], _NO_WEIGHTS)[:, 0])
            if bad := _first_bad_weight(values[-1]):
                raise batch.error(*bad, _NO_WEIGHTS)

    notes = [f"links from {table.label(ends[0])} to {table.label(ends[1])}"]
    notes.append("no weights" if weights is None else f"weights from {table.label(weights)}")
    notes += table.ignored((*ends, weights))
    rows, names = number_ids(sources + targets)
    edge_weight = np.concatenate(values) if values else None
    return build_graph(table.source, table.notes + notes, rows.reshape(2, -1), edge_weight, names)


def from_matrix(matrix: Matrix, weight: Weight) -> Data:
    """An edge from row to column for each entry other than zero."""
    source, shape = matrix.source, matrix.values.shape
    if weight is not None and weight is not False:
        raise ReadError(
            f"{source} is a matrix, so 'weight' can only be False, to ignore its values."
        )
    if len(shape) != 2 or shape[0] != shape[1] or matrix.values.dtype.kind not in "biuf":
        raise ReadError(
            f"{source} must hold a square matrix of real numbers, but has shape {list(shape)} and "
            f"type {matrix.values.dtype}."
        )
    entries, names = sparse.coo_array(matrix.values), distinct_names(matrix.ids, shape[0])
    values = entries.data.astype(float)
    if weight is None and (bad := _first_bad_weight(values)):
        index, problem = bad
        place = f"row {shown(names[entries.row[index]])}, column {shown(names[entries.col[index]])}"
        if matrix.lines is not None and index < len(matrix.lines):
            place = f"line {matrix.lines[index]}"
        raise ReadError(f"{source}, {place}: {problem}", _NO_WEIGHTS)
    edge_index = np.stack(entries.coords, dtype=np.int64)
    if not values.all():
        edge_index, values = edge_index[:, values != 0], values[values != 0]
    has_weights = weight is None and (values != 1).any()
    notes = [matrix.note, "weights from its values" if has_weights else "no weights"]
    return build_graph(source, notes, edge_index, values if has_weights else None, names)


def build_graph(
    source: str,
    notes: list[str],
    edge_index: np.ndarray,
    weight: np.ndarray | None,
    names: list[str],
) -> Data:
    data = Data(edge_index=torch.from_numpy(np.ascontiguousarray(edge_index, np.int64)))
    data.num_nodes, data.node_names = len(names), names
    if weight is not None:
        data.edge_weight = torch.from_numpy(weight.astype(np.float32))
    counts = f"{len(names):,} nodes and {edge_index.shape[1]:,} edges"
    data.summary = f"{source}: {'; '.join([counts, *notes])}."
    return data


def _find_ends(table: Table, source: Column | None, target: Column | None) -> tuple[int, int]:
    if (source is None) != (target is None):
        raise ValueError("Pass both 'source' and 'target', or neither.")
    if source is not None and target is not None:
        if table.position(source) == table.position(target):
            raise ValueError("'source' and 'target' are the same column.")
        return table.position(source), table.position(target)
    if table.width < 2:
        mark = re.search(r"::|[|:]", "".join(table.head(0)[:1]))
        remedies = [("delimiter", mark[0])] if mark else []
        raise ReadError(f"{table.source} has one column, but an edge needs two.", *remedies)
    if table.width > 2 and len(marks := set(table.head(1))) == 1 and marks <= _ARROWS:
        raise ReadError(
            f"{table.source} has {listed(list(marks))} between its ids.", ("delimiter", min(marks))
        )

    roles, names = table.roles, table.names or []
    if "source" in roles and "target" in roles:
        return roles.index("source"), roles.index("target")
    free = [i for i, role in enumerate(roles) if role not in ("index", "weight")]
    nodes = [i for i in free if roles[i] == "node"]
    if len(free) <= 2 or len(nodes) == 2:
        first, second = next(ends for ends in (free, nodes, (0, 1)) if len(ends) == 2)
        return first, second
    # Else the first two, unless a later one is as likely, or the first may number the edges.
    is_pair = bool(names) and stem(names[free[0]])[:-1] == stem(names[free[1]])[:-1]
    has_rival = any(roles[i] in NODE_ROLES for i in free[2:]) or roles[free[0]] == "id"
    if is_pair or not has_rival:
        return free[0], free[1]
    raise ReadError(
        f"{table.source}: it is unclear which of the columns {listed(names)} are the ends of an "
        f"edge. Name them with the options 'source' and 'target'."
    )


def _find_weights(table: Table, weight: Weight, ends: tuple[int, int]) -> int | None:
    if weight is True:
        raise ValueError("'weight' must be a column's name or number, False or None.")
    if weight is not None:
        return None if weight is False else table.position(weight)
    free, roles = [i for i in range(table.width) if i not in ends], table.roles
    names = [name.lower() for name in table.names or []]
    if not names or all(map(str.isdecimal, names[1:])):
        free = [i for i in free if i > max(ends) and i != table.index_column]
        return free[0] if free and table.holds_numbers(free[0]) else None
    certain = [i for i in free if roles[i] == "weight" and "weight" in names[i]]
    likely = [
        i for i in free if (roles[i] == "weight" or names[i] == "w") and table.holds_numbers(i)
    ]
    return next(iter(certain + likely), None)


def _first_bad_weight(values: np.ndarray) -> tuple[int, str] | None:
    least = np.finfo(np.float32).smallest_subnormal
    is_good = (values == 0) | ((values >= least) & (values < FLOAT32_OVERFLOW))
    if is_good.all():
        return None
    index = int(is_good.argmin())
    fault = "is negative" if values[index] < 0 else "is not a number of float32's range"
    return index, f"the weight {values[index]:g} {fault}."


def _refuse_repeated_header(
    batch: Batch, ends: tuple[int, int], source: pa.Array, target: pa.Array
) -> None:
    names = batch.table.names
    if names is None or batch.table.delimiter is None or names[ends[0]].isdecimal():
        return
    is_header = pc.and_(pc.equal(source, names[ends[0]]), pc.equal(target, names[ends[1]]))
    if is_header.true_count > 0:
        problem = "the header is repeated. Remove it, unless both lines are edges."
        raise batch.error(pc.index(is_header, True).as_py(), problem, ("header", False))
