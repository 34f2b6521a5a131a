"""The authors' protocol, and the check of the head nodes."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression

from tests.graphs import graph, neighbor_sets
from tgx.datasets import Email, LongTailGraph, Wiki
from tgx.evaluation import tail_classification, tail_link_prediction
from tgx.evaluation.tail_protocols import PROTOCOLS
from tgx.transforms import TailSplit
from tgx.utils import Adjacency


def protocol(name, data):
    y, labelled = data.y.numpy(), np.ones(data.num_nodes, bool)
    return PROTOCOLS[name](Adjacency.from_data(data), data.tail_mask, data.head_mask, y, labelled)


def noise(data):
    return torch.randn(data.num_nodes, 4)


@pytest.mark.parametrize("count_self_loops", [False, True])
@pytest.mark.parametrize(("dataset", "count"), [(Wiki, 304), (Email, 161)])
def test_the_authors_test_as_many_nodes_as_they_list(dataset, count, count_self_loops, real):
    data = real(dataset, transform=TailSplit(5, count_self_loops=count_self_loops))
    assert len(protocol("authors", data).tested) == count


def test_the_authors_test_tails_with_rich_neighbors_by_100_other_nodes(embedded):
    neighbors = neighbor_sets(embedded)
    heads = {node for node, own in enumerate(neighbors) if len(own) > 5}
    rich = {node for node, own in enumerate(neighbors) if len(own & heads) > 5}
    expected = [node for node, own in enumerate(neighbors) if len(own) <= 5 and own <= rich]
    tested, draw_folds, _ = protocol("authors", embedded)
    assert tested.tolist() == expected
    draws = {frozenset(train) for seed in (0, 1, 1) for train, _ in draw_folds(seed)}
    assert len(draws) == 20 and all(len(draw - set(expected)) == 100 for draw in draws)

    embedded.y = F.one_hot(embedded.y)
    assert len(protocol("authors", embedded).draw_folds(0)[0][0]) == len(expected)
    result = tail_classification(embedded, lambda data: data.z, protocol="authors", seeds=1)
    assert result.scores["base"]["micro_f1_top_k"] > 70


@pytest.mark.filterwarnings("ignore:The solver 'liblinear'")
def test_the_authors_micro_f1_leaves_out_the_largest_class(embedded):
    embedded.y[::5] = 2
    z, y = (embedded.z + torch.randn_like(embedded.z)).double(), embedded.y.numpy()
    accuracy, f1, largest = [], [], np.bincount(y).argmax()
    for train, test in protocol("authors", embedded).draw_folds(3):
        models = [
            LogisticRegression(solver="liblinear", tol=1e-8).fit(z[train], y[train] == c)
            for c in range(4)
        ]
        guess = np.argmax([model.decision_function(z[test]) for model in models], axis=0)
        found = ((guess == y[test]) & (guess != largest)).sum()
        f1.append(200 * found / ((guess != largest).sum() + (y[test] != largest).sum()))
        accuracy.append(100 * (guess == y[test]).mean())
    result = tail_classification(embedded, lambda _: z, protocol="authors", seeds=[3])
    assert {metric: runs[0] for metric, runs in result.scores["base"].items()} == pytest.approx(
        {"accuracy": np.mean(accuracy), "micro_f1_rest": np.mean(f1)}
    )
    by_degree = np.average(result.by_degree["base"][0], weights=result.counts)
    assert by_degree == pytest.approx(np.mean(accuracy))


def test_each_head_is_tested_once_by_a_classifier_of_all_other_nodes(embedded):
    folds, heads = protocol("heads", embedded).draw_folds(0), embedded.head_mask.nonzero().flatten()
    assert sorted(np.concatenate([test for _, test in folds])) == heads.tolist()
    assert all(sorted([*train, *test]) == list(range(600)) for train, test in folds)

    def misleading(data):
        assert (data.y[heads] == -1).all()
        return F.one_hot((embedded.y + embedded.tail_mask) % 4).float()

    refiners = {"misleading": misleading}
    result = tail_classification(embedded, lambda d: d.z, refiners, protocol="heads", seeds=1)
    assert result.scores["base"]["accuracy"] > 90 and result.scores["misleading"]["accuracy"] < 10
    assert result.degrees.min() == 6 and result.counts.sum() == len(heads)


def test_a_tested_head_loses_a_link_and_is_ranked_by_what_the_tails_teach():
    data, given = LongTailGraph(1000, num_classes=2, homophily=1.0)[0], []
    side = 2.0 * data.y.unsqueeze(1) - 1

    def base(graph):
        given.append(graph)
        return side

    refiners = {"misleading": lambda g: side * (1 - 30 * g.tail_mask.unsqueeze(1))}
    result = tail_link_prediction(data, base, refiners, protocol="heads", seeds=1)
    before, after = neighbor_sets(data), neighbor_sets(given[0])
    tested = [node for node, own in enumerate(before) if len(own) > 6]
    assert all(after[node] < before[node] for node in tested) and result.counts.sum() == len(tested)
    assert result.scores["base"]["mrr"] > 58 and result.gain("misleading") != 0


def test_a_protocol_that_cannot_run_says_why():
    star = TailSplit(5)(graph([(0, leaf) for leaf in range(1, 7)]))
    star.y = torch.arange(7) % 2
    for task, name, message in [
        (tail_classification, "authors", "this graph has none"),
        (tail_classification, "heads", "Only 1 head nodes"),
        (tail_classification, "paper", "'protocol' must be"),
        (tail_link_prediction, "heads", "No node has over 6 links.*Lower k"),
        (tail_link_prediction, "authors", "'protocol' must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            task(star, noise, protocol=name)
