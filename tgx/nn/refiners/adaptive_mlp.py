import torch
from torch import Tensor

from tgx.nn.refiners.inner_loop import InnerLoop
from tgx.ops._dense import linear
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
            return InnerLoop.apply(pre, pull, self.lin2.weight, self.lin2.bias, *tasks)
