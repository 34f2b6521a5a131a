"""What a cell's text suggests: a number, a missing value, or the usual name of a column."""

import re

_THING = "(node|vertex|user|item|gene|protein|entity|author|paper|page|person|movie|product)"
_ROLES = {
    "source": f"{_THING}?(source|src|from|origin|sender){_THING}?(id|name)?",
    "target": f"{_THING}?(target|tgt|trg|dst|dest|destination|to|receiver|recipient)"
    f"{_THING}?(id|name)?",
    "id": "id|edgeid",
    "node": f"({_THING}|(head|tail|start|end|parent|child|subject|object){_THING}?)(id|name)?[ab]?"
    "|name|nodes|neighbou?rs?|friends?|follow(er|ee|ed)|cit(ed|ing)",
    "weight": "(edge)?weights?|wt|value|strength|count|(combined)?score|similarity|frequency",
    "label": "(node)?(labels?|class(es)?|category|categories|groups?|community)(id|name)?",
    "index": "index|unnamed|indexlevel",
}
_ID_SUFFIX = re.compile(r".*([_ .-](id|Id|ID)|[a-z](Id|ID))[_ ]?\d?")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf", "infinity", "?", "-"}

NUMBER = r"[-+]?(\d+([.,]\d*)*|[.,]\d+)([eE][-+]?\d+)?"
NODE_ROLES = ("source", "target", "id", "node")


def stem(cell: str) -> str:
    """The letters alone, so that ``Node_1`` and ``node2`` are alike."""
    return re.sub(r"[\W\d_]", "", cell.lower())


def role(name: str) -> str | None:
    """What a column of this name usually holds."""
    letters = stem(name)
    known = (kind for kind, pattern in _ROLES.items() if re.fullmatch(pattern, letters))
    return next(known, "node" if _ID_SUFFIX.fullmatch(name) else None)


def is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_text(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)
