from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from tgx.nn.full_batch import FullBatchEmbedder
from tgx.nn.graph import Graph
from tgx.nn.layers import Affine, Weight
from tgx.ops._dense import gram
from tgx.utils.checks import check_counts, check_non_negative, check_num_nodes
from tgx.utils.propagation import Proximity


class TripletBatch(NamedTuple):
    """The labelled nodes class by class, and for each one where its class starts and its size."""

    proximity: Proximity
    n_id: Tensor
    start: Tensor
    size: Tensor


class TEA(FullBatchEmbedder):
    r"""An autoencoder of the proximity's rows, with a triplet loss on the labelled nodes' codes.

    This is our reading of a short description of Yang et al., "Triplet Enhanced AutoEncoder"
    (IJCAI 2019). Its layers, margin and weights are ours. The codes are
    :math:`U = \tanh(MW + b)`, and the decoder is linear, so that :math:`M` is never formed:

    .. math::
        \|M - U V^\top\|^2 / n + \eta \operatorname{mean}_{i \text{ labelled}}
        \max(0, \|u_i - u_p\| - \|u_i - u_q\| + m)

    Each step draws a node :math:`p` of :math:`i`'s class, and :math:`q` of another. It takes one
    label a node.

    Args:
        num_nodes: The number of nodes.
        out_channels: The width of the embedding.
        label_weight: :math:`\eta`.
        margin: :math:`m`.
        epochs: The number of Adam steps.
        lr: Adam's learning rate.
        progress: Whether to show a bar during long training.
    """

    def __init__(
        self,
        num_nodes: int,
        out_channels: int = 200,
        *,
        label_weight: float = 0.01,
        margin: float = 1.0,
        epochs: int = 100,
        lr: float = 0.01,
        progress: bool = True,
    ) -> None:
        super().__init__(epochs=epochs, lr=lr, progress=progress)
        check_counts(1, num_nodes=num_nodes, out_channels=out_channels)
        check_non_negative(label_weight=label_weight, margin=margin)
        self.num_nodes, self.out_channels = num_nodes, out_channels
        self.label_weight, self.margin = label_weight, margin
        self.encoder = Affine(num_nodes, out_channels)
        self.decoder = Weight(num_nodes, out_channels)

    def _prepare(self, graph: Graph) -> TripletBatch:
        check_num_nodes(self, graph.num_nodes)
        graph.require_single_label(self)
        members = graph.labels.members.T
        start, size = members.ptr[members.row], members.ptr.diff()[members.row]
        return TripletBatch(Proximity.of(graph.links), graph.labels.n_id[members.col], start, size)

    def _codes(self, proximity: Proximity) -> Tensor:
        return torch.tanh(proximity @ self.encoder.weight + self.encoder.bias)

    def _encode(self, graph: Graph) -> Tensor:
        check_num_nodes(self, graph.num_nodes)
        return self._codes(Proximity.of(graph.links))

    def loss(self, batch: TripletBatch) -> Tensor:
        r"""The loss, less the constant :math:`\|M\|^2 / n`."""
        (proximity, n_id, start, size), v = batch, self.decoder.weight
        u = self._codes(proximity)
        error = ((gram(u) * gram(v)).sum() - 2 * (u * (proximity @ v)).sum()) / len(u)
        if size[0] == len(n_id):  # With one class, there is no triplet.
            return error
        alike, unlike = torch.randint(1 << 62, (2, len(n_id)), device=n_id.device)
        alike, unlike = (
            start + alike % size,
            (start + size + unlike % (len(n_id) - size)) % len(n_id),
        )
        rows = u.index_select(0, n_id)
        triplets = F.triplet_margin_loss(
            rows, rows.index_select(0, alike), rows.index_select(0, unlike), self.margin
        )
        return error + self.label_weight * triplets
