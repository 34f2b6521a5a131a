from typing import Any, NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from tgx.ops._dense import linear, weight_gradient
from tgx.ops._memory import empty
from tgx.utils.precision import full_precision


class InnerLoop(torch.autograd.Function):
    r"""The steps of :class:`AdaptiveMLP`, and their gradient.

    :math:`P` (``pre``) holds the hidden layer's inputs, the query's row last. With :math:`H` the
    ReLU of its support rows, and :math:`G` (``pull``) the effect of a step on them, a step is

    .. math::
        D = r (H W^\top + b - Y), \quad P \mathrel{+}= G\, (D W \odot [H > 0]), \quad
        W \mathrel{-}= D^\top H, \quad b \mathrel{-}= \textstyle\sum_i D_i

    A task's :math:`W` is never formed: it is the shared weight less the factors of ``earlier``
    steps. Going back, its gradient is kept as factors too, those of the ``later`` steps. Autograd
    would store and add up a gradient for each pair of steps.
    """

    @staticmethod
    def forward(
        ctx: Any,
        pre: Tensor,
        pull: Tensor,
        weight: Tensor,
        bias: Tensor,
        target: Tensor,
        rate: Tensor,
        num_steps: int,
    ) -> Tensor:
        pre, k, back_weight = pre.clone(), pull.size(2), weight.t().contiguous()
        steps = _Factors.blank(len(pre), num_steps * k, weight)
        learns_tasks, history = pull.requires_grad or target.requires_grad or rate.requires_grad, []
        for step in range(num_steps):
            hidden, earlier = pre[:, :k].relu(), steps.rows(0, step * k)
            miss = earlier.less_forward(linear(hidden, weight), hidden).add_(bias).sub_(target)
            error = rate * miss
            pre_error = _where_on(earlier.less_backward(linear(error, back_weight), error), hidden)
            pre.baddbmm_(pull, pre_error)
            steps.put(step * k, error, hidden)
            bias = bias - error.sum(dim=1, keepdim=True)
            if learns_tasks:
                history += [miss, pre_error]

        hidden = pre[:, k:].relu()
        ctx.num_steps = num_steps
        ctx.save_for_backward(pull, weight, back_weight, rate, hidden, *steps, *history)
        return steps.less_forward(linear(hidden, weight), hidden).add(bias)[:, 0].clone()

    @staticmethod
    @once_differentiable
    @full_precision()
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        pull, weight, back_weight, rate, hidden, errors, hiddens, *history = ctx.saved_tensors
        steps, k, grad = _Factors(errors, hiddens), pull.size(2), grad.unsqueeze(1)
        grads, rank = _Factors.blank(len(grad), 1 + 2 * k * ctx.num_steps, weight), 1
        grads.put(0, grad, hidden)
        grad_query = _where_on(steps.less_backward(linear(grad, back_weight), grad), hidden)
        grad_pre, grad_bias = F.pad(grad_query, (0, 0, k, 0)), grad
        grad_pull = grad_target = grad_rate = None

        for step in reversed(range(ctx.num_steps)):
            error, hidden = steps.rows(step * k, (step + 1) * k)
            earlier, later = steps.rows(0, step * k), grads.rows(0, rank)
            grad_back = _where_on(pull.mT @ grad_pre, hidden)  # Of D W.
            grad_error = earlier.less_forward(linear(grad_back, weight), grad_back)
            grad_error = later.less_forward(grad_error, hidden).sub_(grad_bias)
            grad_miss = rate * grad_error
            if history:
                miss, pre_error = history[2 * step : 2 * step + 2]
                grad_pull = _plus(grad_pull, grad_pre @ pre_error.mT)
                grad_target = _plus(grad_target, -grad_miss)
                grad_rate = _plus(grad_rate, (grad_error * miss).sum(dim=2, keepdim=True))

            grad_hidden = earlier.less_backward(linear(grad_miss, back_weight), grad_miss)
            grad_pre[:, :k].add_(_where_on(later.less_backward(grad_hidden, error), hidden))
            grads.put(rank, grad_miss, hidden)
            grads.put(rank + k, error, grad_back)
            rank, grad_bias = rank + 2 * k, grad_bias + grad_miss.sum(dim=1, keepdim=True)

        grad_weight = weight_gradient(*grads)
        return grad_pre, grad_pull, grad_weight, grad_bias.sum((0, 1)), grad_target, grad_rate, None


class _Factors(NamedTuple):
    r"""One matrix for each task, of the second layer's shape, as :obj:`out.mT @ hidden`."""

    out: Tensor
    hidden: Tensor

    @classmethod
    def blank(cls, num_tasks: int, rank: int, weight: Tensor) -> Self:
        return cls(*(empty((num_tasks, rank, width), weight) for width in weight.shape))

    def rows(self, start: int, end: int) -> Self:
        return type(self)(self.out[:, start:end], self.hidden[:, start:end])

    def put(self, start: int, out: Tensor, hidden: Tensor) -> None:
        for place, rows in zip(self.rows(start, start + out.size(1)), (out, hidden), strict=True):
            place.copy_(rows)

    def less_forward(self, total: Tensor, hidden: Tensor) -> Tensor:
        """Takes from :obj:`total` what the matrix makes of hidden rows."""
        if self.out.size(1) == 0:
            return total
        return total.baddbmm_((self.hidden @ hidden.mT).mT, self.out, alpha=-1)

    def less_backward(self, total: Tensor, out: Tensor) -> Tensor:
        """Takes from :obj:`total` what its transpose makes of output rows."""
        if self.out.size(1) == 0:
            return total
        return total.baddbmm_(out @ self.out.mT, self.hidden, alpha=-1)


def _plus(total: Tensor | None, term: Tensor) -> Tensor:
    return term if total is None else total + term


def _where_on(rows: Tensor, hidden: Tensor) -> Tensor:
    """Zeroes :obj:`rows`, in place, where ReLU is off."""
    return torch.ops.aten.threshold_backward.grad_input(rows, hidden, 0, grad_input=rows)
