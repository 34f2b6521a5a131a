import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from tests.nn.zero_shot import dense
from tgx.datasets import LongTailGraph
from tgx.evaluation import SVMProbe, zero_shot_classification
from tgx.transforms import ZeroShotSplit


@pytest.fixture
def data():
    data = LongTailGraph(300, num_classes=4, feature_noise=4)[0]
    data.y = (2 * data.y).index_fill(0, torch.arange(10), -1)
    return data


def margins(z, split, c=1):
    svm = OneVsRestClassifier(LinearSVC(C=c, dual=False))
    z, y = z.double().numpy(), split.y.numpy()
    return svm.fit(z[split.probe_mask], y[split.probe_mask]).decision_function(z[split.test_mask])


@pytest.mark.parametrize("probe", [SVMProbe(), SVMProbe(C=0.01, unit_rows=False)])
def test_scores_and_controls_equal_scikit_learns(data, probe):
    methods = {"mine": lambda graph: graph.x[:, :9]}
    result = zero_shot_classification(data, methods, unseen=[2], seeds=[4, 5], probe=probe)
    propagated = dense.gcn(data) @ dense.gcn(data) @ data.x.double()
    embeddings = {"mine": data.x[:, :9], "raw features": data.x, "propagated features": propagated}
    split = ZeroShotSplit([2], seed=5)(data)
    for name, z in embeddings.items():
        guess = 2 * margins(F.normalize(z) if probe.unit_rows else z, split, probe.C).argmax(axis=1)
        for suffix, labels in {"": [0, 2, 4, 6], "_seen": [0, 4, 6], "_unseen": [2]}.items():
            for average in ("micro", "macro"):
                expected = f1_score(data.y[split.test_mask], guess, labels=labels, average=average)
                found = result.scores[name][f"{average}_f1{suffix}"][1]
                assert found == pytest.approx(100 * expected)
    assert result.unseen_classes == [[2], [2]]
    assert (result.gain("mine", over="raw features") < 0).all()
    text = str(result)
    assert "untrained weights" in text and "mine, shuffled labels" in text and "all classes" in text


def test_a_node_gets_as_many_labels_as_it_has(data):
    data.y = (data.x[:, :4] > 1).float()
    result = zero_shot_classification(data, {}, unseen=0, train_ratio=0.3, seeds=1)
    split = ZeroShotSplit(0, 0.3, seed=0)(data)
    y, scores = data.y[split.test_mask].numpy(), margins(F.normalize(data.x), split)
    guess = scores >= np.sort(scores)[np.arange(len(y)), -y.sum(axis=1).astype(int), None]
    assert {key: runs[0] / 100 for key, runs in result.scores["raw features"].items()} == {
        "micro_f1": pytest.approx(f1_score(y, guess, average="micro")),
        "macro_f1": pytest.approx(f1_score(y, guess, average="macro")),
        "micro_f1_threshold": pytest.approx(f1_score(y, scores > 0, average="micro")),
    }


def test_a_class_with_no_example_never_ranks():
    z, y = np.eye(3), np.array([[True, False, False], [False, True, False], [False, True, False]])
    scores = SVMProbe().margins(z, y, -z)
    assert (scores[:, 2] < scores[:, :2].min(axis=1)).all()


@pytest.mark.parametrize("is_multi_label", [False, True])
def test_a_method_is_given_the_seen_training_labels_alone(data, is_multi_label):
    if is_multi_label:
        data.y = (torch.rand(300, 4) < 0.4).float()
    given = []

    def spy(graph):
        given.append(graph)
        return graph.x

    zero_shot_classification(data, {"spy": spy}, unseen=[2], seeds=1)
    (shuffled, true), train = given, ZeroShotSplit([2], seed=0)(data).train_mask
    if is_multi_label:
        assert true.y.equal(data.y * train.unsqueeze(1) * torch.tensor([1, 1, 0, 1]))
    else:
        assert true.y.equal(data.y.where(train, -1))
    assert "probe_mask" not in true and "test_mask" not in true
    assert shuffled.y[~train].equal(true.y[~train]) and not shuffled.y.equal(true.y)
    assert sorted(shuffled.y.tolist()) == sorted(true.y.tolist())


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        ({"raw features": len}, {}, "stands for a control"),
        ({}, {"controls": False}, "nothing to score"),
        ({}, {"shuffled": "typo"}, "'typo'"),
        ([len], {}, "by name"),
        ({"rows": torch.ones(300, 2)}, {}, "'rows' must be a built model"),
        ({}, {"train_ratio": 1}, "no node to test on"),
        ({"short": lambda graph: graph.x[1:]}, {}, "'short' must have one row a node"),
    ],
)
def test_a_mistake_is_named(data, methods, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        zero_shot_classification(data, methods, **options)
