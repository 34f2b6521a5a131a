"""How ``tgx refine`` shows its scores."""

from argparse import Namespace
from pathlib import Path

import torch
from torch import Tensor
from torch_geometric.data import Data

from tgx.cli.console import Console
from tgx.evaluation import TailResult
from tgx.files import atomic_write
from tgx.io import NodeValues
from tgx.io.errors import shown

_PLOT_FORMATS = ("png", "pdf", "svg", "jpg", "jpeg")
_TITLES = {
    "accuracy": "A classifier of the head nodes, tested on the tail nodes:",
    "links": "A hidden link of each tail node, ranked among five non-links, on a new DeepWalk:",
}


def check_labels(args: Namespace, known: Data, y: Tensor) -> None:
    heads, tails = (_classes(y[mask]) for mask in (known.head_mask, known.tail_mask))
    faults = {
        "labels no tail node": not tails,
        "gives the head nodes fewer than two classes": len(heads) < 2,
        "gives no tail node the class of a head node": not heads & tails,
    }
    for fault, is_found in faults.items():
        if is_found:
            raise ValueError(
                f"{args.labels} {fault}, so accuracy cannot be measured. Change -k, or use "
                f"--check in place of --labels."
            )


def _classes(y: Tensor) -> set[int]:
    return set((y[y >= 0].unique() if y.dim() == 1 else y.any(dim=0).nonzero()[:, 0]).tolist())


def check_leak(args: Namespace, features: NodeValues, labels: NodeValues) -> None:
    """In a table that holds both, the labels' own columns must not pass for features."""
    if features.values.is_sparse or not args.features.samefile(args.labels):
        return
    x, y = features.values[labels.found_mask], labels.values[labels.found_mask]
    if y.dim() == 1:
        x, y = x[y >= 0], y[y >= 0]
        is_label = (x == x.new_zeros(int(y.max()) + 1, x.size(1)).index_copy_(0, y, x)[y]).all(
            dim=0
        )
    else:
        is_label = torch.stack([(x == column.unsqueeze(1)).all(dim=0) for column in y.T]).any(dim=0)
    if leaks := (is_label & (x != x[0]).any(dim=0)).nonzero()[:, 0].tolist():
        name = shown(features.column_names[leaks[0]]) if features.column_names else leaks[0]
        raise ValueError(
            f"{args.features}: the feature {name} holds the labels, which would inflate the "
            f"accuracy. List the others with --features-columns."
        )


def show(console: Console, key: str, result: TailResult) -> None:
    value = {
        "scores": {
            method: {metric: float(runs[0]) for metric, runs in scores.items()}
            for method, scores in result.scores.items()
        },
        "degrees": result.degrees.tolist(),
        "counts": result.counts.tolist(),
        "by_degree": {method: runs[0].tolist() for method, runs in result.by_degree.items()},
    }
    console.result(key, f"\n{_TITLES[key]}\n{result}", value)


def plot_format(path: Path) -> str:
    if (format := path.suffix[1:].lower()) not in _PLOT_FORMATS:
        raise ValueError(f"{path}: the name of a plot must end in .{', .'.join(_PLOT_FORMATS)}.")
    return format


def plot(path: Path, console: Console, result: TailResult) -> None:
    from matplotlib.figure import Figure

    from tgx.visualization import plot_accuracy_by_degree

    figure = Figure(figsize=(6.4, 4.2), dpi=150, layout="constrained")
    plot_accuracy_by_degree(result, figure.add_subplot())
    with atomic_write(path) as file:
        figure.savefig(file, format=plot_format(path))
    console.result("plot", f"\nSaved the plot to {path}.", str(path))
