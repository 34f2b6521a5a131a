from typing import Any, NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from tgx.ops._dense import linear
from tgx.ops._memory import empty
from tgx.utils.precision import full_precision


class AdaptiveMLP(torch.nn.Module):
    r"""A two-layer ReLU network that takes gradient steps on each task's support, then predicts.

    This is exact second-order MAML on a squared error, with no weights for each task. A step on
    :math:`k` rows changes a layer by a matrix of rank :math:`k`, so for support inputs
    :math:`X_t` of a layer and its scaled output errors :math:`E_t`, the adapted layer is

    .. math::
        x \mapsto x W + b - \sum_t (x X_t^\top + 1) E_t

    Every large product then uses the shared :math:`W` across the batch. The steps and their
    gradient are written out, so neither needs autograd.

    Args:
        in_channels: The width of an input.
        hidden_channels: The width of the hidden layer.
        out_channels: The width of an output.
        num_steps: The number of gradient steps.
    """

    def __init__(
        self, in_channels: int, hidden_channels: int, out_channels: int, num_steps: int
    ) -> None:
        super().__init__()
        self.num_steps = num_steps
        self.lin1 = torch.nn.Linear(in_channels, hidden_channels)
        self.lin2 = torch.nn.Linear(hidden_channels, out_channels)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for lin in (self.lin1, self.lin2):
            torch.nn.init.xavier_uniform_(lin.weight)
            torch.nn.init.zeros_(lin.bias)

    def forward(self, query: Tensor, support: Tensor, target: Tensor, rate: Tensor) -> Tensor:
        r"""Descends :math:`\sum_i r_i \|f(s_i) - y_i\|^2` in each task, and predicts its query.

        Args:
            query: One input a task, :obj:`[B, in_channels]`.
            support: The inputs :math:`s_i`, :obj:`[B, k, in_channels]`.
            target: The targets :math:`y_i`, :obj:`[B, k, out_channels]`.
            rate: The step sizes :math:`r_i`, :obj:`[B, k]`, zero on padding.
        """
        k, dtype = support.size(1) if self.num_steps else 0, self.lin1.weight.dtype
        with full_precision():
            x = torch.cat([support[:, :k], query.unsqueeze(1)], dim=1).to(dtype)
            pre = linear(x, self.lin1.weight, self.lin1.bias)
            # The first layer's inputs never change, so its steps apply straight to these rows.
            pull = -(x @ x[:, :k].mT + 1)
            tasks = target.to(dtype), 2 * rate.to(dtype).unsqueeze(2), self.num_steps
            return _Adapt.apply(pre, pull, self.lin2.weight, self.lin2.bias, *tasks)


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


class _Adapt(torch.autograd.Function):
    """From the hidden layer's inputs, with the query's last, to the query's adapted output.

    The backward pass retraces the steps. It carries each task's gradient of its adapted weight, as
    factors too. Autograd would store and add up a gradient for each pair of steps.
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
        steps, pre_errors = _Factors.blank(len(pre), num_steps * k, weight), []
        for step in range(num_steps):
            hidden, earlier = pre[:, :k].relu(), steps.rows(0, step * k)
            error = earlier.less_forward(linear(hidden, weight), hidden).add_(bias)
            error = error.sub_(target).mul_(rate)
            pre_error = _where_on(earlier.less_backward(linear(error, back_weight), error), hidden)
            pre.baddbmm_(pull, pre_error)
            steps.put(step * k, error, hidden)
            bias = bias - error.sum(dim=1, keepdim=True)
            pre_errors += [pre_error] * ctx.needs_input_grad[1]

        hidden = pre[:, k:].relu()
        ctx.num_steps = num_steps
        ctx.save_for_backward(pull, weight, back_weight, rate, hidden, *steps, *pre_errors)
        return steps.less_forward(linear(hidden, weight), hidden).add(bias)[:, 0].clone()

    @staticmethod
    @once_differentiable
    @full_precision()
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        pull, weight, back_weight, rate, hidden, errors, hiddens, *pre_errors = ctx.saved_tensors
        steps, k, grad = _Factors(errors, hiddens), pull.size(2), grad.unsqueeze(1)
        grads, rank = _Factors.blank(len(grad), 1 + 2 * k * ctx.num_steps, weight), 1
        grads.put(0, grad, hidden)
        grad_query = _where_on(steps.less_backward(linear(grad, back_weight), grad), hidden)
        grad_pre, grad_pull = F.pad(grad_query, (0, 0, k, 0)), torch.zeros_like(pull)
        grad_bias, grad_target = grad, None

        for step in reversed(range(ctx.num_steps)):
            error, hidden = steps.rows(step * k, (step + 1) * k)
            earlier, later = steps.rows(0, step * k), grads.rows(0, rank)
            if pre_errors:
                grad_pull.baddbmm_(grad_pre, pre_errors[step].mT)
            grad_back = _where_on(pull.mT @ grad_pre, hidden)
            grad_out = earlier.less_forward(linear(grad_back, weight), grad_back)
            grad_out = later.less_forward(grad_out, hidden).sub_(grad_bias).mul_(rate)
            grad_hidden = earlier.less_backward(linear(grad_out, back_weight), grad_out)
            grad_pre[:, :k].add_(_where_on(later.less_backward(grad_hidden, error), hidden))

            grads.put(rank, grad_out, hidden)
            grads.put(rank + k, error, grad_back)
            rank, grad_bias = rank + 2 * k, grad_bias + grad_out.sum(dim=1, keepdim=True)
            if ctx.needs_input_grad[4]:
                grad_target = -grad_out if grad_target is None else grad_target - grad_out

        grad_weight = linear(grads.hidden.flatten(0, 1).t(), grads.out.flatten(0, 1).t()).t()
        return grad_pre, grad_pull, grad_weight, grad_bias.sum(dim=(0, 1)), grad_target, None, None


def _where_on(rows: Tensor, hidden: Tensor) -> Tensor:
    """Zeroes :obj:`rows`, in place, where ReLU is off."""
    return torch.ops.aten.threshold_backward.grad_input(rows, hidden, 0, grad_input=rows)
