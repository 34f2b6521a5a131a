import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.data import DataLoader

from tgx.loader.base import DrawingLoader


@given(st.integers(1, 30), st.integers(1, 12), st.booleans(), st.booleans(), st.booleans())
def test_batches_are_those_of_torchs_own_loader(size, batch_size, shuffle, drop_last, is_seeded):
    def two_epochs(build):
        torch.manual_seed(1)
        generator = torch.Generator().manual_seed(2) if is_seeded else None
        loader = build(
            batch_size=batch_size, shuffle=shuffle, drop_last=drop_last, generator=generator
        )
        return [(a.tolist(), b.tolist()) for a, b in zip(loader, loader, strict=True)]

    expected = two_epochs(lambda **options: DataLoader(range(size), **options))
    assert two_epochs(lambda **options: DrawingLoader(size, torch.clone, {}, **options)) == expected
