import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
from torch_geometric.data import Data

from tgx.io.edges import Weight, build_graph, from_edge_table, from_matrix
from tgx.io.errors import ReadError, shown
from tgx.io.formats import MATRIX_FORMATS, find_format, refuse_unused, text_options
from tgx.io.ids import number_ids
from tgx.io.lines import Lines, peek, read_lines
from tgx.io.matrices import read_matrix
from tgx.io.table import ArrowTable, Column
from tgx.io.text_table import TextOptions, TextTable, UnevenRowError
from tgx.io.vocabulary import is_number

_FORMATS = ("edgelist", "adjlist", "parquet", *MATRIX_FORMATS)
_USUAL_KEYS = ("network", "adj", "adj_matrix", "adjacency", "a", "w", "graph")
_MAX_EDGE_COLUMNS = 5
# The edge attributes that networkx.write_edgelist appends by default.
_ATTRIBUTES = r"([ \t,;])\{('.*)?\}\s*$"
_WEIGHT_ATTRIBUTE = r"([ \t,;])\{.*'weight': (?:np\.\w+\()?([^,})]+).*\}\s*$"


def read_graph(
    path: str | PathLike[str],
    *,
    format: str | None = None,
    source: Column | None = None,
    target: Column | None = None,
    weight: Weight = None,
    key: str | None = None,
    **options: Any,
) -> Data:
    r"""Reads a graph whose ids are any text.

    The result has :obj:`edge_index` with the edges as they are listed, :obj:`edge_weight` if the
    file has weights, :obj:`num_nodes`, :obj:`node_names` (the id of each row, exactly as it is
    written) and :obj:`summary`, a sentence that says how the file was read.

    Args:
        path: The file. Text may be compressed, with the suffix ``.gz``.
        format: :obj:`"edgelist"`, :obj:`"adjlist"`, :obj:`"parquet"`, :obj:`"mtx"`, :obj:`"mat"`
            or :obj:`"npz"`. By default the suffix tells, and any other file is an edge list.
        source: The column of the edges' first ends, by name or by number from 0.
        target: The column of their second ends.
        weight: The column of the weights, or :obj:`False` for none. By default it is the one of
            a usual name, or, with no header, the third if that holds numbers.
        key: The matrix to take from a ``.mat`` or ``.npz`` file.
        **options: The :class:`TextOptions`.

    Raises:
        ReadError: If the file is malformed or ambiguous.
    """
    path = Path(path)
    format = find_format(path, format, _FORMATS)
    text = text_options(path, format, options)
    if format in MATRIX_FORMATS:
        refuse_unused(path, format, source=source, target=target)
        return from_matrix(read_matrix(path, format, key, _USUAL_KEYS, text.encoding), weight)
    refuse_unused(path, format, key=key)
    if format == "parquet":
        return from_edge_table(ArrowTable.from_parquet(path), source, target, weight)
    if format == "adjlist":
        refuse_unused(path, format, source=source, target=target, weight=weight or None)
        return _read_adjacency_list(path, text)

    return _read_edge_list(path, text, source, target, weight)


def _read_edge_list(
    path: Path, options: TextOptions, source: Column | None, target: Column | None, weight: Weight
) -> Data:
    blocks, top = peek(read_lines(path, options.encoding))
    if "".join(top[:1]).startswith("%%MatrixMarket"):
        raise ReadError(f"{path} is a Matrix Market file.", ("format", "mtx"))
    top = [line for line in top if line.strip() and line[0] not in "#%"]
    has_dicts = bool(top) and all(re.search(_ATTRIBUTES, line) for line in top)
    table = TextTable(
        path, options, num_ids=2, blocks=map(_weights_of_dicts, blocks) if has_dicts else blocks
    )
    if has_dicts and table.width != 3:
        raise ReadError(f"{path} has ids that hold its delimiter. Write it with another one.")
    try:
        data = from_edge_table(table, source, target, weight)
    except UnevenRowError as error:
        if table.names is None and len(set(map(len, table.sample))) > 2:
            raise ReadError(error.problem, ("format", "adjlist")) from None
        raise
    _refuse_doubtful_comments(table, data.node_names)
    if source is None:
        _refuse_matrix(table, data.num_edges)
    return data


def _weights_of_dicts(lines: Lines) -> Lines:
    weighted = pc.replace_substring_regex(lines.text, _WEIGHT_ATTRIBUTE, r"\1\2")
    return lines._replace(text=pc.replace_substring_regex(weighted, _ATTRIBUTES, r"\11"))


def _read_adjacency_list(path: Path, options: TextOptions) -> Data:
    table = TextTable(path, options, num_ids=2, is_ragged=True)
    owners, line, _, neighbors = table.cells(0)
    if pc.all(pc.ends_with(owners, ":")).as_py():
        owners = pc.utf8_slice_codeunits(owners, 0, -1)
    rows, names = number_ids([owners, neighbors])
    if joined := [name for name in names if "," in name and re.fullmatch(r"[\d, ]+", name)]:
        raise ReadError(f"{path} mixes delimiters, as in {shown(joined[0])}. Use one throughout.")
    _refuse_doubtful_comments(table, names)
    edge_index = np.stack([rows[line], rows[len(owners) :]])
    return build_graph(table.source, ["an adjacency list", *table.notes], edge_index, None, names)


def _refuse_matrix(table: TextTable, num_rows: int) -> None:
    is_square = table.width - num_rows in (0, 1) and table.width > _MAX_EDGE_COLUMNS
    if is_square and all(map(table.holds_numbers, range(1, table.width))):
        raise ReadError(
            f"{table.source} looks like an adjacency matrix, which is read only from .mtx, .mat or "
            f".npz. If it lists edges, name their ends with the options 'source' and 'target'."
        )


def _refuse_doubtful_comments(table: TextTable, names: list[str]) -> None:
    """Hashtags are ids, so a line that starts with one must not vanish as a comment."""
    doubtful = {n: text for n, text in table.comments.items() if re.match(r".\w", text)}
    doubtful.pop(table.header_line, None)
    if table.options.comments is not None or not doubtful:
        return
    known, initials = set(names), {name[0] for name in names}
    has_text_ids = not all(map(is_number, table.head(0)))
    for line, text in sorted(doubtful.items()):
        (row,) = table.split([text])
        is_like_an_edge = len(row) == table.width > 1 and (
            has_text_ids or (row[1] in known and not is_number(row[0][1:]))
        )
        if is_like_an_edge or text[0] in initials:
            raise ReadError(
                f"{table.source}, line {line}: {shown(text)} may be a comment or an edge.",
                ("comments", ""),
                ("comments", "#%"),
            )
