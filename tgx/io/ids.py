"""Ids as text, and the row that each one gets."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tgx.io.errors import listed

_MAX_DIGITS = 9
_MAX_SLOTS_PER_ID = 4


def number_ids(parts: Sequence[pa.Array]) -> tuple[np.ndarray, list[str]]:
    """The row of each id, and the distinct ids in order: by value if all are digits, else as text.

    So the rows do not depend on the order of the lines, and the ids 0 to n - 1 keep their places.
    """
    if not any(map(len, parts)):
        return np.empty(0, np.int64), []
    if (numbers := _small_numbers(parts)) is not None:
        is_present = np.zeros(numbers.max() + 1, bool)
        is_present[numbers] = True
        return (is_present.cumsum() - 1)[numbers], list(map(str, is_present.nonzero()[0].tolist()))

    encoded = pc.dictionary_encode(_as_text(parts))
    names = encoded.chunks[-1].dictionary
    keys = {"length": pc.binary_length(names), "text": names}
    if not pc.all(pc.ascii_is_decimal(names)).as_py():
        del keys["length"]
    order = pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]).to_numpy()
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order))
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
    return rank[codes], names.take(order).to_pylist()


def _as_text(parts: Sequence[pa.Array]) -> pa.ChunkedArray:
    return pa.chunked_array([part.cast(pa.string()) for part in parts])


def _small_numbers(parts: Sequence[pa.Array]) -> np.ndarray | None:
    """The ids as indices into a short table, far faster than hashing, if that loses nothing."""
    if all(pa.types.is_signed_integer(part.type) for part in parts):
        numbers = np.concatenate([part.to_numpy() for part in parts], dtype=np.int64)
    elif _are_plain_numbers(ids := _as_text(parts)):
        numbers = ids.cast(pa.int32()).to_numpy()
    else:
        return None
    is_small = numbers.min() >= 0 and numbers.max() < _MAX_SLOTS_PER_ID * len(numbers)
    return numbers if is_small else None


def _are_plain_numbers(ids: pa.ChunkedArray) -> bool:
    length = pc.binary_length(ids)
    if pc.max(length).as_py() > _MAX_DIGITS or not pc.all(pc.ascii_is_decimal(ids)).as_py():
        return False
    return not pc.any(pc.and_(pc.starts_with(ids, "0"), pc.greater(length, 1))).as_py()


def counted_ids(count: int, first: int = 0) -> list[str]:
    return list(map(str, range(first, first + count)))


def distinct_names(nodes: Iterable[object], count: int | None = None) -> list[str]:
    """Each node's id as text, checked to be its own."""
    names = list(map(str, nodes.tolist() if hasattr(nodes, "tolist") else nodes))
    if count is not None and len(names) != count:
        raise ValueError(f"There are {len(names):,} node names for {count:,} rows.")
    if len(set(names)) < len(names):
        repeated = [name for name, times in Counter(names).items() if times > 1]
        raise ValueError(f"{len(repeated):,} id(s) stand for several nodes: {listed(repeated)}.")
    return names
