"""How ``tgx refine`` shows its scores."""

from argparse import Namespace
from pathlib import Path

from torch import Tensor
from torch_geometric.data import Data

from tgx.cli.console import Console
from tgx.evaluation import TailResult
from tgx.files import atomic_write

_PLOT_FORMATS = ("png", "pdf", "svg", "jpg", "jpeg")
_TITLES = {
    "accuracy": "A classifier of the head nodes, tested on the tail nodes:",
    "links": "A hidden link of each tail node, ranked among five non-links, on a new DeepWalk:",
}


def check_labels(args: Namespace, known: Data, y: Tensor) -> None:
    is_labelled = y >= 0 if y.dim() == 1 else y.any(dim=1)
    for kind in ("head", "tail"):
        if not is_labelled[known[f"{kind}_mask"]].any():
            raise ValueError(
                f"{args.labels} labels no {kind} node that has a base row, so accuracy cannot be "
                f"measured. Change -k, or use --check in place of --labels."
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
