"""Results in, matplotlib axes out."""

from tgx.visualization.accuracy_by_degree import plot_accuracy_by_degree

__all__ = ["plot_accuracy_by_degree"]
