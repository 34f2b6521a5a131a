"""Refiners with one network for all nodes, from a neighborhood's mean to a row."""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from torch_geometric.data import Data

from tgx.nn.base import TrainedEmbedder
from tgx.nn.layers import Affine
from tgx.nn.refiners.rows import replace_rows
from tgx.utils import Adjacency
from tgx.utils.checks import check_counts, get_embedding, get_split
from tgx.utils.node_sets import NodeSets, hop_means
from tgx.utils.precision import full_precision

_FAN_OUT = 25
_BATCH_SIZE = 64


class ALaCarte(TrainedEmbedder):
    r"""Learns on the heads to map a whole neighborhood's mean to a row, and applies it to tails.

    From Khodak et al., "A La Carte Embedding" (ACL 2018), with the two-layer network that the
    meta-tail2vec paper gives it in place of a linear map. Isolated nodes keep their rows.

    Args:
        in_channels: The width of the base embedding, and of the result.
        hidden_channels: The width of the hidden layer.
        num_hops: The radius of a neighborhood. After the first hop, 25 links a node are followed.
        k: The most links of a head that a step keeps. By default all.
        epochs: The number of passes over the head nodes.
        lr: The learning rate of Adam.
        attr_name: The attribute that holds the base embedding.
        progress: Whether to show a bar during long work.
    """

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int = 1024,
        *,
        num_hops: int = 1,
        k: int | None = None,
        epochs: int = 50,
        lr: float = 0.001,
        attr_name: str = "z",
        progress: bool = True,
    ) -> None:
        super().__init__(lr=lr, progress=progress)
        check_counts(1, in_channels=in_channels, hidden_channels=hidden_channels)
        check_counts(1, num_hops=num_hops, k=1 if k is None else k)
        check_counts(0, epochs=epochs)
        self.in_channels = self.out_channels = in_channels
        self.num_hops, self.k, self.epochs, self.attr_name = num_hops, k, epochs, attr_name
        self.hidden, self.output = (
            Affine(in_channels, hidden_channels),
            Affine(hidden_channels, in_channels),
        )

    def reset_parameters(self) -> None:
        super().reset_parameters()
        self.hidden.reset_parameters()
        self.output.reset_parameters()

    def forward(self, means: Tensor) -> Tensor:
        return self.output(self.hidden(means.to(self.hidden.weight)).relu())

    def loader(self, data: Data, **kwargs: Any) -> DataLoader:
        """Batches of the heads' neighborhood means and their rows. :obj:`kwargs` go to it."""
        z, adj = self._read(data)
        heads: Any = get_split(data)[1].nonzero().flatten().tolist()
        self.has_seen_graph.fill_(True)
        examples = partial(_examples, adj, z, self.num_hops, self.k)
        return DataLoader(heads, collate_fn=examples, **self._loader_options(kwargs, _BATCH_SIZE))

    def loss(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        rows = self(batch[0])
        return (rows - batch[1].to(rows)).square().sum(dim=1).mean()

    @torch.no_grad()
    @full_precision()
    def embed(self, data: Data) -> Tensor:
        self._require_fitted()
        z, adj = self._read(data)

        def predict(n_id: Tensor) -> Tensor:
            return self(_examples(adj, z, self.num_hops, None, n_id)[0]).to(z.device)

        return replace_rows(z, get_split(data)[0] & (adj.degree > 0), predict, self.progress)

    def _read(self, data: Data) -> tuple[Tensor, Adjacency]:
        z = get_embedding(data, self.attr_name, self.in_channels).contiguous()
        return z, Adjacency.from_data(data).require_links()

    def _num_steps(self, loader: DataLoader) -> int:
        return self.epochs * len(loader)


class DropoutRefiner(ALaCarte):
    r""":class:`ALaCarte` on heads that keep only :obj:`k` random links, as tails have.

    It is the baseline that the meta-tail2vec paper draws from DropoutNet (Volkovs et al., NeurIPS
    2017), and that paper's own method less its adaptation. It takes the same options.
    """

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int = 1024,
        *,
        num_hops: int = 2,
        k: int = 5,
        **options: Any,
    ) -> None:
        super().__init__(in_channels, hidden_channels, num_hops=num_hops, k=k, **options)


def _examples(
    adj: Adjacency, z: Tensor, num_hops: int, k: int | None, nodes: Tensor | list[int]
) -> tuple[Tensor, Tensor]:
    n_id = torch.as_tensor(nodes, device=z.device)
    links = NodeSets.neighbors(adj, n_id, k)
    return hop_means(adj, z, links, [n_id], num_hops=num_hops, fan_out=_FAN_OUT), z[n_id]
