import platform

import pytest
import torch
import torch.nn.functional as F
from scipy.stats import ttest_rel

from tests.graphs import neighbor_sets
from tgx.datasets import Email, LongTailGraph, Wiki
from tgx.evaluation import tail_classification
from tgx.nn import Additive, DeepWalk, MetaTailRefiner
from tgx.ops import _dense
from tgx.transforms import TailSplit

both_methods = pytest.mark.parametrize("build", [MetaTailRefiner, MetaTailRefiner.paper])


def maml_loop(model, episode):
    """Textbook MAML: each task gets its own weights, through autograd."""

    def network(weights, x):
        out = F.linear(F.linear(x, *weights[:2]).relu(), *weights[2:])
        return out if model.published else out + x[..., : model.in_channels]

    outputs = []
    for task, mask in enumerate(episode.support_mask):
        x, y = episode.support[task][mask], episode.support_target[task][mask]
        weights = list(model.parameters())
        for _ in range(model.mlp.num_steps if mask.any() else 0):
            loss = F.mse_loss(network(weights, x), y, reduction=model.inner_loss)
            grads = torch.autograd.grad(loss, weights, create_graph=True)
            weights = [w - model.inner_lr * g for w, g in zip(weights, grads, strict=True)]
        outputs.append(network(weights, episode.query[task]))
    return torch.stack(outputs)


def assert_equals_the_loop(model, episode, **tolerance):
    expected = maml_loop(model, episode)
    loss, weights = (expected - episode.query_target).square().sum(1).mean(), [*model.parameters()]
    torch.testing.assert_close(model(episode), expected, **tolerance)
    torch.testing.assert_close(
        torch.autograd.grad(model.loss(episode), weights),
        torch.autograd.grad(loss, weights),
        **tolerance,
    )


@both_methods
@pytest.mark.parametrize("inner_loss", ["sum", "mean"])
@pytest.mark.parametrize("inner_steps", [0, 1, 5])
def test_outputs_and_meta_gradients_equal_a_per_task_loop(embedded, build, inner_loss, inner_steps):
    model = build(16, 24, inner_steps=inner_steps, inner_loss=inner_loss).double()
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.2)
    (pool,) = model.loader(embedded, input_nodes=torch.arange(600).repeat(4), batch_size=2400)
    sizes = pool.support_mask.sum(dim=1).tolist()
    one_of_each_size = [sizes.index(size) for size in range(6)]
    episode = pool._make(part[one_of_each_size] for part in pool)
    assert_equals_the_loop(model, episode, rtol=1e-10, atol=1e-12)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="oneDNN is used on x86 only")
def test_the_float32_fast_path_equals_the_loop_too(embedded, monkeypatch):
    monkeypatch.setattr(_dense, "_MIN_ONEDNN_WORK", 0)
    monkeypatch.setattr(_dense, "_PREFERS_ONEDNN", True)
    model = MetaTailRefiner.paper(16, 40)
    episode = next(iter(model.loader(embedded, batch_size=9)))
    with torch.profiler.profile() as profile:
        assert_equals_the_loop(model, episode, rtol=1e-3, atol=1e-5)
    assert any(event.name.startswith("mkldnn") for event in profile.events())


def test_paper_holds_the_published_settings():
    model = MetaTailRefiner.paper(128)
    assert [tuple(w.shape) for w in model.parameters()] == [
        (1024, 128),
        (1024,),
        (128, 1024),
        (128,),
    ]
    assert (model.mlp.num_steps, model.inner_lr, model.inner_loss) == (5, 0.01, "sum")
    assert (model.lr, model.task_options.num_hops) == (0.001, 2)


@both_methods
def test_meta_training_lowers_the_loss_on_held_out_episodes(build, deterministic):
    data = LongTailGraph(3000, transform=TailSplit(5))[0]
    data.z = DeepWalk(3000, 16, epochs=1).fit_embed(data)
    held_out, model = data.head_mask & (torch.arange(3000) % 4 == 0), build(16, 64)
    (validation,) = model.loader(
        data, input_nodes=held_out.nonzero().flatten().repeat(10), batch_size=9999
    )
    loader = model.loader(data, input_nodes=data.head_mask & ~held_out)

    @torch.no_grad()
    def loss_by_node():
        return (model(validation) - validation.query_target).square().sum(1).view(10, -1).mean(0)

    before, optimizer = loss_by_node(), torch.optim.Adam(model.parameters(), lr=0.003)
    for _ in range(15):
        for episode in loader:
            optimizer.zero_grad()
            model.loss(episode).backward()
            optimizer.step()
    assert ttest_rel(loss_by_node(), before, alternative="less").pvalue < 1e-6


@both_methods
def test_fit_equals_an_own_loop(embedded, build):
    fitted, own = build(16, 32, epochs=2), build(16, 32)
    torch.manual_seed(1)
    with torch.no_grad():
        fitted.fit(embedded)
    torch.manual_seed(1)
    own.reset_parameters()
    loader, optimizer = own.loader(embedded), torch.optim.Adam(own.parameters(), lr=0.001)
    for _ in range(2):
        for episode in loader:
            optimizer.zero_grad()
            own.loss(episode).backward()
            optimizer.step()
    torch.testing.assert_close(own.embed(embedded), fitted.embed(embedded), atol=1e-4, rtol=0)


def test_only_the_default_reaches_tails_with_no_head_neighbor(embedded):
    heads = embedded.head_mask
    cut_off = torch.tensor([not heads[list(row)].any() for row in neighbor_sets(embedded)]) & ~heads
    assert cut_off.any()
    for build, mask in [(MetaTailRefiner, ~heads), (MetaTailRefiner.paper, ~heads & ~cut_off)]:
        z = build(16, 32, epochs=1).fit_embed(embedded)
        assert (z != embedded.z).any(dim=1).equal(mask)


@pytest.mark.parametrize(("scale", "offset"), [(1e-20, 0), (1e20, 0), (3, 50)])
def test_the_default_is_blind_to_scale_and_offset(embedded, scale, offset):
    def refine(z):
        torch.manual_seed(0)
        return MetaTailRefiner(16, epochs=2).fit_embed(embedded.clone().update({"z": z}))

    moved = refine(embedded.z * scale + offset)
    torch.testing.assert_close((moved - offset) / scale, refine(embedded.z), atol=0.01, rtol=0)


@pytest.mark.parametrize(("options", "share"), [({}, 0.85), ({"tail_length": 1}, 1)])
def test_refined_rows_have_a_share_of_the_heads_mean_length(embedded, options, share):
    model = MetaTailRefiner(16, epochs=1, use_features=False, **options)
    z, heads = model.fit_embed(embedded), embedded.head_mask
    length = (z - z[heads].mean(dim=0)).norm(dim=1)
    torch.testing.assert_close(
        length[~heads], share * length[heads].mean().expand_as(length[~heads])
    )


def test_embed_repeats_itself_and_leaves_the_generator_alone(embedded):
    model = MetaTailRefiner(16, epochs=1).fit(embedded)
    first = model.embed(embedded)
    state = torch.manual_seed(99).get_state()
    assert model.embed(embedded).equal(first)
    assert torch.get_rng_state().equal(state)


def test_it_repairs_noisy_tail_rows(embedded):
    embedded.z[embedded.tail_mask] += torch.randn_like(embedded.z[embedded.tail_mask])
    refiners = {"ours": MetaTailRefiner(16).fit_embed, "mean": Additive().fit_embed}
    result = tail_classification(embedded, lambda data: data.z, refiners, seeds=[0])
    assert result.gain("ours") > 15
    assert result.gain("ours", over="mean") > 0


# Email has few tail nodes, so one seed's gain is noisy.
@pytest.mark.parametrize(("dataset", "seeds"), [(Wiki, 4), (Email, 16)])
def test_the_default_does_not_lower_accuracy_on_real_graphs(real, dataset, seeds, deterministic):
    data = real(dataset, transform=TailSplit(5))
    refiners = {"ours": MetaTailRefiner(128).fit_embed}
    result = tail_classification(data, DeepWalk(data.num_nodes), refiners, seeds=seeds)
    assert result.gain("ours").mean() >= 0


@pytest.mark.parametrize("epochs", [0, 1])
@pytest.mark.parametrize("scale", [10, 1000])
def test_divergence_raises(embedded, scale, epochs):
    embedded.z *= scale
    with pytest.raises(FloatingPointError, match="Lower inner_lr"):
        MetaTailRefiner.paper(16, epochs=epochs).fit_embed(embedded)


def test_a_failed_fit_leaves_no_fitted_model(embedded):
    model = MetaTailRefiner(16, lr=1e30)
    with pytest.raises(FloatingPointError, match="diverged"):
        model.fit(embedded)
    with pytest.raises(RuntimeError, match="not fitted"):
        model.embed(embedded)


def test_a_finite_but_exploded_loss_raises_too(embedded):
    with pytest.raises(FloatingPointError, match="Lower inner_lr"):
        MetaTailRefiner(16, inner_lr=3.0, epochs=1).fit(embedded)


def test_gradients_left_by_an_own_loop_do_not_reach_fit(embedded):
    model = MetaTailRefiner(16, epochs=1)
    (model.loss(next(iter(model.loader(embedded)))) * torch.nan).backward()
    assert model.fit_embed(embedded).isfinite().all()


def test_units_follow_the_graph_that_is_embedded(embedded):
    model, moved = MetaTailRefiner(16, epochs=2).fit(embedded), embedded.clone()
    moved.z = embedded.z / 10 + 1
    torch.testing.assert_close(model.embed(moved), model.embed(embedded) / 10 + 1)


def test_other_bad_input(embedded):
    with pytest.raises(ValueError, match="same embedding"):
        MetaTailRefiner(16).fit(embedded.clone().update({"z": torch.ones(600, 16)}))
    with pytest.raises(ValueError, match="one device"):
        MetaTailRefiner(16).fit(embedded.clone().to("meta", "edge_index"))
    with pytest.raises(ValueError, match="when you build the model"):
        MetaTailRefiner(16).loader(embedded, k=3)
    with pytest.raises(RuntimeError, match="outside torch"), torch.inference_mode():
        MetaTailRefiner(16).fit(embedded)
    with pytest.raises(TypeError, match="hops"):
        MetaTailRefiner.paper(16, hops=1)
