"""The fixed classifier that judges an embedding, and its metrics."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

_MAX_ITERATIONS = 2000


class Probe:
    r"""Logistic regression at scikit-learn's default strength, one-vs-rest for a label matrix."""

    def __init__(self, z: np.ndarray, y: np.ndarray) -> None:
        self.is_multi_label = y.ndim == 2
        self.models = [_fit(z, column) for column in (y.T if self.is_multi_label else [y])]

    def score(self, z: np.ndarray, y: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
        """Returns the metrics in percent, and the share of each node's labels that was found."""
        if not self.is_multi_label:
            (model,) = self.models
            guess = model.predict(z) if isinstance(model, LogisticRegression) else model
            found = np.equal(guess, y).astype(float)
            return {"accuracy": 100 * found.mean(), "macro_f1": _f1(y, guess, "macro")}, found

        chance = np.stack([_chance(model, z) for model in self.models], axis=1)
        guess = top_k(chance, y)
        found = (guess & y).sum(axis=1) / y.sum(axis=1)
        return {
            "accuracy_top_k": 100 * found.mean(),
            "micro_f1_top_k": _f1(y, guess, "micro"),
            "macro_f1_top_k": _f1(y, guess, "macro"),
            "micro_f1_threshold": _f1(y, chance > 0.5, "micro"),
        }, found


def top_k(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Marks each row's best scores, as many as that row of :obj:`y` has labels."""
    rank = (-scores).argsort(axis=1, kind="stable").argsort(axis=1)
    return rank < y.sum(axis=1, keepdims=True)


def _fit(z: np.ndarray, y: np.ndarray) -> LogisticRegression | int:
    """A classifier, or the only answer that the training nodes allow."""
    if (y == y[0]).all():
        return int(y[0])
    return LogisticRegression(max_iter=_MAX_ITERATIONS).fit(z, y)


def _chance(model: LogisticRegression | int, z: np.ndarray) -> np.ndarray:
    if isinstance(model, LogisticRegression):
        return model.predict_proba(z)[:, 1]
    return np.full(len(z), float(model))


def _f1(y: np.ndarray, guess: np.ndarray | int, average: str) -> float:
    guess = np.broadcast_to(guess, y.shape)
    # Classes that no test node has are left out of the macro mean, so all methods share one set.
    labels = np.flatnonzero(y.any(axis=0)) if y.ndim == 2 else np.unique(y)
    options = {"labels": labels} if average == "macro" else {}
    return 100 * f1_score(y, guess, average=average, zero_division=0, **options)
