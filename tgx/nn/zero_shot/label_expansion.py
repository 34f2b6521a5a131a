"""The two ways in which ExtendRECT makes more labels than it was given."""

import warnings

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from tgx.utils.labels import Labels
from tgx.utils.sampling import rank_in_group

_CLUSTER_COUNTS = range(2, 11)
_MAX_CLUSTERED_NODES = 20_000
_MAX_SILHOUETTE_NODES = 1000


def expand_seen(labels: Labels, prediction: Tensor, prototypes: Tensor, budget: int) -> Labels:
    """Adds to each class, in equal numbers, the unlabelled nodes predicted nearest to it."""
    is_free = prediction.new_ones(len(prediction), dtype=torch.bool)
    free = is_free.index_fill_(0, labels.n_id, False).nonzero().flatten()
    quota = max(budget - len(labels.n_id), 0) // len(prototypes)
    row, nearest = _nearest_rows(prediction[free], prototypes, quota)
    node, label = labels.pairs()
    return Labels.from_pairs(
        torch.cat([node, free[row]]), torch.cat([label, labels.classes[nearest]])
    )


def label_clusters(z: Tensor, num_clusters: int | None, budget: int) -> Labels:
    """Runs K-means, and labels the nodes nearest each center with their cluster.

    With no :obj:`num_clusters`, the count with the best silhouette is taken.
    """
    # scikit-learn takes half a second to import, and only this function needs it.
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import silhouette_score

    rows = z[torch.randperm(len(z))[:_MAX_CLUSTERED_NODES]].numpy(force=True)
    seed = int(torch.randint(1 << 31, ()))

    def silhouette(clustering: KMeans) -> float:
        cluster = clustering.labels_[:_MAX_SILHOUETTE_NODES]
        is_defined = 1 < len(np.unique(cluster)) < len(cluster)
        return silhouette_score(rows[: len(cluster)], cluster) if is_defined else -1.0

    counts = _CLUSTER_COUNTS if num_clusters is None else [num_clusters]
    # It warns of fewer distinct rows than clusters, which only leaves some clusters empty.
    with (
        threadpool_limits(torch.get_num_threads(), "openmp"),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        clusterings = [KMeans(min(k, len(rows)), random_state=seed).fit(rows) for k in counts]
    best = max(clusterings, key=silhouette) if num_clusters is None else clusterings[0]
    centers = torch.from_numpy(best.cluster_centers_).to(z)
    return Labels.from_pairs(*_nearest_rows(z, centers, max(budget // len(centers), 1)))


def _nearest_rows(z: Tensor, centers: Tensor, quota: int) -> tuple[Tensor, Tensor]:
    """Assigns each row to its nearest center, which keeps the :obj:`quota` nearest of them."""
    distance, center = torch.cdist(z, centers).min(dim=1)
    order = distance.argsort(stable=True)
    order = order[center[order].argsort(stable=True)]
    row = order[rank_in_group(center[order], center.bincount()) < quota]
    return row, center[row]
