"""Choosing among embeddings by how well each predicts held-out seen labels."""

import torch
from torch import Tensor

from tgx.ops._dense import gram

# Ridge regression at this strength stands in for a linear SVM at its default of C = 1.
_RIDGE = 0.5


def held_out_errors(z: Tensor, target: Tensor) -> Tensor:
    """Each row's squared error under a ridge regression on all other rows, in closed form.

    The predictions are first scaled by the one factor that suits them best, since a classifier
    only ranks them.
    """
    if len(z) == 1:
        return z.new_zeros(1)
    z, target = (values.to(z) - values.to(z).mean(dim=0) for values in (z, target))
    covariance = gram(z)
    covariance.diagonal().add_(_RIDGE)
    weighted = z @ torch.cholesky_inverse(torch.linalg.cholesky(covariance))
    leverage = (weighted * z).sum(dim=1, keepdim=True) + 1 / len(z)
    prediction = target - (target - weighted @ (z.T @ target)) / (1 - leverage)
    scale = ((prediction * target).sum() / prediction.square().sum()).nan_to_num(0).clamp(min=0)
    return (target - scale * prediction).square().sum(dim=1)


def best_candidate(errors: list[Tensor]) -> int:
    """The first candidate, unless others beat it by more than a standard error: then their best."""
    if not errors:
        return 0
    excess = torch.stack(errors) - errors[0]
    margin = excess.std(dim=1, correction=0) / excess.size(1) ** 0.5
    return int((excess.mean(dim=1) + margin).argmin())
