"""Text files as blocks of numbered lines."""

import gzip
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tgx.io.errors import ReadError, reading

MAX_LINE_LENGTH = 1 << 24
_BLOCK_LENGTH = 1 << 22


class Lines(NamedTuple):
    text: pa.StringArray
    number: np.ndarray

    def without(self, mask: pa.BooleanArray) -> Self:
        if mask.true_count == 0:
            return self
        keep = pc.invert(mask)
        return type(self)(self.text.filter(keep), self.number[np.asarray(keep)])


def joined(lines: pa.Array) -> bytes:
    """The lines as one text, with no final newline."""
    whole = pa.ListArray.from_arrays([0, len(lines)], lines)
    return pc.binary_join(whole, "\n")[0].as_buffer().to_pybytes()


def suffix_of(path: Path) -> str:
    """The suffix that tells the format, which for ``a.TXT.gz`` is ``.txt``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_lines(path: Path, encoding: str) -> Iterator[Lines]:
    """All lines, a few megabytes at a time, whichever way they end."""
    first = 1
    for block in _read_blocks(path, encoding):
        block = block.removeprefix("\ufeff") if first == 1 else block
        if "\0" in block:
            raise _not_text(path, encoding)
        text = pc.split_pattern(pa.array([block.removesuffix("\n")]), "\n").flatten()
        if len(block) > MAX_LINE_LENGTH and len(text[-1].as_py()) > MAX_LINE_LENGTH:
            raise ReadError(
                f"{path}, line {first + len(text) - 1}: the line is longer than the limit of "
                f"{MAX_LINE_LENGTH:,} characters."
            )
        yield Lines(text, np.arange(first, first + len(text)))
        first += len(text)


def peek(blocks: Iterator[Lines]) -> tuple[Iterator[Lines], list[str]]:
    """The same lines, and the text of the first hundred. A pipe cannot be read twice."""
    first = list(islice(blocks, 1))
    return chain(first, blocks), [line for lines in first for line in lines.text[:100].to_pylist()]


def _read_blocks(path: Path, encoding: str) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with reading(path, "text"), opener(path, "rt", encoding=encoding) as file:
        try:
            while block := file.read(_BLOCK_LENGTH):
                yield block if block.endswith("\n") else block + file.readline(MAX_LINE_LENGTH + 1)
        except UnicodeError as error:
            raise _not_text(path, encoding) from error


def _not_text(path: Path, encoding: str) -> ReadError:
    return ReadError(
        f"{path} is not {encoding} text. It has another encoding, or is a binary file whose suffix "
        f"does not tell its format.",
        ("encoding", "cp1252"),
        ("encoding", "utf-16"),
    )
