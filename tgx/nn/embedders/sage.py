from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from torch_geometric.data import Data

from tgx.loader import WalkLoader
from tgx.nn.embedders.deep_walk import DeepWalk
from tgx.nn.embedders.link_encoder import LinkEncoder
from tgx.nn.fused_sage_conv import FusedSAGEConv
from tgx.nn.graph import Graph
from tgx.nn.link_loss import NUM_SHARED_NEGATIVES, link_loss
from tgx.ops._sparse_matrix import SparseMatrix
from tgx.utils.checks import check_counts
from tgx.utils.sampling import LinkSampler

_WALKS_PER_STEP = 1024
_WALK_LENGTH = 5


class WalkBatch(NamedTuple):
    mean: SparseMatrix
    walks: WalkLoader
    sampler: LinkSampler


class SAGEEmbedder(LinkEncoder):
    r"""Self-supervised GraphSAGE, whose inputs are each node's DeepWalk row and its degree.

    From Hamilton et al., "Inductive Representation Learning on Large Graphs" (NeurIPS 2017), set
    up as in the meta-tail2vec paper. Two layers with mean aggregation learn to score the nodes of a
    short walk above negatives. The first :meth:`loader` trains the DeepWalk.

    Args:
        num_nodes: The number of nodes.
        out_channels: The width of the embedding, and of the DeepWalk.
        hidden_channels: The width of the first layer.
        epochs: The greatest number of Adam steps.
        patience: Training ends after this many steps with no lower loss.
        lr: The learning rate of Adam.
        progress: Whether to show a bar during long training.
    """

    inputs: Tensor

    def __init__(
        self,
        num_nodes: int,
        out_channels: int = 128,
        *,
        hidden_channels: int = 128,
        epochs: int = 500,
        patience: int = 50,
        lr: float = 0.003,
        progress: bool = True,
    ) -> None:
        super().__init__(
            num_nodes, out_channels, epochs=epochs, patience=patience, lr=lr, progress=progress
        )
        check_counts(1, hidden_channels=hidden_channels)
        self.conv1 = FusedSAGEConv(out_channels + 1, hidden_channels)
        self.conv2 = FusedSAGEConv(hidden_channels, out_channels)
        self.register_buffer("inputs", torch.zeros(num_nodes, out_channels + 1))

    def loader_at(self, data: Data, starts: Tensor) -> DataLoader:
        """Like :meth:`loader`, with all walks from the nodes :obj:`starts`, which may repeat."""
        return self._loader(self._read(data), starts=starts)

    def loader_from(self, data: Data, z: Tensor) -> DataLoader:
        """Like :meth:`loader`, with the rows :obj:`z` in place of DeepWalk's."""
        return self._loader(self._read(data), z=z)

    def _prepare(
        self, graph: Graph, starts: Tensor | None = None, z: Tensor | None = None
    ) -> WalkBatch:
        # A second DeepWalk would lie in a new space, which the trained layers cannot read.
        if z is None and not self.has_seen_graph:
            z = self._deep_walk(graph.data, starts)
        if z is not None:
            degree = graph.links.ptr.diff().log1p().unsqueeze(1)
            self.inputs.copy_(torch.cat([z.to(self.inputs), degree.to(self.inputs)], dim=1))
            self.inputs -= self.inputs.mean(dim=0)
        walks = WalkLoader(graph.data, walks_per_node=1, walk_length=_WALK_LENGTH, starts=starts)
        return WalkBatch(graph.links.row_means(), walks, LinkSampler(graph.links))

    def _deep_walk(self, data: Data, starts: Tensor | None) -> Tensor:
        model = DeepWalk(self.num_nodes, self.out_channels, progress=self.progress)
        return model._fit(lambda: model.loader(data, starts=starts)).embed(data)

    def _convolve(self, mean: SparseMatrix) -> Tensor:
        return self.conv2(self.conv1(self.inputs, mean).relu(), mean)

    def _encode(self, graph: Graph) -> Tensor:
        return self._convolve(graph.links.row_means())

    def loss(self, batch: WalkBatch) -> Tensor:
        z = self._convolve(batch.mean)
        walks = batch.walks.draw(torch.randint(len(batch.walks), (_WALKS_PER_STEP,)))
        pairs = torch.stack(torch.broadcast_tensors(walks[:, :1], walks[:, 1:]), dim=2).flatten(
            0, 1
        )
        return link_loss(z, z, pairs.to(z.device), batch.sampler.negatives(NUM_SHARED_NEGATIVES), 1)
