import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.graphs import messy_graphs, neighbor_sets
from tgx.datasets import Email, Wiki
from tgx.transforms import TailSplit


@given(messy_graphs(), st.integers(0, 6), st.booleans())
def test_masks_follow_the_number_of_distinct_neighbors(data, k, count_self_loops):
    neighbors = neighbor_sets(data)
    for u, v in data.edge_index.t().tolist():
        if u == v and count_self_loops:
            neighbors[u].add(u)
    out = TailSplit(k, count_self_loops=count_self_loops)(data)
    assert out.tail_mask.tolist() == [len(row) <= k for row in neighbors]
    assert out.head_mask.equal(~out.tail_mask)
    assert "tail_mask" not in data


@pytest.mark.parametrize(("dataset", "count"), [(Wiki, 1069), (Email, 235)])
def test_the_papers_counts(real, dataset, count):
    assert real(dataset, transform=TailSplit(5, count_self_loops=True)).tail_mask.sum() == count


def test_repr_holds_every_argument():
    assert repr(TailSplit(3, count_self_loops=True)) == "TailSplit(k=3, count_self_loops=True)"


@pytest.mark.parametrize("k", [-1, 2.5, "5", True])
def test_bad_k(k):
    with pytest.raises(ValueError, match="'k' must be an integer"):
        TailSplit(k)
