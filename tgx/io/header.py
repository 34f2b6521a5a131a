"""Whether a table's first rows are titles, column names or data."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from enum import Enum, auto

from tgx.io.errors import ReadError, listed
from tgx.io.vocabulary import NODE_ROLES, is_missing, is_number, is_text, role, stem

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
        fits: Whether a row has as many fields as the table.
        num_ids: How many fields at the start of a row are ids.
        known_ids: Ids that are known to be nodes.
    """

    source: str
    rows: list[Row]
    lines: list[int]
    fits: Callable[[Row], bool]
    num_ids: int
    known_ids: Container[str]

    def find(self, is_required: bool) -> int | None:
        """The position of the header. The rows above it are titles."""
        top = [i for i, row in enumerate(self.rows[: _MAX_TITLE_ROWS + 1]) if self._is_full(row)]
        verdicts = {i: self._judge(i) for i in top}
        named = [i for i in top if verdicts[i] is Verdict.USUAL_NAMES]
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

    def _is_full(self, row: Row) -> bool:
        return self.fits(row) and sum(map(bool, row)) > 1

    def _may_be_data(self, i: int, header: int) -> bool:
        row, numeric = self.rows[i], _numeric_shares(self.rows[header + 1 :])
        return self._is_full(row) and not any(
            share == 1 and is_text(cell) for cell, share in zip(row, numeric, strict=False)
        )

    def _judge(self, position: int) -> Verdict:
        above, (row, *below) = self.rows[:position], self.rows[position:]
        is_numbered = row[1:] == list(map(str, range(len(row) - 1)))
        if row[0] == "" and is_numbered and len(row) > self.num_ids:
            return Verdict.USUAL_NAMES  # As pandas writes a frame that has no names.

        row, ids = row[:_JUDGED_COLUMNS], row[: self.num_ids]
        below = [other[:_JUDGED_COLUMNS] for other in below if other[: len(row)] != row]
        # Above "node7" and "node8", "node1" is one more id, and no name.
        stems = {stem(cell) for other in below for cell in other}
        stems |= {stem(cell) for other in above for cell in other if cell[-1:].isdigit()}
        named = [i for i, cell in enumerate(row) if role(cell) and stem(cell) not in stems]
        if len(named) > 1 and not any(map(is_number, ids)):
            return Verdict.USUAL_NAMES
        if row[0] in self.known_ids:
            return Verdict.DATA
        if self.num_ids == 1 and (0 in named or row[0] == ""):
            return Verdict.USUAL_NAMES

        recurs = any(cell in other[: self.num_ids] for other in below for cell in ids)
        shares = dict(zip(range(len(row)), _numeric_shares(below), strict=False))
        numeric = [i for i, share in shares.items() if share >= _MOSTLY]
        if text := [i for i in numeric if is_text(row[i])]:
            if any(i in named for i in text) and not any(map(is_number, ids)):
                return Verdict.USUAL_NAMES
            if recurs:
                return Verdict.DATA if numeric[0] < self.num_ids else Verdict.UNCLEAR
            is_clear = any(shares[i] == 1 for i in text)
            is_clear &= not any(is_number(row[i]) for i in numeric)
            return Verdict.TEXT_ABOVE_NUMBERS if is_clear else Verdict.UNCLEAR

        usual = [role(cell) in NODE_ROLES and not any(map(str.isdigit, cell)) for cell in ids]
        return Verdict.UNCLEAR if all(usual) or (any(usual) and not recurs) else Verdict.DATA


def _numeric_shares(rows: list[Row]) -> list[float]:
    """For each column, the share of numbers among the cells that hold anything."""
    shares = []
    for i in range(min(max(map(len, rows), default=0), _JUDGED_COLUMNS)):
        cells = [row[i] for row in rows if i < len(row) and not is_missing(row[i])]
        shares.append(sum(map(is_number, cells)) / max(len(cells), 1))
    return shares
