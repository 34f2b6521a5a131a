from dataclasses import dataclass

import numpy as np

from tgx.evaluation.tables import spread, table

SHUFFLED = "{}, shuffled labels"


@dataclass(frozen=True)
class ZeroShotResult:
    r"""F1 scores on the test nodes, in percent, with one value for each seed. It prints as a table.

    Attributes:
        scores: :obj:`scores[method][metric]` has shape :obj:`[num_seeds]`. The metrics are
            :obj:`micro_f1` and :obj:`macro_f1`, and with unseen classes both again over the seen
            and the unseen classes alone, as in :obj:`micro_f1_unseen`.
        is_top_k: Whether the graph is multi-label. The probe is then told how many labels each
            test node has, except in the added metric :obj:`micro_f1_threshold`.
        unseen_classes: The classes that were withheld in each run.
    """

    scores: dict[str, dict[str, np.ndarray]]
    is_top_k: bool
    unseen_classes: list[list[int]]

    @property
    def metrics(self) -> list[str]:
        return list(next(iter(self.scores.values())))

    def gain(self, method: str, over: str, metric: str = "micro_f1") -> np.ndarray:
        """The difference between two methods, seed by seed."""
        return self.scores[method][metric] - self.scores[over][metric]

    def __str__(self) -> str:
        parts = [[*metric.split("_f1"), ""] for metric in self.metrics]
        rows = [["method", *(f"{part[0]} {part[1].strip('_')}".strip() for part in parts)]]
        rows += [[name, *map(spread, scores.values())] for name, scores in self.scores.items()]
        top_k = ", of each node's top k labels for its true k" if self.is_top_k else ""
        return (
            f"F1 in percent{top_k} (mean ± deviation over {len(self.unseen_classes)} seed(s))\n"
            f"{len(self.unseen_classes[0])} class(es) unseen by the embedding. "
            f"The probe is trained on all classes.\n\n{table(rows)}"
        )
