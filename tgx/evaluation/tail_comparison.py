"""The loop that both tail protocols share: one base for each seed, and all refiners from it."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np
from torch_geometric.data import Data

from tgx.evaluation.running import Method, check_methods, list_seeds, run_method
from tgx.evaluation.tail_result import TailResult
from tgx.utils.progress import progress_bar

# The metrics in percent, and each tested node's part in the first of them, from 0 to 1.
Score = tuple[dict[str, float], np.ndarray]
# The graph that the methods may see, and the function that scores their rows.
Trial = tuple[Data, Callable[[np.ndarray], Score]]


def compare_refiners(
    trial: Callable[[int], Trial],
    degree: np.ndarray,
    base: Method,
    refiners: Mapping[str, Method] | None,
    seeds: int | Iterable[int],
    attr_name: str,
    progress: bool,
) -> TailResult:
    """Runs the :obj:`trial` of each seed. :obj:`degree` is that of the tested nodes."""
    refiners, seeds = refiners or {}, list_seeds(seeds)
    check_methods(refiners)
    check_methods({"base": base})
    if "base" in refiners:
        raise ValueError("The name 'base' stands for the base embedding. Rename that refiner.")
    degrees, group, counts = np.unique(degree, return_inverse=True, return_counts=True)

    methods = {"base": base, **refiners}
    scores: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in methods}
    by_degree = defaultdict(list)
    with progress_bar("Evaluating", len(seeds) * len(methods), progress) as bar:
        for seed in seeds:
            graph, score = trial(seed)
            for name, method in methods.items():
                z = run_method(name, method, graph, seed)
                if name == "base":
                    graph = copy.copy(graph).update({attr_name: z})
                metrics, parts = score(z.cpu().double().numpy())
                for metric, value in metrics.items():
                    scores[name][metric].append(value)
                by_degree[name].append(100 * np.bincount(group, parts) / counts)
                bar.update()

    return TailResult(
        {name: {key: np.array(runs) for key, runs in scores[name].items()} for name in methods},
        {name: np.array(runs) for name, runs in by_degree.items()},
        degrees,
        counts,
    )
