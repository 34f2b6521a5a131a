from typing import Self

from torch import Tensor
from torch_geometric.data import Data

from tgx.nn.base import Embedder
from tgx.nn.refiners.rows import replace_rows
from tgx.utils import Adjacency
from tgx.utils.checks import check_counts, get_embedding, get_split
from tgx.utils.node_sets import NodeSets, hop_means


class Additive(Embedder):
    r"""Replaces each tail node's row by the mean over the other nodes within :obj:`num_hops`.

    This is the control for every other refiner. It learns nothing, so :meth:`embed` needs no
    :meth:`fit`. The mean is weighted by :obj:`edge_weight`, and isolated nodes keep their rows.

    Args:
        in_channels: The width of the base embedding, or -1 to take it from the data.
        num_hops: The radius of the neighborhood.
        fan_out: The most links, drawn at random, that are followed from any node after the first
            hop. :obj:`None` follows all of them, at a cost that grows with the degree of hubs.
        attr_name: The attribute that holds the base embedding.
        progress: Whether to show a bar during long work.
    """

    def __init__(
        self,
        in_channels: int = -1,
        *,
        num_hops: int = 1,
        fan_out: int | None = 25,
        attr_name: str = "z",
        progress: bool = True,
    ) -> None:
        super().__init__()
        check_counts(-1, in_channels=in_channels)
        check_counts(1, num_hops=num_hops, fan_out=1 if fan_out is None else fan_out)
        self.in_channels = self.out_channels = in_channels
        self.num_hops, self.fan_out = num_hops, fan_out
        self.attr_name, self.progress = attr_name, progress

    def fit(self, data: Data) -> Self:
        self.out_channels = self._base(data).size(1)
        return self

    def embed(self, data: Data) -> Tensor:
        z = self._base(data).contiguous()
        adj = Adjacency.from_data(data).require_links()

        def predict(n_id: Tensor) -> Tensor:
            links = NodeSets.neighbors(adj, n_id, limit=None)
            return hop_means(adj, z, links, [n_id], num_hops=self.num_hops, fan_out=self.fan_out)

        linked_tails = get_split(data)[0] & (adj.degree > 0)
        return replace_rows(z, linked_tails, predict, self.progress)

    def _base(self, data: Data) -> Tensor:
        channels = None if self.in_channels == -1 else self.in_channels
        return get_embedding(data, self.attr_name, channels)

    def extra_repr(self) -> str:
        return f"{self.in_channels}, num_hops={self.num_hops}"
