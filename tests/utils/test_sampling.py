from collections import Counter

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from tgx.utils.sampling import sample_entries, sample_slots


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 6)), min_size=1))
def test_each_row_gives_as_many_distinct_entries_as_it_may(rows):
    size, limit = torch.tensor(rows).t()
    ptr = torch.cat([size.new_zeros(1), size.cumsum(0)])
    owner, entry = sample_entries(ptr, torch.arange(len(rows)), limit)
    for row, (size, limit) in enumerate(rows):
        drawn = entry[owner == row].tolist()
        assert len(drawn) == len(set(drawn)) == min(size, limit)
        assert set(drawn) <= set(range(ptr[row], ptr[row + 1]))


@pytest.mark.parametrize("is_padded", [False, True])
def test_every_subset_is_equally_likely(is_padded):
    rows = torch.tensor([0, 6]), torch.zeros(20_000, dtype=torch.long), 3
    entry = torch.masked_select(*sample_slots(*rows, 5)) if is_padded else sample_entries(*rows)[1]
    subsets = Counter(map(frozenset, entry.view(-1, 3).tolist()))
    assert len(subsets) == 20
    assert chisquare(list(subsets.values())).pvalue > 0.001


def test_a_hub_is_never_listed_in_full():
    _, entry = sample_entries(torch.tensor([0, 10**15]), torch.tensor([0]), 5)
    assert len(entry.unique()) == 5
    assert entry.max() > 10**13
