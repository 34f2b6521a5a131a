"""Matrix files, read by SciPy and NumPy. A row's number is its id, unless the file has names."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.io
from scipy import sparse

from tgx.io.errors import ReadError, listed, reading, shown
from tgx.io.ids import counted_ids
from tgx.io.lines import joined, read_lines
from tgx.io.numbers import PLAIN

# A few bytes can claim any shape, so a shape must be backed by entries.
MAX_EMPTY_ROWS = 5_000_000
_ID_KEYS = ("node_names", "node_ids", "ids", "id", "nodes", "names")


class Matrix(NamedTuple):
    """A matrix with an id for each row.

    Attributes:
        lines: The line of each of the first entries, in a text file.
        class_names: The names that the file gives to its labels.
    """

    source: str
    values: Any
    ids: list[str]
    note: str
    lines: np.ndarray | None = None
    class_names: list[str] | None = None


def read_matrix(
    path: Path, format: str, key: str | None, usual_keys: Sequence[str], encoding: str
) -> Matrix:
    """Reads the matrix named :obj:`key`, or the first of :obj:`usual_keys`, or the only one."""
    if format == "mtx":
        if key is not None:
            raise ReadError(f"{path} holds one matrix, so 'key' does not apply.")
        with reading(path, "Matrix Market"):
            return _read_matrix_market(path, encoding)
    with reading(path, f"a .{format} file"), path.open("rb") as file:
        return (_read_mat if format == "mat" else _read_npz)(path, file, key, usual_keys)


def _read_matrix_market(path: Path, encoding: str) -> Matrix:
    text, number = _clean_matrix_market(path, encoding)
    try:
        rows, columns, entries, layout, _, symmetry = scipy.io.mminfo(io.BytesIO(text))
        found = len(number) - 2
        is_half = layout == "array" and symmetry != "general"
        if entries > found * (4 if is_half else 1):
            raise ValueError(f"Line 2: it claims {entries:,} entries, but {found:,} follow")
        _check_shape((rows, columns), entries)
        values = scipy.io.mmread(io.BytesIO(text), spmatrix=False)
    except ValueError as error:
        if not (match := re.match(r"Line (\d+): (.*?)\.?$", str(error))):
            raise
        raise ReadError(f"{path}, line {number[int(match[1]) - 1]}: {match[2]}.") from error
    lines_of_entries = number[2:] if layout == "coordinate" else None
    note = "Matrix Market; ids count from 1"
    return Matrix(str(path), values, counted_ids(rows, first=1), note, lines_of_entries)


def _clean_matrix_market(path: Path, encoding: str) -> tuple[bytes, np.ndarray]:
    """The banner and the lines of numbers, and where each of them stands in the file."""
    banner, blocks, numbers = "", [], []
    for lines in read_lines(path, encoding):
        lines = lines._replace(text=pc.ascii_trim_whitespace(lines.text))
        lines = lines.without(pc.equal(lines.text, ""))
        banner = banner or "".join(lines.text[:1].to_pylist())
        if banner and not banner.lower().startswith(("%%matrixmarket", "%matrixmarket")):
            raise ValueError("it does not start with %%MatrixMarket")
        lines = lines.without(pc.starts_with(lines.text, "%"))
        # SciPy reads as much of a number as it can, and so takes "0,5" for 0.
        value = r"[-+]?\d+" if "integer" in banner.lower() else f"(?i:{PLAIN}|-?nan|-?inf(inity)?)"
        is_valid = pc.match_substring_regex(lines.text, rf"^(\d+\s+){{0,2}}{value}$")
        if (row := pc.index(is_valid, False).as_py()) >= 0:
            entry = shown(lines.text[row].as_py())
            raise ReadError(
                f"{path}, line {lines.number[row]}: {entry} is no entry of this matrix."
            )
        blocks += [joined(lines.text)] * (len(lines.text) > 0)
        numbers.append(lines.number)
    return b"\n".join([banner.encode(), *blocks, b""]), np.concatenate([[1], *numbers])


def _read_mat(path: Path, file: Any, key: str | None, usual_keys: Sequence[str]) -> Matrix:
    keys = [name for name, *_ in scipy.io.whosmat(file)]
    key = _choose(path, keys, key, usual_keys)
    arrays = scipy.io.loadmat(file, variable_names=[key, *_ID_KEYS], spmatrix=False)
    values = _checked(arrays[key])
    if values.shape[0] == 1:  # MATLAB has no vectors, and SciPy saves one as a row.
        values = values.T
    for name in arrays.keys() & _ID_KEYS:  # It pads text, and wraps each entry of a cell array.
        arrays[name] = np.array([np.ravel(cell)[0] for cell in arrays[name].ravel()])
        arrays[name] = (
            np.char.rstrip(arrays[name]) if arrays[name].dtype.kind == "U" else arrays[name]
        )
    return _with_ids(path, values, f"the matrix {key!r}", arrays)


def _read_npz(path: Path, file: Any, key: str | None, usual_keys: Sequence[str]) -> Matrix:
    with np.lib.npyio.NpzFile(file) as arrays:
        if "format" in arrays and key is None:
            file.seek(0)
            values, note = sparse.load_npz(file), "a SciPy matrix"
        else:
            stems = [re.sub(r"_?(data|indices|indptr|shape)$", "", name) for name in arrays]
            key = _choose(path, list(dict.fromkeys(stems)), key, usual_keys)
            values, note = _array_or_csr(arrays, key), f"the matrix {key!r}"
        classes = list(map(str, arrays["class_names"])) if "class_names" in arrays else None
        return _with_ids(path, _checked(values), note, arrays)._replace(class_names=classes)


def _with_ids(path: Path, values: Any, note: str, arrays: Any) -> Matrix:
    size, key = values.shape[0], next((key for key in _ID_KEYS if key in arrays), None)
    if key is None:
        return Matrix(str(path), values, counted_ids(size), f"{note}; ids count from 0")
    ids = arrays[key].ravel()
    if len(ids) != size:
        raise ValueError(f"it has {len(ids):,} ids in {key!r} for {size:,} rows")
    ids = pa.array(ids).cast(pa.int64()).to_numpy() if ids.dtype.kind == "f" else ids
    return Matrix(str(path), values, ids.astype(str).tolist(), f"{note}; ids from {key!r}")


def _array_or_csr(arrays: Any, key: str) -> Any:
    prefix = f"{key}_" if key else ""
    if f"{prefix}indptr" not in arrays:
        return arrays[key if key in arrays else f"{prefix}data"]
    index, ptr = arrays[f"{prefix}indices"], arrays[f"{prefix}indptr"]
    shape = arrays.get(f"{prefix}shape", [len(ptr) - 1] * 2)
    return sparse.csr_array(
        (arrays.get(f"{prefix}data", np.ones(len(index))), index, ptr), tuple(shape)
    )


def _choose(path: Path, keys: list[str], key: str | None, usual_keys: Sequence[str]) -> str:
    keys = [name for name in keys if name not in (*_ID_KEYS, "class_names")]
    if key is None:
        found = [name for usual in usual_keys for name in keys if name.lower() == usual]
        if found or len(keys) == 1:
            return (found or keys)[0]
    elif key in keys:
        return key
    problem = "no matrix of a usual name" if key is None else f"no matrix {key!r}"
    remedies = [("key", name) for name in keys[:3]]
    raise ReadError(f"{path} has {problem}. It holds {listed(keys) or 'nothing'}.", *remedies)


def _checked(values: Any) -> Any:
    if values.ndim not in (1, 2):
        raise ValueError(f"it has {values.ndim} dimensions")
    _check_shape(values.shape, values.size)
    if hasattr(values, "check_format"):  # An index out of range would crash SciPy later.
        values.check_format(full_check=True)
    return values


def _check_shape(shape: Sequence[int], entries: int) -> None:
    if max(shape) > 2 * entries + MAX_EMPTY_ROWS:
        raise ValueError(
            f"it claims the shape {list(map(int, shape))} for {entries:,} entries, which is past "
            f"the limit of {MAX_EMPTY_ROWS:,} empty rows or columns"
        )
