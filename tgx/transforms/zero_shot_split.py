import math
from collections.abc import Iterable

import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform
from torch_geometric.utils import index_to_mask, scatter

from tgx.utils.checks import check_counts, check_positive
from tgx.utils.labels import Labels, get_labels


class ZeroShotSplit(BaseTransform):
    r"""Draws training nodes at random, and withholds the labels of some classes from models.

    It leaves :obj:`y` as it is, drops any :obj:`val_mask` of an earlier split, and adds:

    - :obj:`probe_mask`: the training nodes of all classes, at least one of each if there is room.
    - :obj:`train_mask`: those of them that have a seen class.
    - :obj:`test_mask`: all other labelled nodes.
    - :obj:`seen_classes`: the numbers of the seen classes, rising.

    :obj:`y` holds one class a node, or a matrix of zeros and ones. A node of class -1, or with a
    row of zeros, is in no mask.

    Args:
        unseen: The classes to withhold, or how many to draw, which may be 0.
        train_ratio: The share of the labelled nodes to train on, rounded down.
        seed: Decides the split. By default one is drawn now, so every call splits alike.
    """

    def __init__(
        self, unseen: int | Iterable[int] = 2, train_ratio: float = 0.1, *, seed: int | None = None
    ) -> None:
        unseen = unseen.tolist() if hasattr(unseen, "tolist") else unseen
        self.unseen = list(unseen) if isinstance(unseen, Iterable) else unseen
        for number in self.unseen if isinstance(self.unseen, list) else [self.unseen]:
            check_counts(0, unseen=number)
        check_positive(train_ratio=train_ratio)
        if train_ratio > 1:
            raise ValueError(f"'train_ratio' is a share, of at most 1, got {train_ratio!r}")
        self.train_ratio: float = train_ratio
        self.seed: int = int(torch.randint(1 << 31, (), device="cpu")) if seed is None else seed
        check_counts(0, seed=self.seed)

    def forward(self, data: Data) -> Data:
        labels = get_labels(data)
        if len(labels.n_id) == 0:
            raise ValueError("No node has a label: 'data.y' is all -1, or a matrix of zeros.")
        generator = torch.Generator().manual_seed(int(self.seed))
        probe = self._draw_nodes(labels, generator)
        data.seen_classes = self._draw_seen_classes(labels.classes, generator)

        node, label = labels.pairs()
        has_seen = index_to_mask(node[torch.isin(label, data.seen_classes)], data.num_nodes)
        data.probe_mask = index_to_mask(probe, data.num_nodes)
        data.train_mask = data.probe_mask & has_seen
        data.test_mask = index_to_mask(labels.n_id, data.num_nodes) & ~data.probe_mask
        data.val_mask = None
        if not data.train_mask.any():
            raise ValueError(
                f"'train_mask' would be empty: train_ratio={self.train_ratio} draws {len(probe)} "
                f"of {len(labels.n_id)} labelled nodes, and none of a seen class. Raise it."
            )
        return data

    def _draw_nodes(self, labels: Labels, generator: torch.Generator) -> Tensor:
        n_id, members = labels.n_id, labels.members
        order = torch.randperm(len(n_id), generator=generator).to(n_id.device)
        # The first node of each class in this order jumps the queue.
        place = order.scatter(0, order, torch.arange(len(order), device=order.device))
        is_first = index_to_mask(scatter(place[members.row], members.col, reduce="min"), len(order))
        order = torch.cat([order[is_first], order[~is_first]])
        count = math.floor(round(self.train_ratio * len(n_id), 6))  # 0.29 * 100 is 28.99...
        return n_id[order[:count]]

    def _draw_seen_classes(self, classes: Tensor, generator: torch.Generator) -> Tensor:
        if isinstance(self.unseen, list):
            if missing := sorted(set(self.unseen) - set(classes.tolist())):
                raise ValueError(
                    f"'unseen' names class {missing[0]}, which does not exist. The graph has "
                    f"{len(classes)} classes, numbered from {classes[0]} to {classes[-1]}."
                )
            seen = classes[~torch.isin(classes, classes.new_tensor(self.unseen))]
        else:
            seen = classes[torch.randperm(len(classes), generator=generator)[self.unseen :]]
        if len(seen) == 0:
            raise ValueError(
                f"No seen class is left: unseen={self.unseen} withholds all {len(classes)} classes."
            )
        return seen.sort().values

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(unseen={self.unseen}, train_ratio={self.train_ratio}, "
            f"seed={self.seed})"
        )
