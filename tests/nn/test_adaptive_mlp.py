import pytest
import torch

from tgx.nn.refiners.adaptive_mlp import AdaptiveMLP


@pytest.mark.parametrize("num_steps", [0, 1, 3])
def test_gradients_of_the_tasks_equal_finite_differences(num_steps):
    tasks = torch.randn(2, 4), torch.randn(2, 3, 4), torch.randn(2, 3, 5), torch.rand(2, 3) / 20
    mlp = AdaptiveMLP(4, 6, 5, num_steps).double()
    assert torch.autograd.gradcheck(mlp, [part.double().requires_grad_() for part in tasks])
