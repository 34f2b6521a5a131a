from typing import NamedTuple

import torch
from torch import Tensor
from torch_geometric.nn import DeepGraphInfomax

from tgx.nn.full_batch import FullBatchEmbedder
from tgx.nn.graph import Graph
from tgx.nn.layers import Encoder
from tgx.ops._sparse_matrix import SparseMatrix
from tgx.utils.checks import check_counts
from tgx.utils.features import Features, normalize_rows, project


class FeatureBatch(NamedTuple):
    x: Features
    gcn: SparseMatrix


class DGIEmbedder(FullBatchEmbedder):
    r"""A GCN layer that learns to tell the graph from a copy with shuffled features.

    From Veličković et al., "Deep Graph Infomax" (ICLR 2019), on PyG's
    :class:`~torch_geometric.nn.models.DeepGraphInfomax`. It reads no labels.

    Args:
        in_channels: The number of features, or -1 (or 0) to take it from the graph.
        hidden_channels: The width of the embedding.
        epochs: The greatest number of Adam steps.
        patience: Training ends after this many steps with no lower loss.
        lr: Adam's learning rate.
        progress: Whether to show a bar during long training.
    """

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int = 200,
        *,
        epochs: int = 300,
        patience: int = 20,
        lr: float = 0.001,
        progress: bool = True,
    ) -> None:
        super().__init__(epochs=epochs, lr=lr, progress=progress)
        check_counts(1, hidden_channels=hidden_channels, patience=patience)
        self.out_channels, self.patience = hidden_channels, patience
        self.encoder = Encoder(in_channels, hidden_channels)
        # Its encoder starts after the projection, which both copies then share.
        self.infomax = DeepGraphInfomax(hidden_channels, self._convolve, _summary, _shuffle)

    def _convolve(self, projected: Tensor, gcn: SparseMatrix) -> Tensor:
        return self.encoder.activate(gcn @ projected + self.encoder.bias)

    def _prepare(self, graph: Graph) -> FeatureBatch:
        self.encoder._check_width(graph.features)
        self.encoder.size_for(graph.features.shape[1], self.out_channels)
        return FeatureBatch(normalize_rows(graph.features, p=1), graph.gcn)

    def _encode(self, graph: Graph) -> Tensor:
        return self.encoder(normalize_rows(graph.features, p=1), graph.gcn)

    def loss(self, batch: FeatureBatch) -> Tensor:
        return self.infomax.loss(*self.infomax(project(batch.x, self.encoder.weight), batch.gcn))


def _summary(z: Tensor, *_: object) -> Tensor:
    return z.mean(dim=0).sigmoid()


def _shuffle(projected: Tensor, gcn: SparseMatrix) -> tuple[Tensor, SparseMatrix]:
    return projected.index_select(0, torch.randperm(len(projected), device=projected.device)), gcn
