from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor

from tgx.nn.baselines.labelled import LabelledRows, Targets
from tgx.nn.graph import Graph
from tgx.nn.link_loss import NUM_SHARED_NEGATIVES, link_loss
from tgx.utils.checks import check_counts, check_non_negative
from tgx.utils.sampling import LinkSampler

_LINKS_PER_NODE = 2


class LinkBatch(NamedTuple):
    targets: Targets
    sampler: LinkSampler


class LDE(LabelledRows):
    r"""Rows that predict their links and their labels, both by negative sampling.

    This is our reading of descriptions of Wang et al., "Linked Document Embedding for
    Classification" (CIKM 2016), without its words, as the zero-shot papers use it. The loss is
    that of first-order :class:`LINE`, plus :obj:`label_weight` times the same loss between each
    labelled node and one vector a class, with the other seen classes as negatives.

    Args:
        num_nodes: The number of nodes.
        out_channels: The width of the embedding.
        label_weight: The weight of the labels' term.
        num_negatives: The number of negatives that a link is weighed against.
        epochs: The number of Adam steps, each on all labels and two random links a node.
        lr: Adam's learning rate.
        progress: Whether to show a bar during long training.
    """

    def __init__(
        self,
        num_nodes: int,
        out_channels: int = 200,
        *,
        label_weight: float = 0.001,
        num_negatives: int = 1,
        epochs: int = 50,
        lr: float = 0.003,
        progress: bool = True,
    ) -> None:
        super().__init__(num_nodes, out_channels, epochs=epochs, lr=lr, progress=progress)
        check_non_negative(label_weight=label_weight)
        check_counts(1, num_negatives=num_negatives)
        self.label_weight, self.num_negatives = label_weight, num_negatives

    def reset_parameters(self) -> None:
        super().reset_parameters()
        self.embedding.data.mul_(self.out_channels**-0.5)  # Nothing here would wear the noise off.

    def _prepare(self, graph: Graph) -> LinkBatch:
        return LinkBatch(self._targets(graph), LinkSampler(graph.links))

    def loss(self, batch: LinkBatch) -> Tensor:
        (targets, sampler), u = batch, self.embedding
        pairs = sampler.links(_LINKS_PER_NODE * self.num_nodes)
        links = link_loss(u, u, pairs, sampler.negatives(NUM_SHARED_NEGATIVES), self.num_negatives)
        labels = F.binary_cross_entropy_with_logits(
            self._scores(targets), targets.y, reduction="sum"
        )
        return links + self.label_weight * labels / len(targets.y)
