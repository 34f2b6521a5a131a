from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn import Parameter
from torch.utils.data import DataLoader
from torch_geometric.data import Data

from tgx.loader.link_loader import LinkLoader
from tgx.nn.embedders.skip_gram_embedder import SkipGramEmbedder
from tgx.nn.link_loss import NUM_SHARED_NEGATIVES, link_loss
from tgx.utils import Adjacency
from tgx.utils.adjacency import reusing_adjacency
from tgx.utils.checks import check_counts, check_halves

_LINKS_PER_BATCH = 16_384
_MIN_SAMPLES_PER_NODE = 200
_SAMPLES_PER_LINK = 60


class LINE(SkipGramEmbedder):
    r"""Two embeddings of the links, side by side with rows of length 1.

    From Tang et al., "LINE: Large-scale Information Network Embedding" (WWW 2015). Both halves
    raise :math:`\log \sigma(\mathbf{z}_u^\top \mathbf{c}_v)` on sampled links, against negatives.
    For the first order :math:`\mathbf{c} = \mathbf{z}`, and the second learns it apart. It trains
    on :class:`DeepWalk`'s kernel, with the same use of threads and seeds.

    Args:
        num_nodes: The number of nodes.
        out_channels: The width of both halves together, an even number.
        samples_per_node: The number of links to draw, each of which is used both ways. By
            default 200, or on a dense graph enough to draw each link 60 times.
        num_negatives: The number of negatives for each of them.
        lr: The first learning rate, which falls linearly to zero.
        progress: Whether to show a bar during long work.
    """

    def __init__(
        self,
        num_nodes: int,
        out_channels: int = 200,
        *,
        samples_per_node: int | None = None,
        num_negatives: int = 5,
        lr: float = 0.025,
        progress: bool = True,
    ) -> None:
        super().__init__(num_nodes, out_channels, num_negatives, lr=lr, progress=progress)
        check_counts(1, samples_per_node=1 if samples_per_node is None else samples_per_node)
        check_halves(out_channels)
        self.samples_per_node = samples_per_node
        self.embedding = Parameter(torch.empty(2, num_nodes, out_channels // 2))
        self.context = Parameter(torch.empty(num_nodes, out_channels // 2))
        self.reset_parameters()

    def forward(self) -> Tensor:
        return torch.cat(F.normalize(self.embedding, dim=2).unbind(), dim=1)

    @reusing_adjacency()
    def loader(self, data: Data, **kwargs: Any) -> LinkLoader:
        """Returns a :class:`~tgx.loader.LinkLoader`, to which :obj:`kwargs` are passed."""
        self._check_size(data)
        options = {"shuffle": False} | kwargs  # Its draws are random already.
        count = (self.samples_per_node or _MIN_SAMPLES_PER_NODE) * self.num_nodes
        if self.samples_per_node is None:
            count = max(count, _SAMPLES_PER_LINK * len(Adjacency.from_data(data).index) // 2)
        loader = LinkLoader(data, count, **self._loader_options(options, _LINKS_PER_BATCH))
        self._set_noise(loader.adj)
        return loader

    def loss(self, batch: Tensor) -> Tensor:
        """The sum of both halves' losses on a batch of links."""
        pairs, negatives = batch.to(self.noise.device), self._draw_negatives(NUM_SHARED_NEGATIVES)
        first, second = self.embedding
        return link_loss(first, first, pairs, negatives, self.num_negatives) + link_loss(
            second, self.context, pairs, negatives, self.num_negatives
        )

    def _num_steps(self, loader: DataLoader) -> int:
        return len(loader)

    def _tables(self) -> list[tuple[Tensor, Tensor]]:
        first, second = self.embedding.detach()
        return [(first, first), (second, self.context)]
