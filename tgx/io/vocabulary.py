"""What a cell's text suggests: a number, a missing value, or the usual name of a column."""

import re

_THING = "(node|vertex|user|item|gene|protein|entity|author|paper|page|person|movie|product)"
_ENDS = {
    "source": "(source|src|from|origin|sender)",
    "target": "(target|tgt|trg|dst|dest|destination|to|receiver|recipient)",
}
# These match a name's letters alone.
_ROLES = {
    **{end: f"{_THING}?{word}{_THING}?(id|name)?" for end, word in _ENDS.items()},
    "id": "id|edgeid",
    "node": f"({_THING}|(head|tail|start|end|parent|child|subject|object){_THING}?)(id|name)?[ab]?"
    "|name|nodes|neighbou?rs?|friends?|follow(er|ee|ed)|cit(ed|ing)",
    "weight": "(edge)?weights?|wt|value|strength|count|(combined)?score|similarity|frequency"
    "|rating|gewicht|poids|peso",
    "label": "(node)?(labels?|class(es)?|category|categories|groups?|community)(id|name)?",
    "index": "index|unnamed|indexlevel",
}
# These match its words, as in "from_address" or "Interactor A".
_COMPOUND_ROLES = {
    **{end: rf"{word}[_ .-](?!date|time|type|label|year)[a-z]+" for end, word in _ENDS.items()},
    "node": r".*[_ .-](id[_ ]?\d?|interactor [ab])|\w+[_.]name",
}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf", "infinity", "?", "-"}

NUMBER = r"[-+]?(\d+([.,]\d*)*|[.,]\d+)([eE][-+]?\d+)?"
NODE_ROLES = ("source", "target", "id", "node")
# Names that are usual only as a pair.
PAIRS = (["u", "v"], ["i", "j"], ["v1", "v2"], ["x1", "x2"])


def stem(cell: str) -> str:
    """The letters alone, so that ``Node_1`` and ``node2`` are alike."""
    return re.sub(r"[\W\d_]", "", cell.lower())


def role(name: str) -> str | None:
    """What a column of this name usually holds."""
    name = re.sub(r"\(\w+\)$|:(int|float|double)$", "", name)  # Neo4j's annotations.
    words = re.sub("(?<=[a-z])(?=I[dD]$)", "_", name).lower()
    for text, patterns in ((stem(name), _ROLES), (words, _COMPOUND_ROLES)):
        for kind, pattern in patterns.items():
            if re.fullmatch(pattern, text):
                return kind
    return None


def is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_text(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def counts_up(cells: list[str], first: int = 0) -> bool:
    """Whether these are the numbers that a program gives to rows or columns of no name."""
    return cells == list(map(str, range(first, first + len(cells))))
