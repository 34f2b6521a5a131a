"""A refiner together with its base rows, since it knows no other space than theirs."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

import tgx
from tgx.io import NodeValues, UnmatchedIdsWarning, read_embeddings
from tgx.io.write import check_ids
from tgx.nn import MetaTailRefiner


def check_storable(names: list[str]) -> None:
    try:
        check_ids(names, "npz")
    except ValueError as error:
        reason = str(error).rpartition(" Write ")[0]
        raise ValueError(f"The refiner cannot be saved with these ids. {reason}") from error


def store_refiner(path: Path, model: MetaTailRefiner, z: Tensor, names: list[str]) -> None:
    check_storable(names)
    model.save(path, {"node_names": np.array(names, str), "z": z.numpy(force=True)})


@dataclass(frozen=True)
class StoredRefiner:
    path: Path
    model: MetaTailRefiner

    @classmethod
    def load(cls, path: Path) -> Self:
        model = tgx.load(path)
        if not isinstance(model, MetaTailRefiner):
            raise ValueError(f"{path} holds a {type(model).__name__}, not a MetaTailRefiner.")
        if not model.has_seen_graph:
            raise ValueError(f"{path} holds a refiner that was never fitted.")
        return cls(path, model)

    @property
    def k(self) -> int:
        """The threshold that gives the fitted graph the same heads."""
        return int(self.model.min_head_degree) - 1

    def base_for(self, names: list[str], given: NodeValues | None) -> NodeValues:
        """The given rows, once they are seen to lie in the model's space, or else its own."""
        if given and given.values.size(1) != self.model.in_channels:
            raise ValueError(
                f"The embedding is {given.values.size(1)} wide, but {self.path} was fitted on one "
                f"of width {self.model.in_channels}."
            )
        with np.load(self.path) as arrays:
            has_rows = "z" in arrays and "node_names" in arrays
        if not has_rows:
            if given is None:
                raise ValueError(
                    f"{self.path} holds no base rows. Pass those that it was fitted on."
                )
            return given
        with warnings.catch_warnings(action="ignore", category=UnmatchedIdsWarning):
            own = read_embeddings(self.path, names, format="npz", key="z", id_offset=0)
        if given is None:
            return own
        # Refined rows are in the same space, and their heads are the same as the base's.
        is_same = torch.isclose(
            given.values, own.values, rtol=1e-3, atol=1e-5 * float(own.values.abs().max())
        )
        if not (is_same.all(dim=1) & own.values.any(dim=1)).any():
            raise ValueError(
                f"{self.path} was fitted on another embedding, and each embedding has its own "
                f"space. Leave out the embedding to use the stored rows, or fit a new refiner."
            )
        return given
