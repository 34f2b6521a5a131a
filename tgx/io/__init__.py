"""Graphs, labels, features and embeddings, from files and from memory. Ids are text."""

from tgx.io.convert import from_networkx, from_pandas, from_scipy
from tgx.io.errors import ReadError
from tgx.io.graph import read_graph
from tgx.io.join import NodeValues, UnmatchedIdsWarning
from tgx.io.labels import read_labels
from tgx.io.text_table import TextOptions
from tgx.io.vectors import read_embeddings, read_features
from tgx.io.write import write_embeddings

__all__ = [
    "NodeValues",
    "ReadError",
    "TextOptions",
    "UnmatchedIdsWarning",
    "from_networkx",
    "from_pandas",
    "from_scipy",
    "read_embeddings",
    "read_features",
    "read_graph",
    "read_labels",
    "write_embeddings",
]
