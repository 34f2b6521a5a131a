import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from tgx.ops._skip_gram import SkipGram, alias_table


@given(st.lists(st.sampled_from([0, 0.01, 1, 2, 50]), max_size=30))
def test_the_alias_table_gives_each_node_its_exact_share(masses):
    mass = np.array([*masses, 1.0])
    keep, alias = alias_table(mass)
    keep = keep.clip(max=1)
    share = keep + np.bincount(alias, 1 - keep, minlength=len(mass))
    np.testing.assert_allclose(share / len(mass), mass / mass.sum(), atol=1e-12)


@pytest.mark.parametrize(("width", "num_negatives"), [(16, 5), (37, 2), (150, 3)])
def test_updates_equal_autograd_window_by_window(width, num_negatives):
    # A window of 1 and a single possible negative leave nothing to chance.
    embedding, context = (2 / width) ** 0.5 * torch.randn(2, 5, width)
    expected = [embedding.clone().requires_grad_(), context.clone().requires_grad_()]
    walk, noise = [0, 1, 0, 2, 3], torch.tensor([0, 0, 0, 0, 1.0])
    for i, center in enumerate(walk):
        rows = expected[0][[walk[j] for j in (i - 1, i + 1) if 0 <= j < len(walk)]]
        negative = F.logsigmoid(-rows @ expected[1][4])
        gain = F.logsigmoid(rows @ expected[1][center]) + num_negatives * negative
        for matrix, grad in zip(expected, torch.autograd.grad(gain.sum(), expected), strict=True):
            matrix.data += 0.1 * grad

    SkipGram(embedding, context, noise, 1, num_negatives)(torch.tensor([walk]), torch.tensor([0.1]))
    torch.testing.assert_close([embedding, context], expected, atol=1e-3, rtol=0)
