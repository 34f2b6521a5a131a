from dataclasses import dataclass
from typing import Self

from torch import Tensor


@dataclass(frozen=True)
class RefinementReport:
    r"""What a refiner's last :meth:`embed` or :meth:`embed_new` did. It prints as a few lines.

    Attributes:
        num_refined: The number of nodes whose rows were predicted.
        unrefined: The ids of all other tail nodes, or new nodes, by reason. A tail node then keeps
            its row, and a new one gets the heads' centroid.
        weights: The share of :obj:`"links"`, :obj:`"features"` and :obj:`"own row"` in the row of
            a node that has all three.
    """

    num_refined: int
    unrefined: dict[str, Tensor]
    weights: dict[str, float]

    @classmethod
    def of(cls, refined: Tensor, unrefined: dict[str, Tensor], features: float, own: float) -> Self:
        """Takes node masks, the features' share, and the own row's share of the rest."""
        rest = 1 - features
        return cls(
            int(refined.sum()),
            {reason: mask.nonzero().flatten() for reason, mask in unrefined.items() if mask.any()},
            {"links": rest * (1 - own), "features": features, "own row": rest * own},
        )

    def __str__(self) -> str:
        lines = [f"Refined {self.num_refined:,} node(s)."]
        for reason, n_id in self.unrefined.items():
            lines += [f"Could not refine {len(n_id):,}: {reason}."]
        shares = ", ".join(f"{source} {weight:.2f}" for source, weight in self.weights.items())
        return "\n".join([*lines, f"Weights: {shares}."])
