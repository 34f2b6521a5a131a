import pytest
import torch

from tests.graphs import neighbor_sets
from tgx.datasets import LongTailGraph
from tgx.nn import ExtendRECT
from tgx.nn.zero_shot.label_expansion import expand_seen, label_clusters
from tgx.transforms import ZeroShotSplit
from tgx.utils.labels import Labels


def pairs(labels):
    return set(zip(*(part.tolist() for part in labels.pairs()), strict=True))


@pytest.mark.parametrize(("budget", "quota"), [(1, 0), (10, 3), (1000, 1000)])
def test_each_seen_class_gains_the_nearest_of_the_nodes_that_prefer_it(budget, quota):
    labels = Labels.from_pairs(torch.tensor([0, 1, 2]), torch.tensor([7, 3, 7]))
    prediction, prototypes = torch.randn(40, 5), torch.randn(2, 5)
    distance, expected = (prediction.unsqueeze(1) - prototypes).norm(dim=2), pairs(labels)
    for column, label in enumerate([3, 7]):
        fans = [node for node in range(3, 40) if distance[node].argmin() == column]
        fans.sort(key=lambda node: distance[node, column])
        expected |= {(node, label) for node in fans[:quota]}
    assert pairs(expand_seen(labels, prediction, prototypes, budget)) == expected


@pytest.mark.parametrize("num_clusters", [4, None])
def test_clusters_are_found_and_label_the_nodes_nearest_their_centers(num_clusters):
    blob = torch.arange(200) % 4
    z = 10 * torch.eye(4)[blob] + torch.randn(200, 4)
    node, label = label_clusters(z, num_clusters, 40).pairs()
    expected = set()
    for members in (torch.arange(start, 200, 4) for start in range(4)):
        distance = (z[members] - z[members].mean(dim=0)).norm(dim=1)
        expected.add(frozenset(members[distance.argsort()[:10]].tolist()))
    assert {frozenset(node[label == number].tolist()) for number in label.unique()} == expected


@pytest.mark.parametrize("variant", ["SL", "SUL", "SUL*", "SL-SUL", "SL-SUL*"])
def test_each_variant_trains_on_its_budget_of_labels(variant):
    options = {"avg_degree": 3, "num_classes": 3, "feature_noise": 0.5, "homophily": 0.95}
    data = LongTailGraph(600, **options, transform=ZeroShotSplit(1, 0.02))[0]
    budget = 600 / (sum(map(len, neighbor_sets(data))) / 600) ** 2
    model = ExtendRECT(-1, 64, variant=variant, num_clusters=3 if variant[-3:] == "SUL" else None)
    (batches,) = model.loader(data)
    assert model.fit_embed(data).size(1) == 64 * len(batches) == 64 * len(variant.split("-"))
    for name, batch in zip(variant.split("-"), batches, strict=True):
        assert budget - 3 <= len(batch.target) <= budget
        assert len(batch.target.unique(dim=0)) == (2 if name == "SL" else 3)


@pytest.mark.parametrize("options", [{"variant": "SUL"}, {"variant": "SL", "num_clusters": 3}])
def test_the_number_of_clusters_is_an_argument_of_two_variants(options):
    with pytest.raises(ValueError, match="num_clusters"):
        ExtendRECT(-1, **options)
