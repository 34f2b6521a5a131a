from torch_geometric.data import Data
from torch_geometric.index import index2ptr
from torch_geometric.transforms import BaseTransform

from tgx.utils import Adjacency
from tgx.utils.adjacency import get_edges
from tgx.utils.checks import check_counts, get_mask
from tgx.utils.sampling import sample_entries


class LinkDropout(BaseTransform):
    r"""Makes head nodes look like tail nodes: each keeps at most :obj:`k` incoming links.

    Every call draws anew. The kept edges stay in order, with their attributes. The result is a
    directed graph for message passing: making it undirected would bring most links back.

    Head nodes are those under :obj:`head_mask` or, where the graph has none, those with more
    than :obj:`k` neighbors. Each column of :obj:`edge_index` counts as one link.

    Args:
        k: The most incoming links that a head node keeps.
    """

    def __init__(self, k: int = 5) -> None:
        check_counts(0, k=k)
        self.k = k

    def forward(self, data: Data) -> Data:
        target = get_edges(data)[0][1]
        if data.edge_index is None:
            raise ValueError("LinkDropout needs 'data.edge_index': apply it before ToSparseTensor.")
        if "head_mask" in data:
            head_mask = get_mask(data, "head_mask")
        else:
            head_mask = Adjacency.from_data(data).degree > self.k

        sorted_target, order = target.sort(stable=True)
        ptr = index2ptr(sorted_target, data.num_nodes)
        _, drawn = sample_entries(ptr, head_mask.nonzero().flatten(), self.k)
        return data.edge_subgraph((~head_mask[target]).index_fill_(0, order[drawn], True))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(k={self.k})"
