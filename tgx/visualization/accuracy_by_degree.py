from itertools import cycle

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from tgx.evaluation import TailResult


def plot_accuracy_by_degree(result: TailResult, ax: Axes | None = None) -> Axes:
    r"""Draws each method's accuracy against the degree, with a band of one deviation over seeds.

    Args:
        result: What :func:`~tgx.evaluation.tail_classification` returned.
        ax: Where to draw. A new figure is made by default.
    """
    if ax is None:
        _, ax = plt.subplots(figsize=(6.4, 4.2), layout="constrained")
    lines = []
    for runs, marker in zip(result.by_degree.values(), cycle("osD^v<>")):
        mean = runs.mean(axis=0)
        (line,) = ax.plot(result.degrees, mean, marker=marker)
        lines.append(line)
        if len(runs) > 1:
            spread = runs.std(axis=0, ddof=1)
            low, high = mean - spread, mean + spread
            ax.fill_between(result.degrees, low, high, color=line.get_color(), alpha=0.15, lw=0)

    ticks = [f"{d}\n({n:,})" for d, n in zip(result.degrees, result.counts, strict=True)]
    stride = 1 + len(ticks) // 12
    ax.set_xticks(result.degrees[::stride], ticks[::stride])
    ax.set(xlabel="degree (number of nodes)", ylabel=f"{result.metrics[0]} (%)")
    ax.grid(alpha=0.3)
    for text in ax.legend(lines, list(result.by_degree)).get_texts():
        text.set_parse_math(False)
    return ax
