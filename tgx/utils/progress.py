import sys
from typing import Any

from tqdm import tqdm


def progress_bar(description: str, total: int | None, enabled: bool, **options: Any) -> tqdm:
    """A bar on stderr that appears only if the work turns out to be long, and then clears."""
    # A log file keeps every redraw, so it gets few of them.
    delay, interval = (2, 0.1) if sys.stderr.isatty() else (10, 10)
    options |= {"delay": delay, "mininterval": interval, "leave": False, "disable": not enabled}
    return tqdm(desc=description, total=total, **options)
