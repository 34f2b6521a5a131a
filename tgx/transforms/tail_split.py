from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from tgx.utils import Adjacency
from tgx.utils.checks import check_counts


class TailSplit(BaseTransform):
    r"""Splits the nodes into tail nodes, of degree :obj:`k` or less, and head nodes.

    A node's degree is the number of distinct nodes that it links to or from. The result has
    boolean :obj:`tail_mask` and :obj:`head_mask`, each of shape :obj:`[num_nodes]`.

    Args:
        k: The degree up to which a node is a tail node.
        count_self_loops: Whether a self-loop adds one to the degree, as it does in the counts
            of the meta-tail2vec paper.
    """

    def __init__(self, k: int = 5, *, count_self_loops: bool = False) -> None:
        check_counts(0, k=k)
        self.k = k
        self.count_self_loops = count_self_loops

    def forward(self, data: Data) -> Data:
        adj = Adjacency.from_data(data)
        degree = adj.degree + adj.loop_mask if self.count_self_loops else adj.degree
        data.tail_mask = degree <= self.k
        data.head_mask = degree > self.k
        return data

    def __repr__(self) -> str:
        return f"{type(self).__name__}(k={self.k}, count_self_loops={self.count_self_loops})"
