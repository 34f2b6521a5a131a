"""How far to trust each source of a row, judged with no labels. Rows are in the heads' frame."""

import torch
import torch.nn.functional as F
from torch import Tensor

from tgx.ops._dense import gram

_MIN_OWN_WEIGHT = 0.1
_FEATURE_WEIGHT_PER_CORRELATION = 1.5
_MIN_STANDARD_ERRORS = 4
_DIMENSIONS_FOR_HALF_WEIGHT = 8
_SHARE_OF_BEST_CORRELATION = 0.25


def emphasis(heads: Tensor) -> Tensor:
    """A map that scales each direction by the heads' spread along it.

    The widest directions hold what whole communities share, and the rest what is one node's own.
    """
    energy, axes = torch.linalg.eigh(gram(F.normalize(heads)))
    return axes * (energy / energy[-1]).clamp(min=0).sqrt()


def own_weight(rows: Tensor, neighbor_means: Tensor) -> float:
    """The share of the heads' rows that their neighbors leave unexplained."""
    cosine = float(F.cosine_similarity(rows, neighbor_means).mean())
    return max(1 - max(cosine, 0) ** 2, _MIN_OWN_WEIGHT)


def feature_weight(from_features: Tensor, from_links: Tensor) -> float:
    """Grows with the correlation of two independent estimates, and is 0 if chance explains it."""
    if len(from_links) < 2:
        return 0.0
    a, b = from_features - from_features.mean(dim=0), from_links - from_links.mean(dim=0)
    products = (a * b).sum(dim=1)
    if not products.mean() > _MIN_STANDARD_ERRORS * products.std() / len(products) ** 0.5:
        return 0.0
    return min(_FEATURE_WEIGHT_PER_CORRELATION * float(products.sum() / a.norm() / b.norm()), 1.0)


def max_feature_weight(x: Tensor) -> float:
    """Features that span few dimensions cannot tell apart all that links can, however right."""
    covariance = gram(x)
    dimensions = float(covariance.trace() ** 2 / covariance.square().sum())
    return dimensions / (dimensions + _DIMENSIONS_FOR_HALF_WEIGHT)


def feature_scope(from_features: Tensor, from_links: Tensor) -> Tensor:
    """A map that keeps the directions in which the two estimates correlate, and fades the others.

    Without it, features that give only a node's country would erase its town.
    """
    a, b = from_features - from_features.mean(dim=0), from_links - from_links.mean(dim=0)
    _, axes = torch.linalg.eigh(gram(a))
    correlation = F.cosine_similarity(a @ axes, b @ axes, dim=0)
    share = (correlation / (_SHARE_OF_BEST_CORRELATION * correlation.max())).clamp(0, 1)
    return axes * share @ axes.T
