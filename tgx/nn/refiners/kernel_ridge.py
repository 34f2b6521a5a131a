from typing import Self

import torch
from torch import Tensor

from tgx.nn.input_width import InputSized
from tgx.ops._dense import gram, linear

_MAX_LANDMARKS = 1024
_MAX_EXAMPLES = 8192
_SHARPNESS = 2.0
_RIDGE = 0.3
_JITTER = 1e-3


class KernelRidge(InputSized):
    r"""Kernel ridge regression on rows of length 1, with the kernel :math:`e^{2 (x^\top y - 1)}`.

    A prediction is a weighted sum over the examples that resemble its input. Comparing only with
    a fixed number of random landmarks (Nyström's method) keeps the cost linear in the nodes.
    """

    landmarks: Tensor
    coefficients: Tensor

    def __init__(self) -> None:
        super().__init__(-1)
        self.register_buffer("landmarks", torch.empty(0))
        self.register_buffer("coefficients", torch.empty(0))

    def fit(self, x: Tensor, y: Tensor) -> Self:
        chosen = torch.randperm(len(x))[:_MAX_EXAMPLES]
        x, y = x[chosen].to(self.landmarks), y[chosen].to(self.landmarks)
        self.landmarks = x[:_MAX_LANDMARKS].clone()
        kernel = self._kernel(x).double()
        system = gram(kernel).add_(kernel[: len(self.landmarks)], alpha=_RIDGE)
        system.diagonal().add_(_JITTER)  # Equal rows would make the system singular.
        solution = torch.cholesky_solve(kernel.T @ y.double(), torch.linalg.cholesky(system))
        self.coefficients = solution.T.to(x).contiguous()
        return self

    def forward(self, x: Tensor) -> Tensor:
        return linear(self._kernel(x.to(self.landmarks)), self.coefficients).to(x.device)

    def _kernel(self, x: Tensor) -> Tensor:
        return linear(x, self.landmarks).sub_(1).mul_(_SHARPNESS).exp_()
