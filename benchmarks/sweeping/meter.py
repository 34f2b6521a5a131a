"""A job's time, its peak memory, and the least that its arithmetic and traffic could take."""

import ctypes
import gc
import re
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from harness import race, seconds
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from tgx.ops._dense import linear

_STATUS = Path("/proc/self/status")
_SHORT_SECONDS, _LONG_SECONDS = 0.2, 3
# Counting costs about 20 microseconds an operation. At this pace, that is 2% of the time.
_MAX_COUNTED_PER_SECOND = 1000


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    flops: float = 0
    traffic: float = 0

    def __str__(self) -> str:
        digits = 0 if self.seconds >= 10 else 1 if self.seconds >= 1 else 2 + (self.seconds < 0.01)
        return f"{self.seconds:.{digits}f} s, {self.gigabytes:.2f} GB"


class Limits(NamedTuple):
    """What this machine does in a second."""

    flops: float
    traffic: float

    @classmethod
    def measure(cls) -> Limits:
        a, long = torch.randn(2048, 2048), torch.ones(1 << 27)
        times = race({"torch": lambda: a @ a, "tgx": lambda: linear(a, a), "read": long.sum}, 9)
        return cls(2 * len(a) ** 3 / min(times["torch"], times["tgx"]), long.nbytes / times["read"])

    def floor(self, cost: Cost) -> float:
        return cost.flops / self.flops + cost.traffic / self.traffic


class Counter(TorchDispatchMode):
    """Adds up the operations of dense products, and the bytes of the rows that sparse ones read."""

    flops = traffic = num_calls = 0

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result, name = op(*args, **(kwargs or {})), op.name().partition("::")[2].split(".")[0]
        self.num_calls += 1
        if name in ("mm", "bmm", "_linear_pointwise"):
            self.flops += 2 * result.numel() * args[0].size(-1)
        elif name.rstrip("_") in ("addmm", "baddbmm"):
            self.flops += 2 * result.numel() * args[1].size(-1)
        elif name == "mkldnn_linear_backward_weights":
            self.flops += 2 * result[0].numel() * len(args[0])
        elif name.startswith("_embedding_bag"):
            rows: Tensor = args[0]
            self.traffic += len(args[1]) * rows.size(1) * rows.element_size()
        return result


def measure(work: Callable[[], object], is_counted: bool) -> Cost:
    """Long work is timed once. Shorter work runs again: once, or for a median of five times."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Memory that was freed earlier would hide new use.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, counter = gigabytes("VmRSS", _STATUS.read_text()), Counter()
    if is_counted:
        with counter:
            time = seconds(work)
    else:
        time = seconds(work)
    added = gigabytes("VmHWM", _STATUS.read_text()) - before
    if time < _LONG_SECONDS:
        time = statistics.median(seconds(work) for _ in range(1 if time > _SHORT_SECONDS else 5))
    elif counter.num_calls > _MAX_COUNTED_PER_SECOND * time:
        time = seconds(work)
    return Cost(time, added, counter.flops, counter.traffic)


def gigabytes(key: str, status: str) -> float:
    return int(re.findall(rf"{key}:\s*(\d+)", status)[0]) * 1024 / 1e9
