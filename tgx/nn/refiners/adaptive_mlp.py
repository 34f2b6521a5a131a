import torch
from torch import Tensor

from tgx.ops._dense import inner_products, linear


class AdaptiveMLP(torch.nn.Module):
    r"""A two-layer ReLU network that takes gradient steps on each task's support, then predicts.

    This is exact second-order MAML on a squared error, with no weights for each task. A step on
    :math:`k` rows changes a layer by a matrix of rank :math:`k`, so for support inputs
    :math:`X_t` of a layer and its scaled output errors :math:`E_t`, the adapted layer is

    .. math::
        x \mapsto x W + b - \sum_t (x X_t^\top + 1) E_t

    Every large product then uses the shared :math:`W` across the batch. The steps are written
    out, so adapting needs no autograd, and one backward pass gives the meta-gradient.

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
        query, rate = query.unsqueeze(1), 2 * rate.unsqueeze(2)
        query_pre = linear(query, self.lin1.weight, self.lin1.bias)
        steps: list[tuple[Tensor, Tensor]] = []
        if self.num_steps > 0:
            support_pre = linear(support, self.lin1.weight, self.lin1.bias)
            # The first layer's inputs never change, so its steps apply straight to these rows.
            support_pull, query_pull = -(support @ support.mT + 1), -(query @ support.mT + 1)
            back_weight = self.lin2.weight.t().contiguous()

        for step in range(self.num_steps):
            hidden = support_pre.relu()
            error = rate * (self._output(hidden, steps) - target)
            hidden_error = linear(error, back_weight)
            for past_hidden, past_error in steps:
                hidden_error.baddbmm_(-(error @ past_error.mT), past_hidden)
            pre_error = torch.ops.aten.threshold_backward(hidden_error, hidden.detach(), 0)

            steps.append((hidden, error))
            query_pre.baddbmm_(query_pull, pre_error)
            if step + 1 < self.num_steps:
                support_pre.baddbmm_(support_pull, pre_error)
        return self._output(query_pre.relu(), steps).squeeze(1)

    def _output(self, hidden: Tensor, steps: list[tuple[Tensor, Tensor]]) -> Tensor:
        out = linear(hidden, self.lin2.weight, self.lin2.bias)
        for past_hidden, past_error in steps:
            out = out - (inner_products(hidden, past_hidden) + 1) @ past_error
        return out
