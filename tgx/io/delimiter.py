"""Which character parts the fields, and the spaces and quotes around them."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from tgx.io.vocabulary import NUMBER, is_number

# In order of preference. A space stands for any run of spaces and tabs.
DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
_QUOTED = r'"(?:[^"]|"")*"'
_SPACED_WITH_DECIMALS = re.compile(rf"[^\s,]+\s+[^\s,]+(\s+{NUMBER})+")


def find_delimiter(lines: list[str]) -> str:
    """Of those in most lines, the one that gives the most numeric ids, or else the preferred."""
    lines = [re.sub(_QUOTED, "q", line).strip(" ") for line in lines]
    lines = [line for line in lines if any(mark in line for mark in DELIMITERS)]
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;,"}
    counts[","] -= sum("," in line for line in lines if _SPACED_WITH_DECIMALS.fullmatch(line))

    def merit(mark: str) -> tuple[int, bool]:
        return sum(_numeric_ids(line, mark) for line in lines), counts.get(mark) == len(lines)

    return max([mark for mark in counts if 2 * counts[mark] > len(lines)] + [" "], key=merit)


def _numeric_ids(line: str, mark: str) -> int:
    cells = line.split(None if mark == " " else mark, 2)[:2]
    first, second = [*("," not in cell and is_number(cell.strip()) for cell in cells), 0, 0][:2]
    # One number before a space proves nothing, since "5 High Street" is a name.
    return 2 if first and second else int(first and mark != " ")


def is_padded(text: bytes, delimiter: str) -> bool:
    """Whether :func:`unpad` has anything to do, which is far quicker to tell than to do."""
    marks = ["\t", "  "] if delimiter == " " else [f" {delimiter}", f"{delimiter} "]
    return (b" " in text or delimiter == " ") and any(mark.encode() in text for mark in marks)


def unpad(lines: pa.Array, delimiter: str, quoting: bool) -> pa.Array:
    """Removes the spaces around fields, but none within quotes."""
    if not quoting or not pc.any(pc.match_substring(lines, '"')).as_py():
        if delimiter == " ":
            return pc.binary_join(pc.ascii_split_whitespace(lines), " ")
        cells = pc.split_pattern(lines, delimiter)
        trimmed = pa.ListArray.from_arrays(cells.offsets, pc.ascii_trim(cells.values, " "))
        return pc.binary_join(trimmed, delimiter)
    if delimiter == " ":
        spaced = pc.replace_substring_regex(lines, rf"({_QUOTED}|[^ \t]+)([ \t]+|$)", r"\1 ")
        return pc.ascii_rtrim(spaced, " ")
    mark = re.escape(delimiter)
    return pc.replace_substring_regex(lines, rf" *({_QUOTED}|[^{mark}]*?) *({mark}|$)", r"\1\2")


def first_broken_quote(lines: pa.Array, delimiter: str) -> int:
    """The first line with a quoted field that does not end at a delimiter, or -1."""
    mark = re.escape(delimiter)
    field = rf'(?:{_QUOTED}|[^"{mark}][^{mark}]*|)'
    return pc.index(pc.match_substring_regex(lines, f"^{field}(?:{mark}{field})*$"), False).as_py()
