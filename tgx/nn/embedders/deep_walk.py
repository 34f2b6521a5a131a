from collections.abc import Callable
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.data import DataLoader
from torch_geometric.data import Data

from tgx.loader import WalkLoader
from tgx.nn.base import TrainedEmbedder
from tgx.utils.checks import check_counts, check_graph, check_positive

_WALKS_PER_BATCH = 4096
_NOISE_EXPONENT = 0.75
# The sigmoid is flat beyond a score of 8, so healthy training never comes near this.
_DIVERGED_VALUE = 1000


class DeepWalk(TrainedEmbedder):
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

    noise: Tensor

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
        super().__init__(lr=lr, progress=progress)
        check_counts(1, num_nodes=num_nodes, out_channels=out_channels, epochs=epochs)
        check_counts(1, walks_per_node=walks_per_node, window=window, num_negatives=num_negatives)
        check_counts(2, walk_length=walk_length)
        check_positive(p=p, q=q)
        self.num_nodes, self.out_channels = num_nodes, out_channels
        self.walks_per_node, self.walk_length, self.p, self.q = walks_per_node, walk_length, p, q
        self.window, self.num_negatives, self.epochs = window, num_negatives, epochs
        self.embedding = torch.nn.Parameter(torch.empty(num_nodes, out_channels))
        self.context = torch.nn.Parameter(torch.empty(num_nodes, out_channels))
        self.register_buffer("noise", torch.ones(num_nodes))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        super().reset_parameters()
        torch.nn.init.uniform_(self.embedding, -1 / self.out_channels, 1 / self.out_channels)
        torch.nn.init.zeros_(self.context)

    def forward(self, n_id: Tensor | None = None) -> Tensor:
        """Returns the rows of the nodes :obj:`n_id`, or all rows."""
        return self.embedding if n_id is None else self.embedding[n_id]

    def loss(self, batch: Tensor) -> Tensor:
        """The mean loss of a pair in a batch of walks: :meth:`fit`'s objective, in torch."""
        walks = batch.to(self.embedding.device)
        noise = self.noise.double().cumsum(0)
        draw = torch.rand(*walks.shape, self.num_negatives, dtype=noise.dtype, device=noise.device)
        negatives = torch.searchsorted(noise, draw * noise[-1])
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
        adj = loader.adj
        strength = adj.degree.double()
        if adj.weight is not None:
            strength = torch.segment_reduce(adj.weight.double(), "sum", offsets=adj.ptr)
        self.noise.copy_((strength / strength.max()) ** _NOISE_EXPONENT)
        self.has_seen_graph.fill_(True)
        return loader

    def fit(self, data: Data) -> Self:
        device, dtype = self.embedding.device, self.embedding.dtype
        self.to("cpu", torch.float32)
        try:
            return super().fit(data)
        finally:
            self.to(device, dtype)

    def embed(self, data: Data) -> Tensor:
        self._check_size(data)
        self._require_fitted()
        self._require_stable(not self._has_diverged())
        return self.embedding.detach().clone()

    def _num_steps(self, loader: DataLoader) -> int:
        return self.epochs * len(loader)

    def _has_diverged(self, loader: DataLoader | None = None) -> bool:
        return not torch.stack(self.embedding.detach().aminmax()).abs().max() < _DIVERGED_VALUE

    def _make_step(self, num_steps: int) -> Callable[[int, Tensor], None]:
        from tgx.ops._skip_gram import SkipGram

        train = SkipGram(self.embedding, self.context, self.noise, self.window, self.num_negatives)

        def step(index: int, walks: Tensor) -> None:
            done = (index + torch.arange(len(walks)) / len(walks)) / num_steps
            train(walks, self.lr * (1 - done))

        return step

    def _check_size(self, data: Data) -> None:
        check_graph(data)
        if data.num_nodes != self.num_nodes:
            raise ValueError(
                f"This DeepWalk was built for {self.num_nodes} nodes, but the graph has "
                f"{data.num_nodes}. Build it with DeepWalk(data.num_nodes)."
            )

    def extra_repr(self) -> str:
        return f"{self.num_nodes}, {self.out_channels}"
