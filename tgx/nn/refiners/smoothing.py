from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from tgx.ops._memory import copy_of
from tgx.ops._sparse_matrix import SparseMatrix
from tgx.utils import Adjacency
from tgx.utils.node_sets import NodeSets


@dataclass(frozen=True)
class Smoothing:
    """Spreads rows along links, in the heads' frame.

    Args:
        num_rounds: How many links a head's row can travel along a chain of tail nodes.
        hub_discount: A neighbor's weight is divided by its degree to this power, since a link to
            a hub says little.
    """

    num_rounds: int = 10
    hub_discount: float = 0.5

    def neighbor_mean(self, adj: Adjacency, n_id: Tensor, dtype: torch.dtype) -> SparseMatrix:
        """The matrix that averages all rows into one for each of :obj:`n_id`."""
        links = NodeSets.neighbors(adj, n_id, limit=None)
        owner, node, weight = links.owner, links.node, links.weight
        value = adj.degree[node].double() ** -self.hub_discount * (1 if weight is None else weight)
        mean = SparseMatrix.from_entries(owner, node, value, (len(n_id), adj.num_nodes)).row_means()
        return mean.with_values(mean.value.to(dtype))

    def __call__(self, z: Tensor, adj: Adjacency, n_id: Tensor, own_share: Tensor) -> Tensor:
        """Repeatedly mixes the rows :obj:`n_id` of :obj:`z` with their neighbors' mean.

        Each keeps its :obj:`own_share` of its first direction. All other rows stay fixed.
        """
        mean = self.neighbor_mean(adj, n_id, z.dtype)
        mean = mean.with_values(mean.value * (1 - own_share[mean.row, 0]))
        own, z = F.normalize(z[n_id]).mul_(own_share), copy_of(z)
        for _ in range(self.num_rounds):
            rows = (mean @ z).add_(own)
            z.index_copy_(0, n_id, F.normalize(rows, out=rows))
        return z
