"""Delimited text. A sample settles its layout, and Arrow's CSV reader does the bulk."""

import csv
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tgx.io.delimiter import DELIMITERS, find_delimiter, first_broken_quote, is_padded, unpad
from tgx.io.errors import ReadError, listed, reading
from tgx.io.header import HeaderSearch, Row
from tgx.io.lines import Lines, joined, read_lines
from tgx.io.table import Batch, Cells, Table
from tgx.io.vocabulary import counts_up, role
from tgx.utils.checks import check_counts

COMMENT_MARKS = "#%"
_SAMPLE_ROWS = 200
# Takes the place of a delimiter of several characters.
_UNIT_SEPARATOR = "\x1f"


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    r"""The options that every reader of text takes. :obj:`None` leaves one to the reader.

    Args:
        delimiter: What stands between fields. A space stands for any run of spaces and tabs.
        header: Whether the first row, below any title, names the columns.
        skip_rows: The number of lines to skip at the top.
        comments: The characters that start a comment line, by default :obj:`"#%"`.
        decimal: :obj:`"."` or :obj:`","`. The other one may then group thousands.
        quoting: Whether double quotes enclose fields, or are characters like any other.
        encoding: The text's encoding.
    """

    delimiter: str | None = None
    header: bool | None = None
    skip_rows: int = 0
    comments: str | None = None
    decimal: str | None = None
    quoting: bool = True
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        check_counts(0, skip_rows=self.skip_rows)
        mark = self.delimiter
        if mark is not None and (not mark or not mark.isascii() or set(mark) & set('"\r\n\0')):
            raise ValueError(f"'delimiter' must be ASCII, with no quote or newline, got {mark!r}")
        if not isinstance(self.header, bool | None):  # To pandas, header=0 means that there is one.
            raise ValueError(f"'header' must be True, False or None, got {self.header!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"'decimal' must be '.' or ',', got {self.decimal!r}")


class TextTable(Table):
    """A text file's rows, less its blank rows, comments, titles and header.

    Args:
        path: The file.
        options: What the user settled.
        num_ids: How many fields at the start of a row are ids.
        known_ids: Ids that are known to be nodes.
        is_ragged: Whether rows may differ in length.
        blocks: The lines, if the caller has already begun to read them.

    Attributes:
        sample: The first rows.
        comments: The first comment lines, by number.
    """

    delimiter: str
    first_line: int

    def __init__(
        self,
        path: Path,
        options: TextOptions,
        *,
        num_ids: int,
        known_ids: Container[str] = (),
        is_ragged: bool = False,
        blocks: Iterable[Lines] | None = None,
    ) -> None:
        self.source, self.options, self.decimal = str(path), options, options.decimal
        self.comments: dict[int, str] = {}
        self._num_comments = 0
        blocks = blocks or read_lines(path, options.encoding)
        self._blocks: Iterator[Lines] = map(self._content, blocks)
        text, lines = self._peek()
        mark = options.delimiter or find_delimiter(text)
        self.delimiter = mark if len(mark) == 1 else _UNIT_SEPARATOR
        self.notes = [f"fields parted by {DELIMITERS.get(mark, repr(mark))}"]
        rows = self.split(text)
        if _has_row_names(text, rows, self.delimiter):
            rows[0].insert(0, "")

        widths = Counter(len(row) for row in rows if len(row) > 1) or Counter([1])
        self.width = widths.most_common(1)[0][0]
        self._min_width = max(_filled(row) for row in rows if len(row) == self.width)

        def is_full(row: Row) -> bool:
            if is_ragged:  # In an adjacency list, a lone id is a row too.
                return num_ids > 1 or _filled(row) > 1
            return self._fits(row) and _filled(row) > 1

        self.names, self.sample, self.header_line = None, rows, 0
        if options.header is not False:
            self._take_header(HeaderSearch(self.source, rows, lines, is_full, num_ids, known_ids))
        if not self.sample:
            raise ReadError(f"{path} has a header, but no rows.", ("header", False))
        self.first_line = lines[-len(self.sample)]
        if self.names is None:
            self.notes.append(f"no header (line {self.first_line} is data)")
        else:
            self.notes.append(f"line {self.header_line} is the header ({listed(self.names)})")
            self.width = len(self.names) if is_ragged else self.width
            self.names = self._padded(self.names)

    def _take_header(self, search: HeaderSearch) -> None:
        commented = self._commented_header(search.lines[0])
        position = search.find(is_required=bool(self.options.header) and not commented)
        if position is not None:
            self.header_line, self.names = search.lines[position], search.rows[position]
            self.sample = search.rows[position + 1 :]
            self.notes += [f"skipped {position} title line(s)"] * (position > 0)
        elif commented:
            self.header_line, self.names = commented

    def _commented_header(self, first_line: int) -> tuple[int, Row] | None:
        """The comment just above the rows, if it names their columns."""
        if not (line := max((n for n in self.comments if n < first_line), default=0)):
            return None
        (names,) = self.split([self.comments[line][1:].strip()])
        is_header = len(names) == self.width and sum(role(name) is not None for name in names) > 1
        return (line, names) if is_header else None

    def head(self, column: int) -> list[str]:
        return [row[column] for row in self.sample if column < len(row)]

    def split(self, lines: list[str]) -> list[Row]:
        """Each line's fields. A quote that is left open ends with its line."""
        bare = unpad(pa.array(lines), self.delimiter, self.options.quoting)
        return [self._rows(bare[i : i + 1])[0] for i in range(len(lines))]

    def batches(self) -> Iterator[Batch]:
        for lines, text in self._body():
            columns = self._even_columns(text) or self._uneven_columns(lines)
            yield Batch(self, columns, lines.number)

    def cells(self, id_column: int) -> Cells:
        parts = []
        for lines, text in self._body():
            if id_column < self.width and (columns := self._even_columns(text)):
                row, column = np.divmod(np.arange(len(lines.number) * self.width), self.width)
                ids, cells = columns[id_column], pa.concat_arrays(columns)
                cells = cells.take(column * len(ids) + row)
            else:
                rows = self._rows(lines.text)
                ids = pa.array([row[id_column] if id_column < len(row) else "" for row in rows])
                lists = pa.array(rows, pa.list_(pa.string()))
                row, cells = pc.list_parent_indices(lists).to_numpy(), lists.flatten()
                column = np.arange(len(row)) - lists.offsets.to_numpy()[row]
            ids = Batch(self, [ids] * (id_column + 1), lines.number).ids(id_column)
            keep = column != id_column
            parts.append(Cells(ids, row[keep], column[keep], cells.filter(keep)))
        return Cells.concat(parts)

    def _even_columns(self, text: bytes) -> list[pa.Array] | None:
        """The columns, if each row has the table's width."""
        names = list(map(str, range(self.width)))
        read = pa.csv.ReadOptions(use_threads=False, block_size=len(text) + 2, column_names=names)
        parse = pa.csv.ParseOptions(
            delimiter=self.delimiter, quote_char=self.options.quoting and '"'
        )
        convert = pa.csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.string())
        )
        try:
            # Arrow would take a first id that starts with U+FEFF for a byte order mark.
            table = pa.csv.read_csv(pa.BufferReader(b"\n" + text), read, parse, convert)
        except pa.ArrowInvalid:
            return None
        return [column.combine_chunks() for column in table.columns]

    def _content(self, lines: Lines) -> Lines:
        if self.options.skip_rows >= lines.number[0]:
            lines = lines.without(pa.array(lines.number <= self.options.skip_rows))
        lines = Lines(pc.ascii_trim(lines.text, " "), lines.number)
        if len(mark := self.options.delimiter or "") > 1:
            lines = Lines(pc.replace_substring(lines.text, mark, _UNIT_SEPARATOR), lines.number)
        for mark in COMMENT_MARKS if self.options.comments is None else self.options.comments:
            is_comment = pc.starts_with(pc.ascii_ltrim(lines.text, "\t"), mark)
            if is_comment.true_count > 0:
                self._note_comments(lines.without(pc.invert(is_comment)))
                lines = lines.without(is_comment)
        return lines

    def _note_comments(self, comments: Lines) -> None:
        self._num_comments += len(comments.text)
        if len(self.comments) < _SAMPLE_ROWS:
            text = comments.text[:_SAMPLE_ROWS].to_pylist()
            self.comments |= zip(comments.number.tolist(), text, strict=False)

    def _peek(self) -> tuple[list[str], list[int]]:
        """The first lines that hold anything, and their numbers."""
        seen: list[Lines] = []
        text: list[str] = []
        numbers: list[int] = []
        for lines in self._blocks:
            filled = lines.without(pc.equal(pc.ascii_trim(lines.text, "".join(DELIMITERS)), ""))
            seen += [lines] * (len(filled.text) > 0)
            text += filled.text[:_SAMPLE_ROWS].to_pylist()
            numbers += filled.number[:_SAMPLE_ROWS].tolist()
            if len(text) > 2:
                break
        if not text and self._num_comments:
            raise ReadError(f"{self.source} holds only comments.", ("comments", ""))
        if not text:
            raise ReadError(f"{self.source} has no rows.")
        self._blocks = chain(seen, self._blocks)
        return text, numbers

    def _body(self) -> Iterator[tuple[Lines, bytes]]:
        """Lines of data with no padding, each block also as one text."""
        delimiter, quoting = self.delimiter, self.options.quoting
        for lines in self._blocks:
            if len(lines.text) > 0 and lines.number[0] <= self.header_line:
                lines = lines.without(pa.array(lines.number <= self.header_line))
            lines = lines.without(pc.equal(pc.ascii_ltrim(lines.text, f" \t{delimiter}"), ""))
            if len(lines.text) == 0:
                continue
            if is_padded(text := joined(lines.text), delimiter):
                lines = Lines(unpad(lines.text, delimiter, quoting), lines.number)
                text = joined(lines.text)
            if quoting and b'"' in text and (row := first_broken_quote(lines.text, delimiter)) >= 0:
                raise ReadError(
                    f"{self.source}, line {lines.number[row]}: a quoted field does not end at a "
                    f"delimiter. A field cannot span lines.",
                    ("quoting", False),
                )
            yield lines, text
        self.notes += [f"{self._num_comments:,} comment line(s)"] * (self._num_comments > 0)

    def _rows(self, lines: pa.Array) -> list[Row]:
        quote = '"' if self.options.quoting else None
        with reading(self.source, "a table"):
            return list(csv.reader(lines.to_pylist(), delimiter=self.delimiter, quotechar=quote))

    def _fits(self, row: Row) -> bool:
        """Whether a row has the table's width, give or take empty fields at its end."""
        return len(row) >= self._min_width and _filled(row) <= self.width

    def _padded(self, row: Row) -> Row:
        return (row + [""] * self.width)[: self.width]

    def _uneven_columns(self, lines: Lines) -> list[pa.Array]:
        rows = self._rows(lines.text)
        for row, line in zip(rows, lines.number, strict=True):
            if not self._fits(row):
                # A header that lacks one name may leave out that of the row names.
                may_be_title = line == self.first_line and not 1 < len(row) == self.width - 1
                raise UnevenRowError(
                    f"{self.source}, line {line}: found {len(row)} field(s) ({listed(row)}), but "
                    f"the table has {self.width}, with {self.notes[0]}.",
                    *[("skip_rows", int(line))] * bool(may_be_title),
                )
        return [pa.array(column) for column in zip(*map(self._padded, rows), strict=True)]


class UnevenRowError(ReadError):
    """A row with too few or too many fields."""


def _has_row_names(text: list[str], rows: list[Row], delimiter: str) -> bool:
    """Whether R's write.table wrote this, whose header has no field above the row numbers."""
    is_short = len(rows) > 1 and all(len(row) == len(rows[0]) + 1 for row in rows[1:])
    is_quoted = delimiter in " \t" and all(line.startswith('"') for line in text)
    return is_short and is_quoted and counts_up([row[0] for row in rows[1:]], first=1)


def _filled(row: Row) -> int:
    """The length of a row without the empty fields at its end."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1]), 0)
