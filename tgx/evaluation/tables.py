"""Scores as plain text."""

import numpy as np


def spread(values: np.ndarray, sign: str = "") -> str:
    mean = f"{values.mean():{sign}.1f}"
    return f"{mean} ± {values.std(ddof=1):.1f}" if len(values) > 1 else mean


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "   ".join(
            [name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)]
        ).rstrip()
        for name, *cells in rows
    ]
    return "\n".join([lines[0], "-" * max(map(len, lines)), *lines[1:]])
