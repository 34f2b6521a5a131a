"""The readers' options as flags: ``--header`` for the edges, ``--labels-header`` for the labels."""

import shlex
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any


def _delimiter(text: str) -> str:
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)


_SWITCH = {"action": BooleanOptionalAction}
_COMMON: dict[str, dict[str, Any]] = {
    "format": {
        "metavar": "NAME",
        "help": "edgelist, adjlist, parquet, mtx, mat or npz (default: by the suffix)",
    },
    "delimiter": {"metavar": "CHAR", "type": _delimiter, "help": "a character, 'tab' or 'space'"},
    "header": _SWITCH | {"help": "whether the first row names the columns"},
    "skip_rows": {"metavar": "N", "type": int, "help": "lines to skip at the top"},
    "comments": {"metavar": "CHARS", "help": "what starts a comment line (default: '#%%')"},
    "decimal": {"metavar": "CHAR", "help": "the decimal mark, '.' or ','"},
    "quoting": _SWITCH | {"help": "whether double quotes enclose fields (default: they do)"},
    "encoding": {"metavar": "NAME", "help": "the text's encoding (default: utf-8)"},
    "key": {"metavar": "NAME", "help": "the matrix to take from a .mat or .npz file"},
}
_EDGES = _COMMON | {
    "source": {"metavar": "COLUMN", "help": "the edges' first ends, by name or number from 0"},
    "target": {"metavar": "COLUMN", "help": "the edges' second ends"},
    "weight": {"metavar": "COLUMN", "help": "the edges' weights"},
}
_VECTORS = _COMMON | {"id_column": {}, "columns": {"nargs": "+"}, "id_offset": {"type": int}}
_OPTIONS: dict[str, dict[str, Any]] = {
    "edges": _EDGES,
    "embeddings": _VECTORS,
    "features": _VECTORS,
    "labels": _VECTORS | {"separator": {}},
}


def add_file_options(parser: ArgumentParser, *files: str) -> None:
    """Adds the options of the edge file, and unlisted ones for each of :obj:`files`."""
    text = "Needed only if a message asks for one."
    if files:
        text += (
            f" For the other files, put their name first, as in --{files[-1]}-header. Those also "
            f"take id-column, columns and id-offset, and labels take a separator."
        )
    group = parser.add_argument_group("reading EDGES", text)
    for name, settings in _EDGES.items():
        group.add_argument(_flag("edges", name), dest=f"edges_{name}", **settings)
    group.add_argument(
        "--no-weight", dest="edges_weight", action="store_const", const=False, help="ignore them"
    )
    for file in files:
        for name, settings in _OPTIONS[file].items():
            parser.add_argument(_flag(file, name), **settings | {"help": SUPPRESS})


def file_options(args: Namespace, file: str) -> dict[str, Any]:
    """The reader's keyword arguments that the user gave."""
    options = {name: getattr(args, f"{file}_{name}", None) for name in _OPTIONS[file]}
    options = {name: value for name, value in options.items() if value is not None}
    if options and getattr(args, file) is None:
        raise ValueError(f"{_flag(file, next(iter(options)))} needs --{file} FILE.")
    return options


def spell(file: str, name: str, value: Any) -> str:
    """How to give a reader's option on the command line."""
    flag = _flag(file, name)
    if isinstance(value, bool):
        return flag if value else f"--no-{flag[2:]}"
    return " ".join(
        [flag, *map(shlex.quote, map(str, value if isinstance(value, list) else [value]))]
    )


def _flag(file: str, name: str) -> str:
    return f"--{name if file == 'edges' else f'{file}_{name}'}".replace("_", "-")
