"""Finished cells of a long run, kept on disk so that it can resume. Run alone, it does nothing."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import tgx
from tgx.files import atomic_write


@cache
def code_version() -> str:
    """Changes with any source file, so that a figure of older code is never taken up."""
    folders = Path(tgx.__file__).parent, Path(__file__).parent
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def kept(folder: Path | None, key: tuple[object, ...], compute: Callable[[], Any]) -> Any:
    """What :obj:`compute` gave for this key, now or in an earlier run. JSON must hold it."""
    if folder is None:
        return compute()
    path = folder / code_version() / f"{quote(' '.join(map(str, key)), safe=' ,')}.json"
    if not path.exists():
        text = json.dumps(compute())
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(text.encode())
    return json.loads(path.read_text())
