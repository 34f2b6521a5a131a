from tgx.nn.full_batch import FullBatchEmbedder, JoinedEmbedder
from tgx.nn.graph import Graph
from tgx.nn.zero_shot.rect_l import RECTL, PrototypeBatch
from tgx.nn.zero_shot.rect_n import RECTN, ProximityBatch
from tgx.utils.checks import check_counts


class RECT(JoinedEmbedder):
    r""":class:`RECTN` and :class:`RECTL` side by side, each with rows of length 1.

    From Wang et al., "Network Embedding with Completely-imbalanced Labels", TKDE 2020. It takes
    one label a node or several, and dense, sparse or no features.

    Args:
        in_channels: The number of features, or -1 (or 0) to take it from the graph.
        hidden_channels: The width of each half. The embedding is twice as wide.
        svd_channels: The greatest width of the reduced features that :class:`RECTL` works on.
        epochs: The Adam steps of each half. By default these are the halves' own, 50 and 100.
        lr: Adam's learning rate.
        progress: Whether to show a bar during long training.
    """

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int = 200,
        *,
        svd_channels: int = 200,
        epochs: int | None = None,
        lr: float = 0.001,
        progress: bool = True,
    ) -> None:
        rect_n = RECTN(in_channels, hidden_channels, lr=lr)
        rect_l = RECTL(in_channels, hidden_channels, svd_channels=svd_channels, lr=lr)
        if epochs is not None:
            check_counts(0, epochs=epochs)
            rect_n.epochs = rect_l.epochs = epochs
        super().__init__(epochs=max(rect_n.epochs, rect_l.epochs), lr=lr, progress=progress)
        self.rect_n, self.rect_l = rect_n, rect_l
        self.out_channels = 2 * hidden_channels

    @property
    def parts(self) -> list[FullBatchEmbedder]:
        return [self.rect_n, self.rect_l]

    def _prepare(self, graph: Graph) -> tuple[ProximityBatch, PrototypeBatch]:
        return self.rect_n._batch(graph), self.rect_l._batch(graph)
