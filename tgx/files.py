"""Writing files so that a failure leaves what was there. This module imports no torch."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO


def check_writable(path: Path) -> None:
    """Raises what :func:`atomic_write` would, as far as that can be known in advance."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "It is a folder or a device, not a file", str(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "Its folder does not exist", str(path))
    if not os.access(target.parent, os.W_OK) or (
        target.exists() and not os.access(target, os.W_OK)
    ):
        raise PermissionError(errno.EACCES, "It may not be written", str(path))


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A new file, which takes the place of :obj:`path` only once it is whole and on disk."""
    check_writable(path)
    target = path.resolve()  # A link keeps pointing at its file.
    try:
        with TemporaryDirectory(prefix=".tgx-", dir=target.parent) as scratch:
            partial = Path(scratch, target.name)
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
