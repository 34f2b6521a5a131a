"""A refiner together with its base rows, since it knows no other space than theirs."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

import tgx
from tgx.io import NodeValues, UnmatchedIdsWarning, read_embeddings
from tgx.io.errors import listed
from tgx.io.write import check_ids
from tgx.nn import MetaTailRefiner


def check_storable(names: list[str]) -> None:
    check_ids(names, "npz", remedy="A saved refiner has that format, so rename them.")


def store_refiner(
    path: Path, model: MetaTailRefiner, z: Tensor, names: list[str], k: int, columns: list[str]
) -> None:
    """Saves the model with its base rows, its threshold, and the names of its feature columns."""
    check_storable(names)
    texts = {"node_names": np.array(names, str), "feature_names": np.array(columns, str)}
    model.save(path, texts | {"z": z.numpy(force=True), "k": np.array(k)})


@dataclass(frozen=True)
class StoredRefiner:
    """What :func:`store_refiner` saved, or a refiner that was saved alone."""

    path: Path
    model: MetaTailRefiner
    k: int
    columns: list[str]
    has_rows: bool

    @classmethod
    def load(cls, path: Path) -> Self:
        model = tgx.load(path)
        if not isinstance(model, MetaTailRefiner):
            raise ValueError(f"{path} holds a {type(model).__name__}, not a MetaTailRefiner.")
        if not model.has_seen_graph:
            raise ValueError(f"{path} holds a refiner that was never fitted.")
        with np.load(path) as arrays:
            k = int(arrays.get("k", model.min_head_degree - 1))
            columns = list(map(str, arrays.get("feature_names", [])))
            return cls(path, model, k, columns, "z" in arrays and "node_names" in arrays)

    def check_features(self, features: NodeValues | None) -> None:
        blend = self.model.blend
        if blend is None or blend.features.weight == 0:
            return
        width = len(blend.features.diffusion.encoder.column_weight)
        if features is None or features.values.size(1) != width:
            raise ValueError(f"{self.path} was fitted with {width:,} features. Pass the same ones.")
        if self.columns and features.column_names not in (None, self.columns):
            raise ValueError(
                f"{self.path} was fitted on the features {listed(self.columns)}, in that order, "
                f"but these are {listed(features.column_names or [])}."
            )

    def base_for(self, names: list[str], given: NodeValues | None) -> NodeValues:
        """Its own rows, and for other nodes the given ones, if those lie in the same space."""
        if given and given.values.size(1) != self.model.in_channels:
            raise ValueError(
                f"The embedding is {given.values.size(1)} wide, but {self.path} was fitted on one "
                f"of width {self.model.in_channels}."
            )
        if not self.has_rows:
            if given is None:
                raise ValueError(f"{self.path} holds no base rows, so it needs the embeddings.")
            return given
        with warnings.catch_warnings(action="ignore", category=UnmatchedIdsWarning):
            own = read_embeddings(self.path, names, format="npz", key="z", id_offset=0)
        if given is None:
            return own
        # A refined file passes too, by its heads. Its other rows must not be refined twice.
        tolerance = 1e-5 * float(own.values.abs().max())
        is_same = torch.isclose(given.values, own.values, rtol=1e-3, atol=tolerance).all(dim=1)
        if not (is_same & own.values.any(dim=1)).any():
            raise ValueError(
                f"{self.path} was fitted on another embedding, and each embedding has its own "
                f"space. Leave out the embedding to use the stored rows, or fit a new refiner."
            )
        values = own.values.where(own.found_mask.unsqueeze(1), given.values)
        return replace(own, values=values, found_mask=own.found_mask | given.found_mask)
