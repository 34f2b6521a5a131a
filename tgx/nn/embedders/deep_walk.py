from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.data import DataLoader
from torch_geometric.data import Data

from tgx.loader import WalkLoader
from tgx.nn.embedders.skip_gram_embedder import SkipGramEmbedder
from tgx.utils.checks import check_counts, check_positive

_WALKS_PER_BATCH = 4096


class DeepWalk(SkipGramEmbedder):
    r"""Skip-gram on random walks, from Perozzi et al., "DeepWalk: Online Learning of Social
    Representations" (KDD 2014), with negative sampling and the biased walks of node2vec.

    Each node :math:`u` near :math:`v` on a walk adds to the loss

    .. math::
        -\log \sigma(\mathbf{z}_u^\top \mathbf{c}_v)
        - \sum_{n} \log \sigma(-\mathbf{z}_u^\top \mathbf{c}_n)

    with negatives :math:`n` drawn by weighted degree to the power 0.75. Links count in either
    direction, by their :obj:`edge_weight`. An isolated node keeps its initial row, near zero.

    :meth:`fit` streams new walks through a fused kernel on :func:`torch.get_num_threads` CPU
    threads, wherever the model lives. A seed fixes the result with one thread, or under
    :obj:`torch.use_deterministic_algorithms(True)`.

    Args:
        num_nodes: The number of nodes.
        out_channels: The width of the embedding.
        walks_per_node: The number of walks from each node in an epoch.
        walk_length: The number of nodes in a walk.
        window: The largest distance on a walk at which two nodes are paired.
        num_negatives: The number of negatives for each pair.
        epochs: The number of epochs, each on new walks.
        p: A step back is weighted :math:`1 / p`.
        q: A step that leaves the neighbors of the previous node is weighted :math:`1 / q`.
        lr: The first learning rate, which falls linearly to zero.
        progress: Whether to show a bar during long work.
    """

    def __init__(
        self,
        num_nodes: int,
        out_channels: int = 128,
        *,
        walks_per_node: int = 10,
        walk_length: int = 40,
        window: int = 5,
        num_negatives: int = 5,
        epochs: int = 3,
        p: float = 1.0,
        q: float = 1.0,
        lr: float = 0.025,
        progress: bool = True,
    ) -> None:
        super().__init__(num_nodes, out_channels, num_negatives, lr=lr, progress=progress)
        check_counts(1, walks_per_node=walks_per_node, window=window, epochs=epochs)
        check_counts(2, walk_length=walk_length)
        check_positive(p=p, q=q)
        self.walks_per_node, self.walk_length, self.p, self.q = walks_per_node, walk_length, p, q
        self.window, self.epochs = window, epochs
        self.embedding = torch.nn.Parameter(torch.empty(num_nodes, out_channels))
        self.context = torch.nn.Parameter(torch.empty(num_nodes, out_channels))
        self.reset_parameters()

    def forward(self, n_id: Tensor | None = None) -> Tensor:
        """Returns the rows of the nodes :obj:`n_id`, or all rows."""
        return self.embedding if n_id is None else self.embedding[n_id]

    def loss(self, batch: Tensor) -> Tensor:
        """The mean loss of a pair in a batch of walks: :meth:`fit`'s objective, in torch."""
        walks = batch.to(self.embedding.device)
        negatives = self._draw_negatives(*walks.shape, self.num_negatives)
        targets = torch.cat([self.context[walks].unsqueeze(2), -self.context[negatives]], dim=2)
        losses = -F.logsigmoid(torch.einsum("bud,bvtd->buvt", self(walks), targets)).sum(dim=3)

        # A window's reach is uniform from 1 to `window`, so nearer nodes are paired more often.
        position = torch.arange(walks.size(1), device=walks.device)
        distance = (position - position.unsqueeze(1)).abs()
        share = (self.window + 1 - distance).clamp(min=0).fill_diagonal_(0)
        return (losses * (share / share.sum())).sum(dim=(1, 2)).mean()

    def loader(self, data: Data, **kwargs: Any) -> WalkLoader:
        """Returns a :class:`~tgx.loader.WalkLoader`, to which :obj:`kwargs` are passed."""
        self._check_size(data)
        loader = WalkLoader(
            data,
            walks_per_node=self.walks_per_node,
            walk_length=self.walk_length,
            p=self.p,
            q=self.q,
            **self._loader_options(kwargs, _WALKS_PER_BATCH),
        )
        self._set_noise(loader.adj)
        return loader

    def loader_at(self, data: Data, starts: Tensor) -> WalkLoader:
        """Like :meth:`loader`, with all walks from the nodes :obj:`starts`, which may repeat."""
        return self.loader(data, starts=starts)

    def loader_from(self, data: Data, z: Tensor) -> WalkLoader:
        """Like :meth:`loader`, after setting the rows to :obj:`z`."""
        loader = self.loader(data)
        self.embedding.data.copy_(z)
        return loader

    def _num_steps(self, loader: DataLoader) -> int:
        return self.epochs * len(loader)

    def _tables(self) -> list[tuple[Tensor, Tensor]]:
        return [(self.embedding, self.context)]
