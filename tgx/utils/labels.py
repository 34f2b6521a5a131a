"""Reading ``data.y``: whole, for splitting and scoring, or only the part that a model may see."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.utils import index_to_mask

from tgx.ops._sparse_matrix import SparseMatrix
from tgx.utils.checks import check_graph, get_mask


class Labels(NamedTuple):
    """Some nodes and their classes.

    Attributes:
        n_id: The nodes that have a class, rising.
        classes: The classes that have a node, rising.
        members: Has a one at :obj:`[i, c]` if node :obj:`n_id[i]` is in class :obj:`classes[c]`.
    """

    n_id: Tensor
    classes: Tensor
    members: SparseMatrix

    @classmethod
    def from_pairs(cls, node: Tensor, label: Tensor) -> Self:
        n_id, row = node.unique(return_inverse=True)
        classes, col = label.unique(return_inverse=True)
        ones = torch.ones(len(row), dtype=torch.float64, device=row.device)
        shape = (len(n_id), len(classes))
        return cls(n_id, classes, SparseMatrix.from_entries(row, col, ones, shape))

    def pairs(self) -> tuple[Tensor, Tensor]:
        return self.n_id[self.members.row], self.classes[self.members.col]

    def to_dense(self) -> Tensor:
        """:attr:`members` as a boolean matrix."""
        dense = self.n_id.new_zeros(self.members.shape, dtype=torch.bool)
        dense[self.members.row, self.members.col] = True
        return dense


def get_y(data: Data) -> Tensor:
    """:obj:`data.y` as a vector of classes or a matrix of several columns, its values unread."""
    check_graph(data)
    y = data.y
    if not isinstance(y, Tensor) or y.dim() not in (1, 2) or len(y) != data.num_nodes:
        raise ValueError(
            f"The graph needs labels: set 'data.y' to a tensor of shape [{data.num_nodes}], "
            f"or [{data.num_nodes}, num_classes] for several labels a node."
        )
    return y.to_dense().flatten() if y.shape[1:] == (1,) else y.to_dense()


def get_labels(data: Data) -> Labels:
    """All labels of the graph."""
    return Labels.from_pairs(*_pairs(get_y(data)))


def get_label_array(data: Data) -> tuple[np.ndarray, np.ndarray]:
    """All labels, as classes or a boolean matrix, and the mask of the nodes that have any."""
    y = get_y(data)
    labelled = index_to_mask(_pairs(y)[0], len(y))
    return (y.bool() if y.dim() == 2 else y.long()).numpy(force=True), labelled.numpy(force=True)


def get_seen_labels(data: Data, device: torch.device | None = None) -> Labels:
    """The labels under :obj:`train_mask`, and of :obj:`seen_classes` if that is set.

    Every model reads its labels here. Nothing else in :obj:`data.y` is looked at, or checked.
    """
    y = get_y(data)
    train = get_mask(data, "train_mask", "ZeroShotSplit").to(y.device).nonzero().flatten()
    if len(train) == 0:
        raise ValueError("'data.train_mask' is empty. Mark the nodes whose labels may be used.")
    y = y[train]
    if "seen_classes" in data:
        seen = _checked_classes(data.seen_classes, y)
        if y.dim() == 2:
            y = torch.zeros_like(y).index_copy_(1, seen, y[:, seen])
        else:
            y = y.double().where(torch.isin(y.double(), seen.double()), -1)
    row, label = _pairs(y)
    if len(row) == 0:
        raise ValueError(
            "No node under 'data.train_mask' has the label of a seen class. "
            "Check 'data.y' and 'data.seen_classes'."
        )
    return Labels.from_pairs(train[row].to(device), label.to(device))


def _checked_classes(seen: Tensor, y: Tensor) -> Tensor:
    seen = torch.as_tensor(seen, device=y.device)
    if seen.numel() == 0:
        raise ValueError("'data.seen_classes' is empty, so no seen class is left.")
    if seen.dim() != 1 or seen.dtype not in (torch.int32, torch.int64):
        raise ValueError("'data.seen_classes' must list class numbers, as an integer vector.")
    missing = seen[(seen < 0) | (seen >= y.size(1))] if y.dim() == 2 else seen[seen < 0]
    if len(missing) > 0:
        raise ValueError(f"'data.seen_classes' names class {missing[0]}, which does not exist.")
    return seen.long()


def _pairs(y: Tensor) -> tuple[Tensor, Tensor]:
    if y.dim() == 2:
        if not ((y == 0) | (y == 1)).all():
            raise ValueError("A multi-label 'data.y' must hold only zeros and ones.")
        row, label = y.nonzero().t()
        return row, label
    if (y != y.long()).any():
        raise ValueError(
            "'data.y' must hold whole class numbers, with -1 for an unknown class. "
            "If it holds no classes, delete it and use a model that needs none."
        )
    row = (y >= 0).nonzero().flatten()
    return row, y[row].long()
