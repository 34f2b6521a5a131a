"""Joining a file's rows to a graph's nodes by id."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from torch import Tensor

from tgx.io.errors import ReadError, listed
from tgx.io.lines import Lines
from tgx.io.table import Column, Table
from tgx.io.text_table import COMMENT_MARKS, TextOptions, TextTable
from tgx.io.vocabulary import counts_up, stem

# Among fewer ids, a match after a shift may well be chance.
_MIN_SHIFTED_IDS = 20
_INTEGER = r"^(0|-?[1-9]\d{0,17})$"


class UnmatchedIdsWarning(UserWarning):
    """A file has ids that the graph lacks, or lacks rows that the graph needs."""


@dataclass(frozen=True)
class NodeValues:
    r"""A file's content, with one row for each node. It prints as a summary.

    Attributes:
        values: The features, the embedding or the labels. A node that the file lacks has zeros,
            or the class -1.
        node_names: The id of each row.
        found_mask: The nodes that the file has.
        missing: The ids of all other nodes.
        unmatched: The file's ids that are no node.
        repeated: The ids that the file has more than once.
        summary: How the file was read, and how its ids matched.
        class_names: For labels, the name of each class.
        column_names: For a table with a header, the names of the columns in :attr:`values`.
    """

    values: Tensor
    node_names: list[str] = field(repr=False)
    found_mask: Tensor = field(repr=False)
    missing: list[str] = field(repr=False)
    unmatched: list[str] = field(repr=False)
    repeated: list[str] = field(repr=False)
    summary: str
    class_names: list[str] | None = field(default=None, repr=False)
    column_names: list[str] | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return self.summary


@dataclass(frozen=True)
class Join:
    """Where each of a file's ids belongs.

    Attributes:
        node: For each id of the file, its node, or -1.
    """

    source: str
    node_names: list[str]
    node: np.ndarray
    unmatched: list[str]

    @classmethod
    def of(cls, source: str, ids: pa.Array, node_names: list[str], id_offset: int | None) -> Self:
        names = pa.array(node_names, pa.string())
        if id_offset and not _are_integers(ids):
            raise ReadError(f"{source} has ids that are no whole numbers, so they take no offset.")
        node = _look_up(_shifted(ids, id_offset) if id_offset else ids, names)
        join = cls(source, node_names, node, pc.unique(ids.filter(node < 0)).to_pylist())
        if (node < 0).all():
            raise ReadError(
                f"{source} shares no id with the graph. It has {listed(join.unmatched)}, and the "
                f"graph has {listed(node_names)}."
            )
        if id_offset is None and join.unmatched and len(ids) >= _MIN_SHIFTED_IDS:
            join._refuse_shifted_ids(ids, names)
        return join

    def _refuse_shifted_ids(self, ids: pa.Array, names: pa.Array) -> None:
        """Ids from 1 nearly all match ids from 0, and give each node the row of another."""
        for offset in (-1, 1) if _are_integers(ids) else ():
            if _look_up(_shifted(ids, offset), names).min() >= 0:
                raise ReadError(
                    f"{self.source} seems to count its ids from another start than the graph: "
                    f"adding {offset} makes them all match. As they are, {self._mismatches()}.",
                    ("id_offset", offset),
                    ("id_offset", 0),
                )

    @property
    def counts(self) -> np.ndarray:
        """How often the file has each node."""
        return np.bincount(self.node + 1, minlength=len(self.node_names) + 1)[1:]

    def names(self, mask: np.ndarray) -> list[str]:
        return [self.node_names[i] for i in np.flatnonzero(mask)]

    def _mismatches(self) -> str:
        kinds = {
            "node(s) are not in the file": self.names(self.counts == 0),
            "id(s) are not in the graph": self.unmatched,
            "id(s) are repeated": self.names(self.counts > 1),
        }
        return "; ".join(
            f"{len(ids):,} {kind} ({listed(ids)})" for kind, ids in kinds.items() if ids
        )

    def result(
        self,
        values: Tensor,
        notes: list[str],
        class_names: list[str] | None = None,
        *,
        needs_all: bool = False,
    ) -> NodeValues:
        counts = self.counts
        matched = f"{np.count_nonzero(counts):,} of {len(counts):,} nodes matched"
        summary = (
            f"{self.source}: {'; '.join(filter(None, [matched, self._mismatches(), *notes]))}."
        )
        if self.unmatched or (needs_all and not counts.all()):
            warnings.warn(summary, UnmatchedIdsWarning, stacklevel=3)
        found_mask = values.new_tensor(counts > 0).bool()
        missing, repeated = self.names(counts == 0), self.names(counts > 1)
        return NodeValues(
            values,
            self.node_names,
            found_mask,
            missing,
            self.unmatched,
            repeated,
            summary,
            class_names,
        )


def node_text_table(
    path: Path,
    options: TextOptions,
    node_names: list[str],
    *,
    is_ragged: bool = False,
    blocks: Iterable[Lines] | None = None,
) -> TextTable:
    """A text file with a row for each node, in which no node's row passes for a comment."""
    if options.comments is None:
        initials = {name[:1] for name in node_names} or set(COMMENT_MARKS)
        options = replace(options, comments="".join(set(COMMENT_MARKS) - initials))
    known_ids = set(node_names)
    return TextTable(
        path, options, num_ids=1, known_ids=known_ids, is_ragged=is_ragged, blocks=blocks
    )


def find_id_column(table: Table, given: Column | None, node_names: list[str]) -> int:
    """The column that was given, or the one of the most usual name, or else the frame's index."""
    if given is not None:
        return table.position(given)
    roles, names = table.roles, table.names or []
    plain = [i for i, name in enumerate(names) if stem(name) in ("id", "node", "nodeid")]
    if plain:
        return plain[0]
    has_row_numbers = roles[0] == "index" and any(counts_up(table.head(0), n) for n in (0, 1))
    if table.index_column or (roles[0] == "index" and not has_row_numbers):
        return table.index_column
    if "node" in roles:
        return roles.index("node")
    if has_row_numbers and table.width > 2:
        second = table.head(1)
        if len(set(second).intersection(node_names)) == len(second):
            problem = f"{table.source}: the ids may be its row numbers, or in {table.label(1)}."
            raise ReadError(problem, ("id_column", 0), ("id_column", 1))
    return 0


def _look_up(ids: pa.Array, names: pa.Array) -> np.ndarray:
    if ids.equals(names):  # A file in the graph's own order needs no hashing.
        return np.arange(len(ids))
    return pc.index_in(ids, value_set=names).fill_null(-1).to_numpy().astype(np.int64)


def _are_integers(ids: pa.Array) -> bool:
    return pc.all(pc.match_substring_regex(ids, _INTEGER)).as_py()


def _shifted(ids: pa.Array, offset: int) -> pa.Array:
    return pc.add(ids.cast(pa.int64()), offset).cast(pa.string())
