"""The fixed classifier that judges an embedding, and its metrics."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, add_dummy_feature

_MAX_ITERATIONS = 2000


class Probe:
    r"""Logistic regression at scikit-learn's default strength, one-vs-rest for a label matrix."""

    def __init__(self, z: np.ndarray, y: np.ndarray) -> None:
        self.is_multi_label = y.ndim == 2
        # Where the training nodes allow one answer alone, it stands for the classifier.
        self.models = [
            int(column[0]) if (column == column[0]).all() else self._classifier().fit(z, column)
            for column in (y.T if self.is_multi_label else [y])
        ]

    def _classifier(self) -> Any:
        return LogisticRegression(max_iter=_MAX_ITERATIONS)

    def _second_metric(self, y: np.ndarray, guess: np.ndarray) -> dict[str, float]:
        return {"macro_f1": _f1(y, guess, "macro")}

    def score(self, z: np.ndarray, y: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
        """Returns the metrics in percent, and the share of each node's labels that was found."""
        if not self.is_multi_label:
            (model,) = self.models
            guess = np.full(len(z), model) if isinstance(model, int) else model.predict(z)
            found = found_labels(guess, y)
            return {"accuracy": 100 * found.mean()} | self._second_metric(y, guess), found

        chance = np.stack([_chance(model, z) for model in self.models], axis=1)
        guess, found = top_k(chance, y), found_labels(chance, y)
        return {
            "accuracy_top_k": 100 * found.mean(),
            "micro_f1_top_k": _f1(y, guess, "micro"),
            "macro_f1_top_k": _f1(y, guess, "macro"),
            "micro_f1_threshold": _f1(y, chance > 0.5, "micro"),
        }, found


class AuthorsProbe(Probe):
    r"""The meta-tail2vec authors': liblinear's one-vs-rest, and Micro-F1 on some classes only."""

    def __init__(self, z: np.ndarray, y: np.ndarray, scored_classes: np.ndarray) -> None:
        super().__init__(z, y)
        self.scored_classes = scored_classes

    def _classifier(self) -> Any:
        # liblinear, which scikit-learn is retiring, penalizes the intercept like any other weight.
        model = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-6)
        return make_pipeline(FunctionTransformer(add_dummy_feature), OneVsRestClassifier(model))

    def _second_metric(self, y: np.ndarray, guess: np.ndarray) -> dict[str, float]:
        return {"micro_f1_rest": f1(y, guess, self.scored_classes, "micro")}


def found_labels(guess: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The share of each node's labels that is found, by a class or by a row of scores."""
    if y.ndim == 2:
        return (top_k(guess, y) & y).sum(axis=1) / y.sum(axis=1)
    return np.equal(guess if guess.ndim == 1 else guess.argmax(axis=1), y).astype(float)


def top_k(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Marks each row's best scores, as many as that row of :obj:`y` has labels."""
    is_best = np.arange(y.shape[1]) < y.sum(axis=1, keepdims=True)
    marks = np.empty_like(is_best)
    np.put_along_axis(marks, (-scores).argsort(axis=1, kind="stable"), is_best, axis=1)
    return marks


def f1(y: np.ndarray, guess: np.ndarray, labels: np.ndarray | None, average: str) -> float:
    """In percent. scikit-learn would sort all cells of a dense label matrix, several times."""
    pair = (csr_array(y), csr_array(guess)) if y.ndim == 2 and y.shape[1] > 1 else (y, guess)
    return 100 * f1_score(*pair, labels=labels, average=average, zero_division=0)


def _chance(model: Any, z: np.ndarray) -> np.ndarray:
    if isinstance(model, int):
        return np.full(len(z), float(model))
    return model.predict_proba(z)[:, 1]


def _f1(y: np.ndarray, guess: np.ndarray, average: str) -> float:
    # Classes that no test node has are left out of the macro mean, so all methods share one set.
    labels = np.flatnonzero(y.any(axis=0)) if y.ndim == 2 else np.unique(y)
    return f1(y, guess, labels if average == "macro" else None, average)
