"""Results go to stdout, as text or as one JSON object. All else goes to stderr."""

import io
import json
import os
import sys
import warnings
from functools import reduce
from textwrap import shorten
from typing import Any, Self, TextIO

# The library's words for what the command calls otherwise.
_WORDS = {
    "'data.x'": "--features",
    "'data.y'": "--labels",
    "k in TailSplit(k)": "-k",
    "Delete it to": "Leave it out to",
}


class Console:
    """Within its context, a warning takes one line."""

    def __init__(self, *, as_json: bool, quiet: bool) -> None:
        self.as_json, self.quiet = as_json, quiet
        self._results: dict[str, Any] = {}
        self._warnings = warnings.catch_warnings()

    def __enter__(self) -> Self:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        self._warnings.__enter__()
        warnings.showwarning = lambda message, *_, **__: self.progress(f"warning: {message}")
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._warnings.__exit__(None, None, None)
        if kind is None and self.as_json:
            self._print(json.dumps(self._results, allow_nan=False), sys.stdout)

    def result(self, key: str, text: object, value: Any) -> None:
        self._results[key] = value
        if not self.as_json and text:
            self._print(str(text), sys.stdout)

    def progress(self, text: str) -> None:
        if not self.quiet:
            self._print(f"tgx: {_one_line(text)}", sys.stderr)

    def _print(self, text: str, stream: TextIO) -> None:
        try:
            print(text, file=stream, flush=True)
        except BrokenPipeError:  # "tgx refine ... | head" must still write its files.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return _one_line(f"{error.filename}: {error.strerror}.")
    if isinstance(error, ValueError | TypeError | FloatingPointError | OSError):
        return _one_line(reduce(lambda text, pair: text.replace(*pair), _WORDS.items(), str(error)))
    return _one_line(f"{type(error).__name__}: {shorten(str(error), 300)} (see --traceback)")


def _one_line(text: str) -> str:
    text = " ".join(line.strip() for line in text.splitlines())
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
