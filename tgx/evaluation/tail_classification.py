import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from torch_geometric.data import Data
from torch_geometric.utils import index_to_mask

from tgx.evaluation.probe import Probe
from tgx.evaluation.running import Method, check_methods, list_seeds, run_method
from tgx.evaluation.tail_result import TailResult
from tgx.utils import Adjacency
from tgx.utils.checks import get_split
from tgx.utils.labels import get_labels, get_y
from tgx.utils.progress import progress_bar


def tail_classification(
    data: Data,
    base: Method,
    refiners: Mapping[str, Method] | None = None,
    *,
    seeds: int | Iterable[int] = 5,
    attr_name: str = "z",
    progress: bool = True,
) -> TailResult:
    r"""Trains a classifier on the head nodes' rows, and tests it on all tail nodes.

    For each seed, :obj:`base` runs once and every refiner starts from its result, so their
    differences are paired. Each method gets its own copy of the graph, in which the tail nodes'
    labels are hidden. The global random state is restored afterwards.

    Args:
        data: A graph after :class:`~tgx.transforms.TailSplit`. :obj:`y` holds one class a node
            (-1 for none) or a matrix of zeros and ones. Nodes with no label are left out.
        base: Makes the base embedding, such as :obj:`DeepWalk(n).fit_embed` or
            :obj:`lambda data: data.z`.
        refiners: Functions by name, such as :obj:`MetaTailRefiner(128).fit_embed`.
            Here and as :obj:`base`, a model stands for its :meth:`fit_embed`.
        seeds: The seed of each run, or the number of runs.
        attr_name: Where the refiners find the base embedding.
        progress: Whether to show a bar during long work.
    """
    refiners, seeds = refiners or {}, list_seeds(seeds)
    check_methods(refiners)
    check_methods({"base": base})
    if "base" in refiners:
        raise ValueError("The name 'base' stands for the base embedding. Rename that refiner.")
    tail_mask, head_mask = get_split(data)
    y, labelled = _get_labels(data)
    train, test = (mask.cpu().numpy() & labelled for mask in (head_mask, tail_mask))
    for kind, mask in [("head", train), ("tail", test)]:
        if not mask.any():
            raise ValueError(f"No {kind} node has a label. Check 'data.y', and k in TailSplit(k).")
    degree = Adjacency.from_data(data).degree.cpu().numpy()[test]
    degrees, group, counts = np.unique(degree, return_inverse=True, return_counts=True)

    blind = data.clone()
    blind.y = blind.y if y.ndim == 2 else blind.y.long()
    blind.y[tail_mask] = 0 if y.ndim == 2 else -1
    methods = {"base": base, **refiners}
    scores: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in methods}
    by_degree = defaultdict(list)
    with progress_bar("Evaluating", len(seeds) * len(methods), progress) as bar:
        for seed in seeds:
            graph, probe, probed_rows = copy.copy(blind), None, np.empty(0)
            for name, method in methods.items():
                z = run_method(name, method, graph, seed)
                if name == "base":
                    graph[attr_name] = z
                rows = z.cpu().double().numpy()
                if probe is None or not np.array_equal(rows[train], probed_rows):
                    probe, probed_rows = Probe(rows[train], y[train]), rows[train]
                metrics, found = probe.score(rows[test], y[test])
                for metric, value in metrics.items():
                    scores[name][metric].append(value)
                by_degree[name].append(100 * np.bincount(group, found) / counts)
                bar.update()

    return TailResult(
        {name: {key: np.array(runs) for key, runs in scores[name].items()} for name in methods},
        {name: np.array(runs) for name, runs in by_degree.items()},
        degrees,
        counts,
    )


def _get_labels(data: Data) -> tuple[np.ndarray, np.ndarray]:
    """The labels, as classes or a boolean matrix, and the mask of nodes that have any."""
    labelled, y = index_to_mask(get_labels(data).n_id, data.num_nodes), get_y(data)
    return (y.bool() if y.dim() == 2 else y.long()).numpy(force=True), labelled.numpy(force=True)
