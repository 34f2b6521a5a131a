from abc import abstractmethod
from collections.abc import Callable
from typing import Self

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from torch_geometric.data import Data

from tgx.nn.base import Step, TrainedEmbedder
from tgx.ops._memory import copy_of, empty_like, is_large
from tgx.utils import Adjacency
from tgx.utils.checks import check_counts, check_graph, check_num_nodes
from tgx.utils.sampling import NOISE_EXPONENT, draw_by_mass

# The sigmoid is flat beyond a score of 8, so healthy training never comes near this.
_DIVERGED_VALUE = 1000


class SkipGramEmbedder(TrainedEmbedder):
    r"""Rows that a fused kernel trains on the CPU, from batches of node sequences.

    A method makes :attr:`embedding` and :attr:`context`, and its :meth:`forward` gives all rows.
    """

    embedding: Tensor
    context: Tensor
    noise: Tensor
    window = 1

    def __init__(
        self, num_nodes: int, out_channels: int, num_negatives: int, *, lr: float, progress: bool
    ) -> None:
        super().__init__(lr=lr, progress=progress)
        check_counts(1, num_nodes=num_nodes, out_channels=out_channels, num_negatives=num_negatives)
        self.num_nodes, self.out_channels = num_nodes, out_channels
        self.num_negatives = num_negatives
        self.register_buffer("noise", torch.ones(num_nodes))

    def reset_parameters(self) -> None:
        super().reset_parameters()
        torch.nn.init.uniform_(self.embedding, -1 / self.out_channels, 1 / self.out_channels)
        torch.nn.init.zeros_(self.context)

    def _fit(self, make_loader: Callable[[], DataLoader]) -> Self:
        device, dtype = self.embedding.device, self.embedding.dtype
        self.to("cpu", torch.float32)
        with torch.inference_mode(False):
            for table in (self.embedding, self.context):
                if is_large(table.shape, table) and not table.is_shared():
                    table.data = empty_like(table.data)  # Fitting starts by resetting them.
        try:
            return super()._fit(make_loader)
        finally:
            self.to(device, dtype)

    def embed(self, data: Data) -> Tensor:
        self._check_size(data)
        self._require_fitted()
        self._require_stable(not self._has_diverged())
        return copy_of(self().detach())

    @abstractmethod
    def _tables(self) -> list[tuple[Tensor, Tensor]]:
        """Each matrix of rows to train, with that of its contexts."""

    def _set_noise(self, adj: Adjacency) -> None:
        strength = adj.degree.double()
        if adj.weight is not None:
            strength = torch.segment_reduce(adj.weight.double(), "sum", offsets=adj.ptr)
        self.noise.copy_((strength / strength.max()) ** NOISE_EXPONENT)
        self.has_seen_graph.fill_(True)

    def _draw_negatives(self, *shape: int) -> Tensor:
        return draw_by_mass(self.noise.double().cumsum(0), *shape)

    def _has_diverged(self, loader: DataLoader | None = None) -> bool:
        return not torch.stack(self.embedding.detach().aminmax()).abs().max() < _DIVERGED_VALUE

    def _make_step(self, num_steps: int) -> Step:
        from tgx.ops._skip_gram import SkipGram

        kernels = [
            SkipGram(*pair, self.noise, self.window, self.num_negatives) for pair in self._tables()
        ]

        def step(index: int, walks: Tensor) -> None:
            done = (index + torch.arange(len(walks)) / len(walks)) / num_steps
            for train in kernels:
                train(walks, self.lr * (1 - done))

        return step

    def _check_size(self, data: Data) -> None:
        check_graph(data)
        check_num_nodes(self, data.num_nodes)

    def extra_repr(self) -> str:
        return f"{self.num_nodes}, {self.out_channels}"
