from collections.abc import Iterable, Mapping

import numpy as np
from torch_geometric.data import Data
from torch_geometric.utils import index_to_mask

from tgx.evaluation.probe import Probe
from tgx.evaluation.running import Method
from tgx.evaluation.tail_comparison import Score, Trial, compare_refiners
from tgx.evaluation.tail_result import TailResult
from tgx.utils import Adjacency
from tgx.utils.checks import get_split
from tgx.utils.labels import get_labels, get_y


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
    tail_mask, head_mask = get_split(data)
    y, labelled = _get_labels(data)
    train, test = (mask.cpu().numpy() & labelled for mask in (head_mask, tail_mask))
    for kind, mask in [("head", train), ("tail", test)]:
        if not mask.any():
            raise ValueError(f"No {kind} node has a label. Check 'data.y', and k in TailSplit(k).")
    degree = Adjacency.from_data(data).degree.cpu().numpy()[test]

    blind = data.clone()
    blind.y = blind.y if y.ndim == 2 else blind.y.long()
    blind.y[tail_mask] = 0 if y.ndim == 2 else -1

    def trial(seed: int) -> Trial:
        probe, probed_rows = None, np.empty(0)

        def score(rows: np.ndarray) -> Score:
            nonlocal probe, probed_rows
            if probe is None or not np.array_equal(rows[train], probed_rows):
                probe, probed_rows = Probe(rows[train], y[train]), rows[train]
            return probe.score(rows[test], y[test])

        return blind, score

    return compare_refiners(trial, degree, base, refiners, seeds, attr_name, progress)


def _get_labels(data: Data) -> tuple[np.ndarray, np.ndarray]:
    """The labels, as classes or a boolean matrix, and the mask of nodes that have any."""
    labelled, y = index_to_mask(get_labels(data).n_id, data.num_nodes), get_y(data)
    return (y.bool() if y.dim() == 2 else y.long()).numpy(force=True), labelled.numpy(force=True)
