"""Results go to stdout, as text or as one JSON object. All else goes to stderr."""

import io
import json
import sys
import warnings
from textwrap import shorten
from typing import Any, Self


class Console:
    """Within its context, a warning takes one line."""

    def __init__(self, *, as_json: bool, quiet: bool) -> None:
        self.as_json, self.quiet = as_json, quiet
        self.is_closed = False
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
            self._print(json.dumps(self._results, allow_nan=False))

    def result(self, key: str, text: object, value: Any) -> None:
        self._results[key] = value
        if not self.as_json:
            self._print(str(text))

    def progress(self, text: str) -> None:
        if not self.quiet:
            print(f"tgx: {_one_line(text)}", file=sys.stderr, flush=True)

    def _print(self, text: str) -> None:
        try:
            print(text, flush=True)
        except BrokenPipeError:  # "tgx refine ... | head" must still write its files.
            self.is_closed = True


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return _one_line(f"{error.filename}: {error.strerror}.")
    if isinstance(error, ValueError | TypeError | FloatingPointError | OSError):
        return _one_line(str(error))
    return _one_line(f"{type(error).__name__}: {shorten(str(error), 300)} (see --traceback)")


def _one_line(text: str) -> str:
    text = " ".join(line.strip() for line in text.splitlines())
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
