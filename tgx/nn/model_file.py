"""Saved models: a NumPy archive of the state dict, beside a JSON header. Nothing is pickled."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tgx.files import atomic_write

FORMAT = 1
_HEADER = "tgx_model"
_STATE = "state."


def write_model(
    path: Path,
    description: dict[str, Any],
    state: dict[str, Tensor],
    extras: Mapping[str, np.ndarray],
) -> None:
    if taken := [
        key for key in extras if key in (_HEADER, "file", "allow_pickle") or key.startswith(_STATE)
    ]:
        raise ValueError(f"The name {taken[0]!r} is reserved in a saved model.")
    # NumPy has no bfloat16, and float32 holds each such value exactly.
    narrow = [key for key, tensor in state.items() if tensor.dtype == torch.bfloat16]
    header = description | {"format": FORMAT, "bfloat16": narrow}
    arrays: dict[str, Any] = {
        _STATE + key: (tensor.float() if key in narrow else tensor).numpy(force=True)
        for key, tensor in state.items()
    }
    arrays[_HEADER] = np.frombuffer(json.dumps(header, default=_plain).encode(), np.uint8)
    if pickled := [key for key, array in extras.items() if np.asarray(array).dtype.hasobject]:
        raise TypeError(f"The array {pickled[0]!r} holds Python objects, which are not saved.")
    arrays.update(extras)
    with atomic_write(path) as file:
        np.savez(file, **arrays)


def read_model(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The description of the model, and its state dict."""
    with path.open("rb") as file:
        try:
            arrays = np.lib.npyio.NpzFile(file)
            header = json.loads(arrays[_HEADER].tobytes())
            if (version := int(header["format"])) <= FORMAT:
                state = {
                    key.removeprefix(_STATE): torch.from_numpy(arrays[key])
                    for key in arrays
                    if key.startswith(_STATE)
                }
                state |= {key: state[key].bfloat16() for key in header["bfloat16"]}
                return {key: header[key] for key in ("name", "settings", "attributes")}, state
        except Exception as error:  # Damaged archives fail in many ways.
            raise ValueError(
                f"{path} is not a model that tgx saved, or is damaged or cut short ({error})."
            ) from error
    raise ValueError(
        f"{path} is in model format {version}, from a newer tgx. This one reads up to format "
        f"{FORMAT}, so upgrade it."
    )


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(
        f"A setting of type {type(value).__name__} cannot be saved. Settings must be numbers, "
        f"text, booleans or None. Save the model's state_dict() instead."
    )
