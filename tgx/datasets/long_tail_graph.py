from collections.abc import Callable

import numpy as np
import torch
from torch_geometric.data import Data, InMemoryDataset
from torch_geometric.utils import to_undirected

from tgx.utils.checks import check_counts, check_positive


class LongTailGraph(InMemoryDataset):
    r"""A synthetic power-law graph with one community for each class.

    Each node has a Pareto-distributed activity. It starts at least one link, and both starts
    and attracts links in proportion to its activity. Its features are its class's center plus
    Gaussian noise. Time and memory are linear in the size, and nothing is stored on disk.

    Args:
        num_nodes: The number of nodes.
        avg_degree: The mean degree, 2 or more, before repeated links are merged.
        exponent: The exponent of the power law, above 2. Lower values give larger hubs.
        num_classes: The number of communities, which are of equal size.
        homophily: The share of links that are drawn within a community. The others are drawn
            from the whole graph.
        num_features: The width of :obj:`x`, or 0 for no features.
        feature_noise: The deviation of the noise on each feature. That of the centers is 1.
        seed: The same arguments give the same graph. No global generator is touched.
        transform: Applied to the graph at each access.
    """

    def __init__(
        self,
        num_nodes: int = 3000,
        *,
        avg_degree: float = 8.0,
        exponent: float = 2.5,
        num_classes: int = 8,
        homophily: float = 0.7,
        num_features: int = 32,
        feature_noise: float = 3.0,
        seed: int = 0,
        transform: Callable[[Data], Data] | None = None,
    ) -> None:
        check_counts(1, num_classes=num_classes)
        check_counts(max(2, num_classes), num_nodes=num_nodes)
        check_counts(0, num_features=num_features, seed=seed)
        check_positive(avg_degree=avg_degree, exponent=exponent, feature_noise=feature_noise)
        if avg_degree < 2:
            raise ValueError(f"'avg_degree' must be at least 2, got {avg_degree}")
        if exponent <= 2:
            raise ValueError(f"'exponent' must be above 2, got {exponent}")
        if not 0 <= homophily <= 1:
            raise ValueError(f"'homophily' must lie between 0 and 1, got {homophily}")
        super().__init__(None, transform)

        rng = np.random.default_rng(seed)
        y = rng.permutation(num_nodes) % num_classes
        activity = np.minimum(rng.pareto(exponent - 1, num_nodes), num_nodes)
        extra_links = round(num_nodes * (avg_degree / 2 - 1))
        started = 1 + rng.multinomial(extra_links, activity / activity.sum())
        source = np.repeat(np.arange(num_nodes), started)
        target = _draw_targets(source, y, activity, homophily, rng)

        edge_index = torch.from_numpy(np.stack([source, target]))
        data = Data(y=torch.from_numpy(y), num_nodes=num_nodes)
        data.edge_index = to_undirected(edge_index, num_nodes=num_nodes)
        if num_features > 0:
            centers = rng.standard_normal((num_classes, num_features), np.float32)
            noise = rng.standard_normal((num_nodes, num_features), np.float32)
            data.x = torch.from_numpy(centers[y] + feature_noise * noise).float()
        self.data, self.slices = self.collate([data])


def _draw_targets(
    source: np.ndarray,
    y: np.ndarray,
    activity: np.ndarray,
    homophily: float,
    rng: np.random.Generator,
) -> np.ndarray:
    # Nodes lie on a line, class by class, each as long as its activity. A link hits a point on it.
    order = np.argsort(y, kind="stable")
    ends = np.cumsum(activity[order])
    class_bounds = np.concatenate([[0], ends[np.cumsum(np.bincount(y)) - 1]])
    is_local = rng.random(len(source)) < homophily
    low = np.where(is_local, class_bounds[y[source]], 0)
    high = np.where(is_local, class_bounds[y[source] + 1], ends[-1])
    hit = np.searchsorted(ends, rng.uniform(low, high))
    # A link that hits its own source moves on by one node, so that no node is left isolated.
    return order[(hit + (order[hit] == source)) % len(y)]
