"""Graphs from memory, with the same attributes and checks as those from files."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from scipy import sparse
from torch_geometric.data import Data

from tgx.io.edges import Weight, from_edge_table, from_matrix
from tgx.io.errors import reading
from tgx.io.ids import counted_ids, distinct_names
from tgx.io.matrices import Matrix
from tgx.io.table import ArrowTable, Column


def from_pandas(
    frame: Any, *, source: Column | None = None, target: Column | None = None, weight: Weight = None
) -> Data:
    r"""A graph from a frame with one edge a row. The options are those of :func:`read_graph`."""
    frame = frame.reset_index() if frame.index.nlevels > 1 else frame
    columns = [
        column.map(str, na_action="ignore") if column.dtype == object else column
        for _, column in frame.items()
    ]
    with reading("The frame", "a table"):
        table = pa.table(list(map(pa.array, columns)), names=list(map(str, frame.columns)))
    return from_edge_table(ArrowTable("The frame", table), source, target, weight)


def from_scipy(
    matrix: Any,
    node_names: Iterable[object] | None = None,
    *,
    weight: Literal[False] | None = None,
) -> Data:
    r"""A graph from a square matrix, sparse or dense.

    Args:
        matrix: Each entry other than zero is an edge from its row to its column.
        node_names: The id of each row. By default they count from 0.
        weight: :obj:`False` ignores the entries' values.
    """
    matrix = matrix if sparse.issparse(matrix) else np.atleast_1d(matrix)
    names = counted_ids(matrix.shape[0]) if node_names is None else distinct_names(node_names)
    return from_matrix(Matrix("The matrix", matrix, names, "from memory"), weight)


def from_networkx(graph: Any, *, weight: str | Literal[False] = "weight") -> Data:
    r"""A graph from networkx, in its order of nodes. An undirected edge is listed both ways.

    Args:
        graph: Any kind of networkx graph. The id of a node is :obj:`str(node)`.
        weight: The attribute that holds the weights, or :obj:`False` for none. An edge that lacks
            it has weight 1, and one of weight 0 is left out.
    """
    if weight not in ("weight", False) and not any(weight in a for *_, a in graph.edges(data=True)):
        raise ValueError(f"No edge has the attribute {weight!r}.")
    row = {node: i for i, node in enumerate(graph)}
    edges = [(row[u], row[v], attrs.get(weight, 1)) for u, v, attrs in graph.edges(data=True)]
    if not graph.is_directed():
        edges += [(v, u, value) for u, v, value in edges if u != v]
    with reading("The networkx graph", "weighted edges"):
        entries = np.array(edges, float).reshape(-1, 3).T
    matrix = sparse.coo_array((entries[2], entries[:2].astype(int)), shape=(len(row),) * 2)
    return from_matrix(
        Matrix("The networkx graph", matrix, distinct_names(row), "from memory"), None
    )
