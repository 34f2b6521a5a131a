"""Which format a file has, and which options go with it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tgx.io.errors import ReadError
from tgx.io.lines import suffix_of
from tgx.io.text_table import TextOptions
from tgx.utils.checks import check_choice

MATRIX_FORMATS = ("mtx", "mat", "npz")
_BY_SUFFIX = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".adjlist": "adjlist",
    ".adj": "adjlist",
    ".cmty": "communities",
    ".mtx": "mtx",
    ".mat": "mat",
    ".npz": "npz",
}
_OTHER_SUFFIXES = (
    ".bin .bz2 .dot .gexf .gml .graphml .h5 .json .lgl .net .npy .pkl .pt .sif .xls .xlsx .xz .zip"
)


def find_format(path: Path, given: str | None, choices: tuple[str, ...]) -> str:
    """The format that was given, or that the suffix tells, or else the first of the choices."""
    if given is not None:
        check_choice("format", given, choices)
        return given
    suffix = suffix_of(path)
    found = _BY_SUFFIX.get(suffix, choices[0])
    if found not in choices or suffix in _OTHER_SUFFIXES.split():
        raise ReadError(
            f"{path}: {suffix} files are not supported here. The formats are {', '.join(choices)}.",
            ("format", choices[0]),
        )
    return found


def text_options(path: Path, format: str, options: Mapping[str, Any]) -> TextOptions:
    """The checked options, of which a binary format takes none."""
    checked = TextOptions(**options)
    if format in ("parquet", *MATRIX_FORMATS):
        changed = {
            key: value for key, value in options.items() if value != getattr(TextOptions, key)
        }
        refuse_unused(path, format, **changed | ({"encoding": None} if format == "mtx" else {}))
    return checked


def refuse_unused(path: Path, format: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise ReadError(f"{path} is read as {format}, to which '{name}' does not apply.")
