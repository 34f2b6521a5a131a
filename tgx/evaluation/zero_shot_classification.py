import copy
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np
import torch
from torch_geometric.data import Data

from tgx.evaluation import controls as control
from tgx.evaluation.probe import f1, top_k
from tgx.evaluation.running import Method, check_methods, list_seeds, run_method
from tgx.evaluation.svm_probe import SVMProbe
from tgx.evaluation.zero_shot_result import SHUFFLED, ZeroShotResult
from tgx.transforms import ZeroShotSplit
from tgx.utils.features import Features, to_array
from tgx.utils.labels import get_labels, get_seen_labels, get_y
from tgx.utils.progress import progress_bar


def zero_shot_classification(
    data: Data,
    methods: Mapping[str, Method],
    *,
    unseen: int | Iterable[int] = 2,
    train_ratio: float = 0.1,
    seeds: int | Iterable[int] = 5,
    probe: SVMProbe = SVMProbe(),  # noqa: B008
    controls: bool = True,
    shuffled: Collection[str] | bool | None = None,
    progress: bool = True,
) -> ZeroShotResult:
    r"""Embeds a graph with some classes' labels withheld, and then classifies all classes.

    Only the embedding is zero-shot: the probe is trained on all classes. Each seed draws one
    :class:`~tgx.transforms.ZeroShotSplit` for all methods, so their differences are paired. Each
    method gets its own copy of the graph, with only the seen training labels left in :obj:`y`.

    Args:
        data: A graph with labels. Any split that it has is ignored.
        methods: Models, or functions from the graph to an embedding, by name.
        unseen: The classes to withhold, or how many to draw. With 0, the labels are balanced.
        train_ratio: The share of the labelled nodes to train on.
        seeds: The seed of each run, or the number of runs.
        probe: The classifier.
        controls: Whether to score raw features, propagated features and untrained weights too.
        shuffled: The methods to run again with the labels shuffled among the training nodes. By
            default that is all of them, if :obj:`controls` is set.
        progress: Whether to show a bar during long work.
    """
    seeds, unseen = list_seeds(seeds), ZeroShotSplit(unseen, train_ratio, seed=0).unseen
    check_methods(methods)
    shuffled = controls if shuffled is None else shuffled
    if isinstance(shuffled, bool):
        shuffled = list(methods) if shuffled else []
    shuffled = [shuffled] if isinstance(shuffled, str) else shuffled
    names = _row_names(methods, shuffled, controls)
    labels, is_top_k = get_labels(data), get_y(data).dim() == 2
    y, classes = labels.to_dense().numpy(force=True), labels.classes.numpy(force=True)
    splits = [ZeroShotSplit(unseen, train_ratio, seed=seed)(data) for seed in seeds]
    if not splits[0].test_mask.any():
        raise ValueError(f"train_ratio={train_ratio} leaves no node to test on. Lower it.")
    fixed = control.Controls(data) if controls else None

    def embeddings(split: Data, seed: int) -> Iterator[tuple[str, Features]]:
        yield from fixed.embed(seed).items() if fixed else ()
        blind = _hide_labels(split)
        for name, method in methods.items():
            if name in shuffled:  # First, so that a model ends up fitted on the true labels.
                z = run_method(name, method, _shuffle_labels(blind, seed), seed)
                yield SHUFFLED.format(name), z.double()
            yield name, run_method(name, method, blind, seed).double()

    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    n_id, unseen_classes = labels.n_id.numpy(force=True), []
    with progress_bar("Evaluating", len(seeds) * len(names), progress) as bar:
        for seed, split in zip(seeds, splits, strict=True):
            train = split.probe_mask.numpy(force=True)[n_id]
            is_seen = np.isin(classes, split.seen_classes.numpy(force=True))
            unseen_classes.append(classes[~is_seen].tolist())
            for name, z in embeddings(split, seed):
                rows = to_array(z)
                margins = probe.margins(rows[n_id[train]], y[train], rows[n_id[~train]])
                for metric, value in _metrics(y[~train], margins, is_seen, is_top_k).items():
                    scores[name][metric].append(value)
                bar.update()

    arrays = {name: {key: np.array(runs) for key, runs in scores[name].items()} for name in names}
    return ZeroShotResult(arrays, is_top_k, unseen_classes)


def _row_names(methods: Collection[str], shuffled: Collection[str], controls: bool) -> list[str]:
    if unknown := [name for name in shuffled if name not in methods]:
        raise ValueError(f"'shuffled' names {unknown[0]!r}, which is not one of {list(methods)}.")
    names = list(control.NAMES if controls else ())
    for name in methods:
        names += [name, SHUFFLED.format(name)] if name in shuffled else [name]
    if taken := [name for name in methods if names.count(name) > 1]:
        raise ValueError(f"The name {taken[0]!r} stands for a control. Rename that method.")
    if not names:
        raise ValueError("There is nothing to score: 'methods' is empty, and 'controls' is off.")
    return names


def _hide_labels(split: Data) -> Data:
    blind, y = copy.copy(split), get_y(split)
    node, label = get_seen_labels(split).pairs()
    if y.dim() == 2:
        blind.y = torch.zeros_like(y)
        blind.y[node, label] = 1
    else:
        blind.y = label.new_full((len(y),), -1).index_copy_(0, node, label).view(split.y.shape)
    # Beside train_mask, either of these would tell which nodes are of an unseen class.
    del blind.probe_mask, blind.test_mask
    return blind


def _shuffle_labels(blind: Data, seed: int) -> Data:
    train = blind.train_mask.nonzero().flatten()
    order = torch.randperm(len(train), generator=torch.Generator().manual_seed(seed))
    return copy.copy(blind).update({"y": blind.y.index_copy(0, train, blind.y[train[order]])})


def _metrics(
    y: np.ndarray, margins: np.ndarray, is_seen: np.ndarray, is_top_k: bool
) -> dict[str, float]:
    guess = top_k(margins, y) & (margins > -np.inf)
    groups = {"": np.ones_like(is_seen)}
    if not is_seen.all():
        groups |= {"_seen": is_seen, "_unseen": ~is_seen}

    def score(guess: np.ndarray, columns: np.ndarray, average: str) -> float:
        if not (columns & y.any(axis=0)).any():
            return np.nan
        return f1(y, guess, np.flatnonzero(columns), average)

    metrics = {}
    for suffix, columns in groups.items():
        metrics[f"micro_f1{suffix}"] = score(guess, columns, "micro")
        # Classes that no test node has are left out of the macro mean, as all methods miss them.
        metrics[f"macro_f1{suffix}"] = score(guess, columns & y.any(axis=0), "macro")
    if is_top_k:
        metrics["micro_f1_threshold"] = score(margins > 0, groups[""], "micro")
    return metrics
