"""Whether a table's first rows are titles, column names or data."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from enum import Enum, auto

from tgx.io.errors import ReadError, listed
from tgx.io.vocabulary import (
    NODE_ROLES,
    PAIRS,
    counts_up,
    is_missing,
    is_number,
    is_text,
    role,
    stem,
)

_MAX_TITLE_ROWS = 10
_JUDGED_COLUMNS = 16
_MOSTLY = 0.8

Row = list[str]


class Verdict(Enum):
    DATA = auto()
    USUAL_NAMES = auto()
    TEXT_ABOVE_NUMBERS = auto()
    UNCLEAR = auto()


@dataclass
class HeaderSearch:
    """Judges a sample of rows from the top of a file.

    Args:
        source: The file's name.
        rows: The sample.
        lines: The line number of each row.
        is_full: Whether a row has the shape of the table's rows, and so is no plain title.
        num_ids: How many fields at the start of a row are ids.
        known_ids: Ids that are known to be nodes.
    """

    source: str
    rows: list[Row]
    lines: list[int]
    is_full: Callable[[Row], bool]
    num_ids: int
    known_ids: Container[str]

    def find(self, is_required: bool) -> int | None:
        """The position of the header. The rows above it are titles."""
        top = [i for i, row in enumerate(self.rows[: _MAX_TITLE_ROWS + 1]) if self.is_full(row)]
        # Further down, only usual names count, and judging a row takes a pass over the sample.
        verdicts = {i: self._judge(i) for i in top if i in top[:2] or _may_name(self.rows[i])}
        named = [i for i in verdicts if verdicts[i] is Verdict.USUAL_NAMES]
        if named and not any(self._may_be_data(i, named[0]) for i in range(named[0])):
            return named[0]
        if top and (is_required or verdicts[top[0]] is Verdict.TEXT_ABOVE_NUMBERS):
            return top[0]

        later = [i for i in top[1:2] if verdicts[i] is Verdict.TEXT_ABOVE_NUMBERS]
        if unclear := named or [i for i in later if not self._may_be_data(top[0], i)]:
            raise ReadError(
                f"{self._place(unclear[0])} looks like a header, but what stands above it may be "
                f"a title or data.",
                ("skip_rows", self.lines[unclear[0]] - 1),
                ("header", False),
            )
        if top and verdicts[top[0]] is Verdict.UNCLEAR:
            problem = f"{self._place(top[0])} may be a header or data."
            raise ReadError(problem, ("header", True), ("header", False))
        return None

    def _place(self, i: int) -> str:
        return f"{self.source}, line {self.lines[i]}: {listed(self.rows[i])}"

    def _may_be_data(self, i: int, header: int) -> bool:
        row, numeric = self.rows[i], _numeric_shares(self.rows[header + 1 :])
        return self.is_full(row) and not any(
            share == 1 and is_text(cell) for cell, share in zip(row, numeric, strict=False)
        )

    def _judge(self, position: int) -> Verdict:
        row, *below = (row[:_JUDGED_COLUMNS] for row in self.rows[position:])
        below = [other for other in below if other != row]
        # Beside "node7" and "node8", "node1" is one more id, and no name.
        stems = {stem(cell) for other in below for cell in other}
        stems |= {stem(c) for other in self.rows[:position] for c in other if c[-1:].isdigit()}
        named = [i for i, cell in enumerate(row) if role(cell) and stem(cell) not in stems]
        if _is_pair(row) and not stems & set(map(stem, row[:2])):
            named = [0, 1]
        if any(map(is_number, row[: self.num_ids])):
            named = []
        shares = _numeric_shares(below)[: len(row)]
        return self._by_names(row, named, below, shares) or self._by_rows_below(
            row, named, below, shares
        )

    def _by_names(
        self, row: Row, named: list[int], below: list[Row], shares: list[float]
    ) -> Verdict | None:
        seen = {cell for other in below for cell in other}
        could_be_names = counts_up(row[1:]) or all(is_text(c) and c not in seen for c in row[1:])
        # pandas and R leave the column of row names unnamed.
        is_first_named = (
            len(row) > self.num_ids if row[0] == "" else named == [0] and self.num_ids == 1
        )
        if len(named) > 1 or (could_be_names and is_first_named and row[0] not in self.known_ids):
            return Verdict.USUAL_NAMES
        if counts_up(row) and 0 in shares[:2]:
            return Verdict.UNCLEAR
        return Verdict.DATA if row[0] in self.known_ids else None

    def _by_rows_below(
        self, row: Row, named: list[int], below: list[Row], shares: list[float]
    ) -> Verdict:
        ids = row[: self.num_ids]
        recurs = any(cell in other[: self.num_ids] for other in below for cell in ids)
        numeric = [i for i, share in enumerate(shares) if share >= _MOSTLY]
        text = [i for i in numeric if is_text(row[i])]
        if not text:
            usual = [role(cell) in NODE_ROLES and not any(map(str.isdigit, cell)) for cell in ids]
            is_unclear = self.num_ids > 1 and (all(usual) or (any(usual) and not recurs))
            return Verdict.UNCLEAR if is_unclear else Verdict.DATA
        if set(text) & set(named):
            return Verdict.USUAL_NAMES
        if recurs:
            return Verdict.DATA if numeric[0] < self.num_ids else Verdict.UNCLEAR
        is_clear = any(shares[i] == 1 for i in text) and not any(is_number(row[i]) for i in numeric)
        return Verdict.TEXT_ABOVE_NUMBERS if is_clear else Verdict.UNCLEAR


def _is_pair(row: Row) -> bool:
    return [cell.lower() for cell in row[:2]] in PAIRS


def _may_name(row: Row) -> bool:
    return row[0] == "" or _is_pair(row) or any(map(role, row[:_JUDGED_COLUMNS]))


def _numeric_shares(rows: list[Row]) -> list[float]:
    """For each column, the share of numbers among the cells that hold anything."""
    shares = []
    for i in range(min(max(map(len, rows), default=0), _JUDGED_COLUMNS)):
        cells = [row[i] for row in rows if i < len(row) and not is_missing(row[i])]
        shares.append(sum(map(is_number, cells)) / max(len(cells), 1))
    return shares
