import numpy as np
import pytest
import torch
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from tests.nn.zero_shot import dense
from tgx.datasets import Cora, LongTailGraph
from tgx.evaluation import zero_shot_classification
from tgx.nn import DiffusionEmbedder
from tgx.nn.zero_shot.leave_one_out import best_candidate, held_out_errors
from tgx.transforms import ZeroShotSplit


@pytest.mark.parametrize("density", [0.1, 0.6])
@pytest.mark.parametrize("given", [{}, {"teleport": 0.4, "power": 1.5}])
def test_it_equals_the_dense_recipe(density, given):
    data = LongTailGraph(60)[0]
    data.x = torch.randn(60, 20).double() * (torch.rand(60, 20) < density)
    data.x[3] = 0
    teleport, power = given.get("teleport", 0.15), given.get("power", 2)

    x = torch.from_numpy(TfidfTransformer().fit_transform(data.x.numpy()).toarray())
    z, is_known = x @ torch.linalg.svd(x).Vh[:6].T, data.x.bool().any(dim=1)
    z[is_known] = dense.scale_rows(z[is_known] - z[is_known].mean(dim=0), 2)
    smooth = z
    for _ in range(10):
        smooth = (1 - teleport) * dense.gcn(data) @ smooth + teleport * z
    smooth = dense.scale_rows(smooth, 2)
    u, s, _ = torch.linalg.svd(smooth - smooth.mean(dim=0), full_matrices=False)
    expected = dense.scale_rows(u * s**power, 2)

    found = DiffusionEmbedder(20, 6, **given).double().fit_embed(data)
    torch.testing.assert_close(found @ found.T, expected @ expected.T)


def test_held_out_errors_equal_refitting_without_each_row():
    z = torch.randn(30, 5).double()
    target = z[:, :2] + 0.5 * torch.randn(30, 2) > 0
    y = target.double().numpy()
    guess = cross_val_predict(Ridge(0.5), z.numpy(), y, cv=LeaveOneOut()) - y.mean(axis=0)
    y = y - y.mean(axis=0)
    scale = np.linalg.lstsq(guess.reshape(-1, 1), y.flatten())[0]
    np.testing.assert_allclose(held_out_errors(z, target), ((y - scale * guess) ** 2).sum(axis=1))


def test_the_default_yields_only_to_a_clear_lead():
    default, noise = torch.ones(100), torch.tensor([1.0, -1.0]).repeat(50)
    assert best_candidate([default, default - 0.05 + noise]) == 0
    assert best_candidate([default, default - 0.05 + noise, default - 0.02]) == 2


@pytest.mark.parametrize(("homophily", "noise", "low", "high"), [(0, 2, 0.7, 1), (1, 6, 0, 0.16)])
def test_the_labels_choose_how_much_to_smooth(homophily, noise, low, high):
    split = ZeroShotSplit(2, 0.3, seed=0)
    data = LongTailGraph(1000, homophily=homophily, feature_noise=noise, transform=split)[0]
    assert low - 1e-6 <= DiffusionEmbedder(-1).fit(data).settings[0] <= high


@pytest.mark.parametrize("width", [1, 2])
def test_classes_that_differ_only_in_the_size_of_a_few_features_separate(width):
    data = LongTailGraph(400, num_classes=3, homophily=0)[0]
    data.x = 1000 + data.y.unsqueeze(1) + 0.1 * torch.randn(400, width)
    model = DiffusionEmbedder(width)
    assert model.out_channels == width + 1 == model.fit_embed(data).size(1)
    result = zero_shot_classification(data, {"ours": model}, unseen=1, seeds=1, controls=False)
    assert result.scores["ours"]["micro_f1"] > 95


def test_it_beats_the_best_published_figure_on_cora(real):
    methods = {"ours": DiffusionEmbedder(-1)}
    result = zero_shot_classification(
        real(Cora), methods, train_ratio=0.03, seeds=2, controls=False
    )
    assert result.scores["ours"]["micro_f1"].mean() > 69.6 + 5
