import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.data import DataLoader
from torch_geometric.data import Data

from tgx.nn.full_batch import FullBatchEmbedder
from tgx.nn.graph import Graph
from tgx.utils.checks import check_counts, check_num_nodes

_PRETRAINING_STEPS = 100


class LinkEncoder(FullBatchEmbedder):
    """An encoder of one graph's links, with no features or labels, trained until it settles.

    A step costs as much as the graph has links, and forms no matrix of all pairs.
    """

    def __init__(
        self,
        num_nodes: int,
        out_channels: int,
        *,
        epochs: int,
        patience: int | None,
        lr: float,
        progress: bool,
    ) -> None:
        super().__init__(epochs=epochs, lr=lr, progress=progress)
        check_counts(1, num_nodes=num_nodes, out_channels=out_channels)
        check_counts(1, patience=1 if patience is None else patience)
        self.num_nodes, self.out_channels, self.patience = num_nodes, out_channels, patience

    def _read(self, data: Data) -> Graph:
        graph = super()._read(data)
        check_num_nodes(self, graph.num_nodes)
        return graph

    def loader_from(self, data: Data, z: Tensor) -> DataLoader:
        """Like :meth:`loader`, after the encoder has been pretrained to give the rows :obj:`z`."""
        self._require_gradients()
        graph, optimizer = self._read(data), torch.optim.Adam(self.parameters(), lr=self.lr)
        target = z.to(graph.links.value)
        with torch.enable_grad():
            for _ in range(_PRETRAINING_STEPS):
                F.mse_loss(self._encode(graph), target).backward()
                optimizer.step()
                optimizer.zero_grad()
        return self._loader(graph)
