"""The steps that the commands share."""

import inspect
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

from tgx import io
from tgx.cli.console import Console
from tgx.cli.file_options import file_options, spell
from tgx.io.write import check_ids, output_format
from tgx.nn import Embedder

_READERS: dict[str, Callable[..., io.NodeValues]] = {
    "embeddings": io.read_embeddings,
    "features": io.read_features,
    "labels": io.read_labels,
}
_SET_BY_THE_COMMAND = {"progress", "attr_name"}


def start(args: Namespace) -> torch.device:
    """Checks the output's format and the device, and applies the seed."""
    output_format(args.output)
    try:
        device = torch.zeros(1, device=args.device).device
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        raise ValueError(f"The device {args.device!r} cannot be used: {reason}.") from error
    if args.seed is None:
        torch.seed()
    else:
        torch.manual_seed(args.seed)
        torch.set_deterministic_debug_mode("warn")  # DeepWalk's threads would race.
    return device


def read_graph(args: Namespace, console: Console) -> tuple[Data, list[str]]:
    """The graph and, apart from it, its ids."""
    with _spelled_as_flags("edges"):
        data = io.read_graph(args.edges, **file_options(args, "edges"))
    names, summary = data.pop("node_names"), data.pop("summary")
    value = {"summary": summary, "num_nodes": len(names), "num_edges": data.num_edges}
    console.result("edges", summary, value)
    if "output" in args:
        check_ids(names, output_format(args.output))
        is_link = data.edge_index[0] != data.edge_index[1]
        if not (is_link if data.edge_weight is None else is_link & (data.edge_weight > 0)).any():
            raise ValueError(f"{args.edges} has no edges between distinct nodes.")
    return data, names


def read_joined(
    args: Namespace, console: Console, file: str, names: list[str]
) -> io.NodeValues | None:
    """The embeddings, features or labels, if the user gave them."""
    options = file_options(args, file)
    if getattr(args, file) is None:
        return None
    with (
        _spelled_as_flags(file),
        warnings.catch_warnings(action="ignore", category=io.UnmatchedIdsWarning),
    ):
        joined = _READERS[file](getattr(args, file), names, **options)
    show_joined(console, file, joined)
    return joined


def show_joined(console: Console, name: str, joined: io.NodeValues) -> None:
    keys = ("summary", "missing", "unmatched", "repeated", "class_names")
    console.result(name, joined, {key: getattr(joined, key) for key in keys})


def build[Model: Embedder](
    cls: type[Model], sizes: list[int], settings: list[tuple[str, Any]], args: Namespace
) -> Model:
    """A model of these first arguments, with the user's options."""
    parameters = inspect.signature(cls.__init__).parameters
    free = [name for name in list(parameters)[1 + len(sizes) :] if name not in _SET_BY_THE_COMMAND]
    for name, value in settings:
        if name not in free:
            raise ValueError(f"{cls.__name__} has no option {name!r}. It has {', '.join(free)}.")
        if isinstance(parameters[name].default, bool) and not isinstance(value, bool):
            raise ValueError(f"{name!r} must be true or false, got {value!r}")
    progress = {"progress": not args.quiet} if "progress" in parameters else {}
    return cls(*sizes, **dict(settings), **progress)


def write(args: Namespace, console: Console, z: Tensor, names: list[str]) -> None:
    io.write_embeddings(args.output, z, names)
    text = f"Wrote {len(z):,} rows of {z.size(1):,} numbers to {args.output}."
    console.result("output", text, {"path": str(args.output), "shape": list(z.shape)})


@contextmanager
def _spelled_as_flags(file: str) -> Iterator[None]:
    try:
        yield
    except io.ReadError as error:
        raise ValueError(error.explain(partial(spell, file))) from error
