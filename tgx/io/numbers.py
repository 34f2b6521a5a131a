"""Numbers from text, with a decimal point or a decimal comma."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
# The least number that rounds to an infinite float32.
FLOAT32_OVERFLOW = 2.0**128 - 2.0**103
_GROUPED = r"^[-+]?[1-9]\d{0,2}(MARK\d{3})+(\D\d*)?$"

# Builds the error for a cell from its position, the problem, and any options that settle it.
Refuse = Callable[..., Exception]


def parse_numbers(
    cells: pa.Array, decimal: str | None, delimiter: str | None, refuse: Refuse
) -> np.ndarray:
    """Finite numbers that float32 can hold, as float64."""
    if decimal is None and delimiter == ";" and pa.types.is_string(cells.type):
        _refuse_thousands_points(cells, refuse)
    try:
        parsed = (cells if decimal != "," else _with_points(cells, decimal)).cast(pa.float64())
    except pa.ArrowInvalid:
        cells = _with_points(cells, decimal or _find_decimal(cells, delimiter, refuse))
        if (index := pc.index(pc.match_substring_regex(cells, f"^{PLAIN}$"), False).as_py()) >= 0:
            raise refuse(index, "is not a number.") from None
        parsed = cells.cast(pa.float64())
    values = parsed.to_numpy(zero_copy_only=False)
    if not (is_usable := abs(values) < FLOAT32_OVERFLOW).all():
        raise refuse(int(is_usable.argmin()), "is not a finite number of float32's range.")
    return values


def _refuse_thousands_points(cells: pa.Array, refuse: Refuse) -> None:
    """Where semicolons part the fields, 1.250 may well be over a thousand."""
    has_point = pc.match_substring(cells, ".")
    is_bare = pc.match_substring_regex(cells.filter(has_point), r"^[-+]?[1-9]\d{0,2}(\.\d{3})+$")
    if pc.all(is_bare).as_py():
        problem = "has a point that may mark decimals or thousands."
        raise refuse(pc.index(has_point, True).as_py(), problem, ("decimal", ","), ("decimal", "."))


def _find_decimal(cells: pa.Array, delimiter: str | None, refuse: Refuse) -> str:
    for decimal, mark in (".,", ",."):
        if pc.any(pc.match_substring_regex(cells, rf"\d[{mark}]\d{{3}}[{decimal}]\d")).as_py():
            return decimal
    has_comma = pc.match_substring_regex(cells, r"^[-+\d.]*,[\d.,eE+-]*$")
    if has_comma.true_count == 0:
        return "."
    may_all_group = pc.all(_is_grouped(cells.filter(has_comma), ",")).as_py()
    if pc.any(pc.match_substring(cells, ".")).as_py() or (may_all_group and delimiter != ";"):
        problem = "has a comma that may mark decimals or thousands."
        raise refuse(pc.index(has_comma, True).as_py(), problem, ("decimal", ","), ("decimal", "."))
    return ","


def _with_points(cells: pa.Array, decimal: str) -> pa.Array:
    mark = "," if decimal == "." else "."
    if pc.any(pc.match_substring(cells, mark)).as_py():
        cells = pc.if_else(_is_grouped(cells, mark), pc.replace_substring(cells, mark, ""), cells)
    return pc.replace_substring(cells, decimal, ".")


def _is_grouped(cells: pa.Array, mark: str) -> pa.Array:
    return pc.match_substring_regex(cells, _GROUPED.replace("MARK", re.escape(mark)))
