"""What the readers see of a table, whether it comes from text, from Parquet or from memory."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tgx.io.errors import ReadError, listed, reading, shown
from tgx.io.numbers import parse_numbers
from tgx.io.vocabulary import counts_up, is_number, role

MAX_PARQUET_ROWS = 2_000_000_000

_MAX_NAMED_COLUMNS = 5

Column = str | int


class Cells(NamedTuple):
    """A table's ids, and the row, column and text of every other cell that is filled."""

    ids: pa.Array
    row: np.ndarray
    column: np.ndarray
    text: pa.Array

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """Stacks batches, whose rows each count from 0, and drops their empty cells."""
        ids, rows, columns, texts = zip(*parts, strict=True)
        starts = np.cumsum([0, *map(len, ids[:-1])])
        row = np.concatenate([row + start for row, start in zip(rows, starts, strict=True)])
        text = pa.concat_arrays(texts)
        keep = np.asarray(pc.not_equal(text.fill_null(""), ""))
        return cls(
            pa.concat_arrays(ids), row[keep], np.concatenate(columns)[keep], text.filter(keep)
        )


class Table(ABC):
    """Columns that are read once, batch by batch.

    Attributes:
        source: What to call it in messages.
        names: The names of the columns, or :obj:`None` if it has no header.
        width: The number of columns.
        notes: Each choice that was made in reading it.
        index_column: Where the ids are, if no name tells.
        first_line: In text, the first line of data, which might be a title instead.
    """

    source: str
    names: list[str] | None
    width: int
    notes: list[str]
    index_column: int = 0
    first_line: int | None = None
    decimal: str | None = None
    delimiter: str | None = None

    @abstractmethod
    def batches(self) -> Iterator[Batch]: ...

    @abstractmethod
    def cells(self, id_column: int) -> Cells:
        """The table as text, for rows that hold any number of values."""

    @abstractmethod
    def head(self, column: int) -> list[str]:
        """The first cells of a column, as text."""

    def holds_numbers(self, column: int) -> bool:
        """Whether any of the first rows has a number there."""
        return any(
            is_number(c) or c.lower().strip("+-") in ("nan", "inf") for c in self.head(column)
        )

    @property
    def roles(self) -> list[str | None]:
        if self.names is None:
            return [None] * self.width
        return [role(name or ("index" if i == 0 else "")) for i, name in enumerate(self.names)]

    def label(self, column: int) -> str:
        names = self.names or []
        return f"column {shown(names[column]) if column < len(names) else column}"

    def ignored(self, used: Container[int | None]) -> list[str]:
        """A note on the other columns, if there are any."""
        others = [self.label(i) for i in range(self.width) if i not in used]
        more = ", ..." * (len(others) > _MAX_NAMED_COLUMNS)
        return [f"ignored {', '.join(others[:_MAX_NAMED_COLUMNS])}{more}"] if others else []

    def positions(self, columns: Column | Sequence[Column]) -> list[int]:
        return list(map(self.position, [columns] if isinstance(columns, Column) else columns))

    def position(self, column: Column) -> int:
        """Finds a column by its name, in any case, or by its number from 0."""
        names = self.names or []
        if isinstance(column, str):
            for found in (names, [name.lower() for name in names]):
                if (key := column if found is names else column.lower()) in found:
                    return found.index(key)
        if str(column).isdecimal() and int(column) < self.width:
            return int(column)
        raise ReadError(
            f"{self.source} has no column {column!r}. Its columns are numbered from 0 to "
            f"{self.width - 1}" + (f", and named {listed(names)}." if names else ".")
        )


@dataclass
class Batch:
    """Some rows of a table, and the line (or row number) of each."""

    table: Table
    columns: Sequence[pa.Array]
    lines: np.ndarray

    def error(self, row: int, problem: str, *remedies: tuple[str, Any]) -> ReadError:
        unit = "row" if isinstance(self.table, ArrowTable) else "line"
        return ReadError(f"{self.table.source}, {unit} {self.lines[row]}: {problem}", *remedies)

    def ids(self, column: int) -> pa.StringArray:
        cells, label = self.columns[column], self.table.label(column)
        if pa.types.is_floating(cells.type):
            values = cells.to_numpy(zero_copy_only=False)
            is_exact = (values == values.round()) & (np.spacing(abs(values)) <= 1)
            if not is_exact.all():
                row = int(is_exact.argmin())
                raise self.error(row, f"{label} holds {values[row]}, which is no exact id.")
            cells = cells.cast(pa.int64(), safe=False)
        with reading(f"{self.table.source}, {label},", "ids"):
            cells = cells.cast(pa.string())
        if (row := pc.index(pc.binary_length(cells).fill_null(0), 0).as_py()) >= 0:
            line = int(self.lines[row])
            remedies = [("skip_rows", line)] if line == self.table.first_line else []
            raise self.error(row, f"the id in {label} is empty.", *remedies)
        return cells

    def ids_or_integers(self, column: int) -> pa.Array:
        """Like :meth:`ids`, but a full column of integers is spared the way through text."""
        cells = self.columns[column]
        is_whole = pa.types.is_signed_integer(cells.type) and cells.null_count == 0
        return cells if is_whole else self.ids(column)

    def numbers(self, columns: Sequence[int], *remedies: tuple[str, Any]) -> np.ndarray:
        """These columns side by side, all finite and within the range of float32."""

        def refuse(index: int, problem: str, *own: tuple[str, Any]) -> ReadError:
            column, row = divmod(index, len(self.lines))
            cell = self.columns[columns[column]][row].as_py()
            place = f"{shown('' if cell is None else str(cell))} in"
            problem = f"{place} {self.table.label(columns[column])} {problem}"
            return self.error(row, problem, *(own or remedies))

        cells = [self.columns[column] for column in columns]
        is_typed = all(pa.types.is_primitive(column.type) for column in cells)
        with reading(self.table.source, "numbers"):
            kind = pa.float64() if is_typed else pa.string()
            flat = pa.concat_arrays([column.cast(kind, safe=False) for column in cells])
        values = parse_numbers(flat, self.table.decimal, self.table.delimiter, refuse)
        return values.reshape(len(columns), -1).T


class ArrowTable(Table):
    def __init__(self, source: str, table: pa.Table) -> None:
        self.source, self.table, self.width = source, table, table.num_columns
        is_unnamed = counts_up([name for name in table.column_names if role(name) != "index"])
        self.names = None if is_unnamed else table.column_names
        self.notes = []
        if table.num_rows == 0:
            raise ReadError(f"{source} has no rows.")

    @classmethod
    def from_parquet(cls, path: Path) -> Self:
        from pyarrow.parquet import ParquetFile

        with reading(path, "Parquet"), path.open("rb") as file:
            parquet = ParquetFile(file)
            if parquet.metadata.num_rows > MAX_PARQUET_ROWS:
                raise ValueError(f"it claims more rows than the limit of {MAX_PARQUET_ROWS:,}")
            columns = parquet.read()
            # pandas writes a frame's index last, or only describes it if it is a range.
            index, *_ = (columns.schema.pandas_metadata or {}).get("index_columns") or [None]
            if isinstance(index, dict) and (
                index["name"] or (index["start"], index["step"]) != (0, 1)
            ):
                ids = index["start"] + index["step"] * np.arange(len(columns))
                index = str(index["name"] or "index")
                columns = columns.append_column(index, pa.array(ids))
        table = cls(str(path), columns)
        table.index_column = columns.column_names.index(index) if isinstance(index, str) else 0
        table.notes.append("Parquet")
        return table

    def batches(self) -> Iterator[Batch]:
        start = 1
        for batch in self.table.to_batches(1 << 20):
            if len(batch) > 0:
                yield Batch(self, batch.columns, np.arange(start, start := start + len(batch)))

    def cells(self, id_column: int) -> Cells:
        parts = []
        for batch in self.batches():
            rows, texts = [], []
            for i, cells in enumerate(batch.columns):
                row = np.arange(0 if i == id_column else len(cells))
                if _is_list(cells.type):
                    row, cells = pc.list_parent_indices(cells).to_numpy(), cells.flatten()
                rows.append(row)
                with reading(f"{self.source}, {self.label(i)},", "text"):
                    texts.append(cells[: len(row)].cast(pa.string()))
            column = np.repeat(np.arange(self.width), list(map(len, rows)))
            ids = batch.ids(id_column)
            parts.append(Cells(ids, np.concatenate(rows), column, pa.concat_arrays(texts)))
        return Cells.concat(parts)

    def head(self, column: int) -> list[str]:
        return list(map(str, self.table.column(column)[:100].to_pylist()))

    def holds_numbers(self, column: int) -> bool:
        kind = self.table.column(column).type
        kind = kind.value_type if _is_list(kind) else kind
        return (
            pa.types.is_boolean(kind)
            or pa.types.is_floating(kind)
            or pa.types.is_integer(kind)
            or super().holds_numbers(column)
        )


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
