import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from torch_geometric.data import Data

from tgx.transforms import ZeroShotSplit


def labelled(y):
    return Data(y=torch.as_tensor(y), num_nodes=len(y))


def nodes(mask):
    return set(mask.nonzero().flatten().tolist())


@given(
    st.lists(st.sets(st.integers(0, 4), max_size=2), min_size=20, max_size=40),
    st.booleans(),
    st.integers(0, 2),
    st.integers(0, 1000),
)
def test_the_masks_follow_from_the_labels(sets, is_multi_label, unseen, seed):
    if is_multi_label:
        y = [[float(label in own) for label in range(5)] for own in sets]
    else:
        y = [min(own, default=-1) for own in sets]
        sets = [{label} - {-1} for label in y]
    known, classes = {node for node, own in enumerate(sets) if own}, set().union(*sets)
    assume(len(classes) > unseen and len(known) >= 10)
    data = ZeroShotSplit(unseen, 0.5, seed=seed)(labelled(y))

    probe, seen = nodes(data.probe_mask), set(data.seen_classes.tolist())
    assert len(probe) == len(known) // 2 and probe <= known
    assert set().union(*(sets[node] for node in probe)) == classes
    assert seen <= classes and len(classes - seen) == unseen
    assert nodes(data.train_mask) == {node for node in probe if sets[node] & seen}
    assert nodes(data.test_mask) == known - probe
    assert data.y.tolist() == y


def test_nodes_and_classes_are_drawn_evenly():
    data = labelled(torch.arange(20) % 4)
    splits = [ZeroShotSplit(1, 0.4, seed=seed)(data) for seed in range(400)]
    share = torch.stack([split.probe_mask for split in splits]).float().mean(dim=0)
    assert (share - 0.4).abs().max() < 0.09
    assert (torch.cat([split.seen_classes for split in splits]).bincount() - 300).abs().max() < 35


def test_one_transform_always_splits_alike_and_drops_an_old_validation_set():
    data = labelled(torch.arange(100) % 4).update({"val_mask": torch.ones(100).bool()})
    split, other = ZeroShotSplit([0, 2], 0.29), ZeroShotSplit([0, 2], 0.29)
    first = split(data)
    assert first.train_mask.equal(split(data).train_mask)
    assert not first.train_mask.equal(other(data).train_mask) and repr(split) != repr(other)
    assert (first.seen_classes.tolist(), first.probe_mask.sum()) == ([1, 3], 29)
    assert "val_mask" not in first and "val_mask" in data


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 1, 2], {"unseen": [5]}, "class 5, which does not exist"),
        ([0, 1, 2], {"unseen": 3}, "No seen class is left"),
        ([0, 1, 2], {"unseen": [0, 1, 2]}, "No seen class is left"),
        ([0, 1, 2], {"train_ratio": 0.1}, "'train_mask' would be empty"),
        ([0, 1, 2], {"train_ratio": 10}, "at most 1"),
        ([0, 1, 2], {"unseen": -1}, "at least 0"),
        ([-1, -1], {}, "No node has a label"),
        ([0.5, 1.0], {}, "whole class numbers"),
        ([[0, 2], [1, 0]], {}, "zeros and ones"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(y, options, message):
    with pytest.raises(ValueError, match=message):
        ZeroShotSplit(**options)(labelled(y))
