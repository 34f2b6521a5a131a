"""Runs each measurement in a process of its own, and keeps its result."""

import inspect
import os
import warnings
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import torch
from cells import kept

from sweeping.inputs import Inputs
from sweeping.jobs import TABLES, Work
from sweeping.meter import Cost, measure

_PRELOADED = ["tgx.evaluation", "tgx.io", "tgx.nn", "fastnode2vec", "numba", "pandas", "networkx"]
# Rows that have the same peer share its measurement.
_FIRST_WITH_PEER = {
    job.peer: name for jobs in reversed(TABLES.values()) for name, job in reversed(jobs.items())
}


class Runner:
    """A quick run stays in this process, and takes a tiny graph for each graph."""

    def __init__(self, args: Namespace, folder: Path) -> None:
        self.args, self.folder = args, folder
        self.context = get_context("forkserver")
        self.context.set_forkserver_preload(_PRELOADED)

    def inputs(self, graph: str) -> Inputs:
        return Inputs("tiny" if self.args.quick else graph, self.args.root, self.folder)

    def cost(
        self, find: Callable[[], Work], key: str, graph: str, threads: int = 0, counts: bool = False
    ) -> Cost:
        """:obj:`find` gives the work in the other process, since a lambda cannot travel there."""
        threads = threads or self.args.threads
        run = partial(_measure, find, self.inputs(graph), threads, counts)
        apart = run if self.args.quick else partial(self._apart, run)
        return Cost(*kept(self.args.results, (key, graph, threads), apart))

    def job(self, table: str, name: str, graph: str, side: str = "work") -> Cost:
        job = TABLES[table][name]
        key = name if side == "work" else f"peer of {_FIRST_WITH_PEER[job.peer]}"
        return self.cost(partial(_side_of, table, name, side), key, graph, counts=job.peer is None)

    def _apart(self, run: Callable[[], Cost]) -> Cost:
        with ProcessPoolExecutor(1, self.context) as pool:
            return pool.submit(run).result()


def _side_of(table: str, name: str, side: str) -> Work:
    return getattr(TABLES[table][name], side)


def _measure(find: Callable[[], Work], inputs: Inputs, threads: int, is_counted: bool) -> Cost:
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    work = find()
    parameters = inspect.signature(work).parameters.values()
    names = [own.name for own in parameters if own.default is own.empty]
    # Bars, and torch's notes on its sparse tensors, would break up the tables.
    with (
        Path(os.devnull).open("w") as sink,
        redirect_stderr(sink),
        warnings.catch_warnings(action="ignore"),
    ):
        return measure(partial(work, *(getattr(inputs, name) for name in names)), is_counted)
