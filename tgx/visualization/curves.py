from collections.abc import Mapping, Sequence
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes


def plot_curves(
    x: Sequence[float] | np.ndarray, runs: Mapping[str, np.ndarray], ax: Axes | None = None
) -> Axes:
    r"""Draws each method's mean score against :obj:`x`, with a band of one deviation over seeds.

    Args:
        x: What was varied, such as the number of seen classes.
        runs: Each method's scores, of shape :obj:`[num_seeds, len(x)]`.
        ax: Where to draw. A new figure is made by default.
    """
    if ax is None:
        _, ax = plt.subplots(figsize=(6.4, 4.2), layout="constrained")
    lines = []
    for scores, marker in zip(runs.values(), cycle("osD^v<>")):
        mean = scores.mean(axis=0)
        (line,) = ax.plot(x, mean, marker=marker)
        lines.append(line)
        if len(scores) > 1:
            spread = scores.std(axis=0, ddof=1)
            ax.fill_between(
                x, mean - spread, mean + spread, color=line.get_color(), alpha=0.15, lw=0
            )
    ax.set_xticks(x)
    ax.grid(alpha=0.3)
    for text in ax.legend(lines, list(runs)).get_texts():
        text.set_parse_math(False)
    return ax
