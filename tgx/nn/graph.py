from functools import cached_property

from torch import Tensor
from torch_geometric.data import Data

from tgx.ops._sparse_matrix import SparseMatrix
from tgx.utils import Adjacency
from tgx.utils.features import Features, get_features, has_equal_rows
from tgx.utils.labels import Labels, get_seen_labels, get_y
from tgx.utils.propagation import gcn_matrix


class Graph:
    """What the full-batch models read of a graph, each part once and only if it is needed.

    Args:
        like: The parts get this tensor's device and floating-point type.
    """

    def __init__(self, data: Data, like: Tensor) -> None:
        adj = Adjacency.from_data(data).require_links()
        self.data, self._like = data, like
        self.num_nodes, self.device = adj.num_nodes, adj.ptr.device
        self.links = adj.to_matrix(like.dtype, like.device)

    @cached_property
    def features(self) -> Features:
        x = get_features(self.data, self._like.dtype, self._like.device)
        if has_equal_rows(x):
            raise ValueError(
                "'data.x' is the same for every node. Delete it to embed the graph by its links."
            )
        return x

    @cached_property
    def labels(self) -> Labels:
        return get_seen_labels(self.data, self._like.device)

    @cached_property
    def gcn(self) -> SparseMatrix:
        return gcn_matrix(self.links)

    @property
    def is_multi_label(self) -> bool:
        return get_y(self.data).dim() == 2

    def require_single_label(self, model: object) -> None:
        if self.is_multi_label:
            raise ValueError(
                f"{type(model).__name__} takes one class a node, but 'data.y' is a multi-label "
                f"matrix. Use RECT or DiffusionEmbedder."
            )

    @property
    def has_labels(self) -> bool:
        return "y" in self.data and "train_mask" in self.data
