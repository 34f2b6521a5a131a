import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from tgx.utils.labels import Labels

numbers = st.integers(0, 9) | st.integers(-3, 1 << 50)


@given(st.lists(st.tuples(st.integers(0, 30), numbers), unique=True))
def test_labels_hold_their_pairs_however_the_classes_are_numbered(pairs):
    node, label = torch.tensor(pairs, dtype=torch.long).view(-1, 2).t()
    labels = Labels.from_pairs(node, label)
    assert labels.n_id.tolist() == np.unique(node).tolist()
    assert labels.classes.tolist() == np.unique(label).tolist()
    assert sorted(zip(*(part.tolist() for part in labels.pairs()), strict=True)) == sorted(pairs)
