from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import torch
from torch_geometric.data import Data

from tgx.utils.adjacency import Adjacency, get_edges
from tgx.utils.checks import check_counts

_MAX_SINGLE_DEGREES = 10
_BAR_LENGTH = 40


@dataclass(frozen=True)
class GraphStats:
    r"""A graph in numbers, as the models see it. It prints as a few lines and a histogram.

    Attributes:
        num_edges: The edges as they are listed.
        num_links: The pairs of distinct nodes that have an edge, in either direction.
        num_self_loops: The listed edges from a node to itself, which are left out.
        num_zero_weights: The other listed edges of weight zero, which are left out too.
        degrees: The number of nodes in each range of degrees, as :obj:`(low, high, count)`.
    """

    num_nodes: int
    num_edges: int
    num_links: int
    num_self_loops: int
    num_zero_weights: int
    num_isolated: int
    k: int
    num_tail: int
    tail_share: float
    degrees: list[tuple[int, int, int]]

    @classmethod
    def of(cls, data: Data, k: int = 5) -> Self:
        check_counts(0, k=k)
        (source, target), weight = get_edges(data)
        degree = Adjacency.from_data(data).degree
        counts = torch.bincount(degree, minlength=1)
        bounds = list(range(min(min(k, _MAX_SINGLE_DEGREES) + 2, len(counts) + 1)))
        while bounds[-1] < len(counts):
            bounds.append(min(2 * bounds[-1] - 1 + (bounds[-1] == 1), len(counts)))
        num_tail = int(counts[: k + 1].sum())
        return cls(
            num_nodes=len(degree),
            num_edges=len(source),
            num_links=int(degree.sum()) // 2,
            num_self_loops=int((source == target).sum()),
            num_zero_weights=0 if weight is None else int((weight[source != target] == 0).sum()),
            num_isolated=int(counts[0]),
            k=k,
            num_tail=num_tail,
            tail_share=num_tail / max(len(degree), 1),
            degrees=[(a, b - 1, int(counts[a:b].sum())) for a, b in pairwise(bounds)],
        )

    def __str__(self) -> str:
        repeats = self.num_edges - self.num_links - self.num_self_loops - self.num_zero_weights
        lines = [
            f"{self.num_nodes:,} nodes, {self.num_isolated:,} of them isolated",
            f"{self.num_links:,} undirected links, besides {repeats:,} repeated or reversed edges, "
            f"{self.num_self_loops:,} self-loops and {self.num_zero_weights:,} edges of weight 0",
            f"{self.num_tail:,} tail nodes ({self.tail_share:.1%}), of degree {self.k} or less",
            "",
            f"{'degree':>15}{'nodes':>12}",
        ]
        most = max(1, *(count for *_, count in self.degrees))
        for low, high, count in self.degrees:
            degrees, bar = f"{low}-{high}" if high > low else low, round(_BAR_LENGTH * count / most)
            lines.append(f"{degrees:>15}{count:>12,}  {'#' * bar}".rstrip())
        return "\n".join(lines)
