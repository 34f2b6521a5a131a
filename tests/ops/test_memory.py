"""Results that are put together from blocks, here with blocks of a few rows."""

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from tests.nn.models import MODELS
from tgx.nn import DeepWalk
from tgx.ops import _memory, gather_mean
from tgx.ops._dense import linear
from tgx.transforms import ZeroShotSplit


@pytest.fixture
def small_blocks(monkeypatch):
    return lambda: monkeypatch.setattr(_memory, "_BLOCK_BYTES", 200)


def test_products_and_their_gradients_equal_torchs(small_blocks):
    small_blocks()
    inputs = [torch.randn(*shape, requires_grad=True) for shape in [(101, 9), (7, 9), (7,)]]
    sizes = torch.randint(4, (101,))
    ptr, index = F.pad(sizes.cumsum(0), (1, 0)), torch.randint(101, (int(sizes.sum()),))
    ours = gather_mean(linear(*inputs), ptr, index)
    theirs = F.embedding_bag(index, F.linear(*inputs), ptr[:-1], mode="mean")
    assert ours.data_ptr() % 64 == 0 and not ours.untyped_storage().resizable()
    assert_close(ours, theirs)
    assert_close(*(torch.autograd.grad(out.sin().sum(), inputs) for out in (ours, theirs)))


@pytest.mark.parametrize("name", ["default", "paper", "RECT", "RSDNE", "Diffusion", "DeepWalk"])
def test_models_give_the_same_rows(name, embedded, small_blocks, deterministic):
    data = ZeroShotSplit(1, 0.3, seed=0)(embedded)

    def rows():
        torch.manual_seed(0)
        return MODELS[name]().fit_embed(data)

    expected = rows()
    small_blocks()
    assert_close(rows(), expected, atol=2e-3, rtol=1e-3)


def test_new_tables_leave_the_rest_of_a_model_as_it_was(embedded, small_blocks):
    small_blocks()
    model = DeepWalk(600, 16, epochs=1, walks_per_node=1)
    model.head = torch.nn.Linear(16, 40)
    before = model.head.weight.detach().clone()
    with torch.inference_mode():
        model.fit(embedded)
    model.head(model()).sum().backward()
    assert model.head.weight.equal(before) and model.embedding.grad.any()
    assert model.share_memory().fit(embedded).embedding.is_shared()
