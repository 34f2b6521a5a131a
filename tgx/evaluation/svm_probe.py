from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from tgx.utils.checks import check_positive


@dataclass(frozen=True)
class SVMProbe:
    r"""The classifier of the zero-shot protocol: one linear SVM a class, with squared hinge loss.

    Args:
        C: The weight of the loss against the L2 penalty.
        unit_rows: Whether each row is first scaled to length 1.
    """

    C: float = 1.0
    unit_rows: bool = True

    def __post_init__(self) -> None:
        check_positive(C=self.C)

    def margins(
        self, train: np.ndarray | csr_array, y: np.ndarray, test: np.ndarray | csr_array
    ) -> np.ndarray:
        """Each test row's score for each column of the boolean matrix :obj:`y`."""
        train, test = train.astype(float), test.astype(float)
        if self.unit_rows:
            train, test = normalize(train, copy=False), normalize(test, copy=False)

        def score(column: np.ndarray) -> np.ndarray:
            if column.all() or not column.any():  # A class with no example must never rank.
                return np.full(test.shape[0], np.inf if column.any() else -np.inf)
            # The primal solver draws no random numbers, so it is safe on threads.
            svm = LinearSVC(C=self.C, dual=False, random_state=0)
            return svm.fit(train, column).decision_function(test)

        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return np.stack(list(pool.map(score, y.T)), axis=1)
