from typing import NamedTuple

import torch
from torch import Tensor

from tgx.nn.base import Step
from tgx.nn.baselines.labelled import LabelledRows, Targets
from tgx.nn.graph import Graph
from tgx.ops._sparse_matrix import SparseMatrix
from tgx.utils.checks import check_non_negative
from tgx.utils.propagation import roughness


class SmoothingBatch(NamedTuple):
    targets: Targets
    links: SparseMatrix  # Its entries sum to 1.


class LSHM(LabelledRows):
    r"""Rows that are smooth along the links, learned together with a linear classifier.

    This is our reading of descriptions of Jacob et al., "Learning Latent Representations of Nodes
    for Classifying in Heterogeneous Social Networks" (WSDM 2014), which lowers

    .. math::
        \operatorname{mean}_{i \text{ labelled}} \sum_c \max(0, 1 - y_{ic} f_c(u_i))
        + \lambda \operatorname{mean}_{(i, j) \text{ linked}} \|u_i - u_j\|^2
        + \mu (\operatorname{mean}_i \|u_i\|^2 + \|f\|^2), \qquad y_{ic} = \pm 1

    Args:
        num_nodes: The number of nodes.
        out_channels: The width of the embedding.
        smoothness: :math:`\lambda`.
        weight_decay: :math:`\mu`.
        epochs: The number of full-batch steps.
        lr: The step size. A row's step is divided by its degree, since Adam's would drown the
            small rows of the nodes far from any label.
        progress: Whether to show a bar during long training.
    """

    def __init__(
        self,
        num_nodes: int,
        out_channels: int = 200,
        *,
        smoothness: float = 10.0,
        weight_decay: float = 0.001,
        epochs: int = 50,
        lr: float = 0.5,
        progress: bool = True,
    ) -> None:
        super().__init__(num_nodes, out_channels, epochs=epochs, lr=lr, progress=progress)
        check_non_negative(smoothness=smoothness, weight_decay=weight_decay)
        self.smoothness, self.weight_decay = smoothness, weight_decay

    def _prepare(self, graph: Graph) -> SmoothingBatch:
        value = graph.links.value
        links = graph.links.with_values(value / value.double().sum().to(value))
        return SmoothingBatch(self._targets(graph), links)

    def loss(self, batch: SmoothingBatch) -> Tensor:
        (targets, links), u = batch, self.embedding
        hinge = (1 - (2 * targets.y - 1) * self._scores(targets)).relu().sum(dim=1).mean()
        size = u.square().sum(dim=1).mean() + self.classifier.weight.square().sum()
        return hinge + self.smoothness * roughness(links, u) + self.weight_decay * size

    def _make_step(self, num_steps: int) -> Step:
        self._require_gradients()

        def step(index: int, batch: SmoothingBatch) -> None:
            with torch.enable_grad():
                weights = list(self.parameters())
                rows, *others = torch.autograd.grad(self.loss(batch), weights)
            # The floor holds back a labelled node that has no links.
            curvature = 4 * self.smoothness * batch.links.row_sums() + 1 / self.num_nodes
            for weight, grad in zip(weights, [rows / curvature.unsqueeze(1), *others], strict=True):
                weight.data.sub_(grad, alpha=self.lr)

        return step
