import copy
from functools import partial

import torch.nn.functional as F
from torch import Tensor

from tgx.nn.full_batch import FullBatchEmbedder, JoinedEmbedder
from tgx.nn.graph import Graph
from tgx.nn.layers import SVDProjection
from tgx.nn.zero_shot.label_expansion import expand_seen, label_clusters
from tgx.nn.zero_shot.rect_l import RECTL, PrototypeBatch, prototypes
from tgx.utils.checks import check_choice, check_counts


class ExtendRECT(JoinedEmbedder):
    r""":class:`RECTL` for very few labels: it labels more nodes itself, and trains again.

    From Wang et al., "Expanding Semantic Knowledge for Zero-shot Graph Embedding", DASFAA 2021.
    A first two-layer :class:`RECTL` is trained on the given labels. It then labels up to
    :math:`n / \bar d^2` nodes, for a mean degree :math:`\bar d`, and a new one learns from those:

    - :obj:`"SL"` adds to each seen class the nodes predicted nearest to its prototype.
    - :obj:`"SUL"` clusters the embedding, and takes the clusters for classes, unseen ones too.
    - :obj:`"SUL*"` also chooses the number of clusters, from 2 to 10, by the silhouette.
    - :obj:`"SL-SUL"` and :obj:`"SL-SUL*"` set both embeddings side by side.

    Args:
        in_channels: The number of features, or -1 (or 0) to take it from the graph.
        hidden_channels: The width of each embedding.
        variant: One of the five above.
        num_clusters: The number of classes, seen and unseen, for :obj:`"SUL"` and :obj:`"SL-SUL"`.
        svd_channels: The greatest width of the reduced features.
        epochs: The Adam steps of each model.
        lr: Adam's learning rate.
        progress: Whether to show a bar during long training.
    """

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int = 200,
        *,
        variant: str = "SL-SUL*",
        num_clusters: int | None = None,
        svd_channels: int = 200,
        epochs: int = 100,
        lr: float = 0.001,
        progress: bool = True,
    ) -> None:
        super().__init__(epochs=epochs, lr=lr, progress=progress)
        check_choice("variant", variant, ("SL", "SUL", "SUL*", "SL-SUL", "SL-SUL*"))
        if variant.endswith("SUL") != (num_clusters is not None):
            raise ValueError(
                f"'num_clusters', the number of seen and unseen classes, is needed by the variants "
                f"'SUL' and 'SL-SUL', and by no other. Got {num_clusters!r} with {variant!r}."
            )
        if num_clusters is not None:
            check_counts(2, num_clusters=num_clusters)
        self.variant, self.num_clusters = variant, num_clusters
        self.svd = SVDProjection(in_channels, svd_channels)
        self._build = build = partial(
            RECTL,
            min(in_channels, svd_channels),
            hidden_channels,
            svd_channels=svd_channels,
            num_layers=2,
            epochs=epochs,
            lr=lr,
            progress=progress,
        )
        self.seen = build() if variant.startswith("SL") else None
        self.clustered = build() if "SUL" in variant else None
        self.out_channels = len(self.parts) * hidden_channels

    @property
    def parts(self) -> list[FullBatchEmbedder]:
        return [part for part in (self.seen, self.clustered) if part is not None]

    def _prepare(self, graph: Graph) -> tuple[PrototypeBatch, ...]:
        """Trains the first model, and returns the batches of the labels that it makes."""
        if (self.num_clusters or 0) > graph.num_nodes:
            raise ValueError(f"'num_clusters' exceeds the graph's {graph.num_nodes} nodes.")
        labels, graph = graph.labels, copy.copy(graph)
        z = graph.features = self.svd.fit(graph.features)
        first = self._build().to(z)
        first._train(first._loader(graph))
        u = first._encode(graph)
        budget = int(graph.num_nodes**3 / len(graph.links.col) ** 2)

        batches = []
        if self.seen is not None:
            prediction = first.predict(u, graph.gcn)
            graph.labels = expand_seen(labels, prediction, prototypes(z, labels), budget)
            batches.append(self.seen._batch(graph))
        if self.clustered is not None:
            count = max(budget, len(labels.n_id))
            graph.labels = label_clusters(F.normalize(u), self.num_clusters, count)
            batches.append(self.clustered._batch(graph))
        return tuple(batches)

    def _encode(self, graph: Graph) -> Tensor:
        graph = copy.copy(graph)
        graph.features = self.svd(graph.features)
        return super()._encode(graph)
