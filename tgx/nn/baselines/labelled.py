"""What the baselines with one free row a node and a linear classifier share."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import Parameter

from tgx.nn.full_batch import FullBatchEmbedder
from tgx.nn.graph import Graph
from tgx.nn.layers import Affine
from tgx.utils.checks import check_counts, check_num_nodes


class Targets(NamedTuple):
    """The labelled nodes, and a matrix of zeros and ones for their seen classes."""

    n_id: Tensor
    y: Tensor

    @classmethod
    def of(cls, graph: Graph) -> Targets:
        return cls(graph.labels.n_id, graph.labels.to_dense().to(graph.links.value))


class LabelledRows(FullBatchEmbedder):
    """A free row for each node, and a linear score for each seen class."""

    def __init__(
        self, num_nodes: int, out_channels: int, *, epochs: int, lr: float, progress: bool
    ) -> None:
        super().__init__(epochs=epochs, lr=lr, progress=progress)
        check_counts(1, num_nodes=num_nodes, out_channels=out_channels)
        self.num_nodes, self.out_channels = num_nodes, out_channels
        self.embedding = Parameter(torch.empty(num_nodes, out_channels))
        self.classifier = Affine(-1, -1)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        super().reset_parameters()
        torch.nn.init.uniform_(self.embedding, -(self.out_channels**-0.5), self.out_channels**-0.5)

    def _targets(self, graph: Graph) -> Targets:
        check_num_nodes(self, graph.num_nodes)
        targets = Targets.of(graph)
        self.classifier.size_for(self.out_channels, targets.y.size(1))
        return targets

    def _scores(self, targets: Targets) -> Tensor:
        return self.classifier(self.embedding.index_select(0, targets.n_id))

    def _encode(self, graph: Graph) -> Tensor:
        check_num_nodes(self, graph.num_nodes)
        return self.embedding.clone()
