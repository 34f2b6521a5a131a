"""All that ``tgx refine`` reads and checks before it trains anything."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch_geometric.data import Data

from tgx.cli import evidence, steps
from tgx.cli.console import Console
from tgx.io import NodeValues
from tgx.nn import DeepWalk, MetaTailRefiner
from tgx.workflow import known_part
from tgx.workflow.stored_refiner import StoredRefiner, check_storable

_DEFAULT_K = 5
_DEFAULT_WIDTH = 128


@dataclass(frozen=True)
class Inputs:
    """The graph, its files and the models. :obj:`deep_walk` is there only if it will be trained."""

    data: Data
    names: list[str]
    base: NodeValues | None
    features: NodeValues | None
    labels: NodeValues | None
    known_mask: Tensor
    k: int
    model: MetaTailRefiner
    deep_walk: DeepWalk | None

    @classmethod
    def read(cls, args: Namespace, console: Console) -> Self:
        stored = StoredRefiner.load(args.model) if args.model else None
        k = args.k if args.k is not None else stored.k if stored else _DEFAULT_K
        data, names = steps.read_graph(args, console)
        base, features, labels = (
            steps.read_joined(args, console, file, names)
            for file in ("embeddings", "features", "labels")
        )
        if stored:
            stored.check_features(features)
            base = stored.base_for(names, base)
            if stored.has_rows:
                steps.show_joined(console, "stored_rows", base)
        data.x = features and features.values

        known_mask = base.found_mask if base else torch.ones(len(names), dtype=torch.bool)
        known = known_part(data, known_mask, k, is_grown=bool(stored))
        if labels:
            evidence.check_labels(args, known, labels.values[known_mask])
        if labels and features:
            evidence.check_leak(args, features, labels)
        if args.save_model:
            check_storable(names)

        width = base.values.size(1) if base else args.dim or _DEFAULT_WIDTH
        model = stored.model if stored else steps.build(MetaTailRefiner, [width], args.set, args)
        model.progress, deep_walk = not args.quiet, None
        if args.check or not base:
            deep_walk = steps.build(DeepWalk, [len(names), width], args.base_set, args)
        return cls(data, names, base, features, labels, known_mask, k, model, deep_walk)


def check_options(args: Namespace) -> None:
    has_base = args.embeddings or args.model
    faults = {
        "--dim does not apply, since the base rows are given": args.dim and has_base,
        "--base-set does not apply, since no DeepWalk is trained": (
            args.base_set and has_base and not args.check
        ),
        "--set does not apply to a stored --model": args.set and args.model,
        "feature_weight needs --features": dict(args.set).get("feature_weight")
        and not args.features,
        "Hiding links needs -k 1 or more": args.check and args.k == 0,
    }
    for fault, is_found in faults.items():
        if is_found:
            raise ValueError(f"{fault}.")
    if args.plot:
        evidence.plot_format(args.plot)
