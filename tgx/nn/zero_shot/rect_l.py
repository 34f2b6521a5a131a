from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor

from tgx.nn.full_batch import FullBatchEmbedder
from tgx.nn.graph import Graph
from tgx.nn.layers import Affine, Encoder, SVDProjection
from tgx.ops._sparse_matrix import SparseMatrix
from tgx.utils.checks import check_counts
from tgx.utils.labels import Labels
from tgx.utils.sampling import sample_entries


class PrototypeBatch(NamedTuple):
    r"""The few rows on which the loss depends.

    Attributes:
        x: Propagated features, of the labelled nodes or, with two layers, of their neighborhoods.
        gcn: With two layers, the block of :math:`\hat A` from these rows to the labelled nodes.
        target: For each labelled node, the mean of its classes' prototypes.
        num_nodes: The size of the graph.
    """

    x: Tensor
    gcn: SparseMatrix | None
    target: Tensor
    num_nodes: int


class RECTL(FullBatchEmbedder):
    r"""The half of :class:`RECT` that uses labels: a GCN layer that learns to predict prototypes.

    .. math::
        U = \mathrm{PReLU}(\hat A Z T + b), \qquad
        \mathcal L = \frac 1 n \sum_{i \text{ labelled}} \|u_i V + c - \bar y_i\|^2

    :math:`Z` is the truncated SVD of the features. A class's prototype is the mean of :math:`Z`
    over its labelled nodes, and :math:`\bar y_i` is the mean prototype of node :math:`i`'s classes.

    Args:
        in_channels: The number of features, or -1 (or 0) to take it from the graph.
        hidden_channels: The width of the embedding.
        svd_channels: The greatest width of :math:`Z`.
        num_layers: With 2, the prediction is a second GCN layer, as in :class:`ExtendRECT`.
        epochs: The number of Adam steps.
        lr: Adam's learning rate.
        progress: Whether to show a bar during long training.
    """

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int = 200,
        *,
        svd_channels: int = 200,
        num_layers: int = 1,
        epochs: int = 100,
        lr: float = 0.001,
        progress: bool = True,
    ) -> None:
        super().__init__(epochs=epochs, lr=lr, progress=progress)
        check_counts(1, hidden_channels=hidden_channels, svd_channels=svd_channels)
        if num_layers not in (1, 2):
            raise ValueError(f"'num_layers' must be 1 or 2, got {num_layers!r}")
        self.out_channels = hidden_channels
        self.num_layers = num_layers
        self.svd = SVDProjection(in_channels, svd_channels)
        self.encoder = Encoder(min(in_channels, svd_channels), hidden_channels)
        self.readout = Affine(hidden_channels, min(in_channels, svd_channels))

    def _prepare(self, graph: Graph) -> PrototypeBatch:
        labels, z = graph.labels, self.svd.fit(graph.features)
        target = labels.members.row_means() @ prototypes(z, labels)
        self.encoder.size_for(z.size(1), self.out_channels)
        self.readout.size_for(self.out_channels, z.size(1))
        rows, block = labels.n_id, None
        if self.num_layers == 2:
            row, entry = sample_entries(graph.gcn.ptr, labels.n_id, None)
            rows, col = graph.gcn.col[entry].unique(return_inverse=True)
            shape = (len(target), len(rows))
            block = SparseMatrix.from_entries(row, col, graph.gcn.value[entry], shape)
        return PrototypeBatch((graph.gcn @ z)[rows], block, target, graph.num_nodes)

    def _encode(self, graph: Graph) -> Tensor:
        return self.encoder(graph.gcn @ self.svd(graph.features))

    def predict(self, u: Tensor, gcn: SparseMatrix | None) -> Tensor:
        """The prototypes that the embedding :obj:`u` predicts."""
        return self.readout(u if gcn is None else gcn @ u)

    def loss(self, batch: PrototypeBatch) -> Tensor:
        prediction = self.predict(self.encoder(batch.x), batch.gcn)
        return F.mse_loss(prediction, batch.target, reduction="sum") / batch.num_nodes


def prototypes(z: Tensor, labels: Labels) -> Tensor:
    """The mean of :obj:`z` over each class."""
    return labels.members.T.row_means() @ z[labels.n_id]
