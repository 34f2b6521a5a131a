"""The models under other people's training loops."""

import copy

import pytest
import torch
from torch.testing import assert_close
from torch_geometric.loader import DataLoader

from tests.nn.models import MODELS, REFINERS
from tgx.loader import LinkLoader, LocalityTaskLoader, WalkLoader
from tgx.nn import DeepWalk, MetaTailRefiner


def test_your_own_loop_ends_where_fit_does(embedded):
    fitted, own = MetaTailRefiner(16, 32, epochs=2), MetaTailRefiner(16, 32)
    torch.manual_seed(0)
    fitted.fit(embedded)
    torch.manual_seed(0)
    own.reset_parameters()
    optimizer, loader = torch.optim.Adam(own.parameters(), lr=0.001), own.loader(embedded)
    for episode in (episode for _ in range(2) for episode in loader):
        optimizer.zero_grad()
        own.loss(episode).backward()
        optimizer.step()
    assert_close(own.embed(embedded), fitted.embed(embedded))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
def test_lightning_trains_and_predicts_under_inference_mode(embedded, precision):
    lightning = pytest.importorskip("lightning")

    class Module(lightning.LightningModule):
        def training_step(self, episode):
            return self.refiner.loss(episode)

        def predict_step(self, batch):
            assert torch.is_inference_mode_enabled()
            return self.refiner.embed(batch) if hasattr(batch, "z") else self.refiner(batch)

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), lr=0.01)

    module = Module()
    module.refiner = refiner = MetaTailRefiner(16, 32)
    loader = refiner.loader(embedded)
    (episode,) = refiner.loader(embedded, batch_size=600)
    before = refiner.loss(episode)
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    trainer = lightning.Trainer(max_epochs=5, accelerator="cpu", precision=precision, **quiet)
    trainer.fit(module, loader)
    assert refiner.loss(episode) < 0.98 * before
    (z,) = trainer.predict(module, DataLoader([embedded]))
    assert_close(z, refiner.embed(embedded))
    rows = trainer.predict(module, refiner.loader(embedded, input_nodes=embedded.tail_mask))
    assert torch.cat(rows).shape == (embedded.tail_mask.sum(), 16)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "build",
    [
        lambda data: LocalityTaskLoader(
            data, data.tail_mask, k=2, num_hops=1, support="random", batch_size=500
        ),
        lambda data: WalkLoader(
            data, walks_per_node=2, walk_length=3, p=9, q=2, starts=torch.arange(9), batch_size=500
        ),
        lambda data: LinkLoader(data, 30, batch_size=500),
    ],
)
def test_lightning_rebuilds_a_loader_with_its_settings(build, embedded):
    lightning = pytest.importorskip("lightning")
    loader = build(embedded)

    class Module(lightning.LightningModule):
        def predict_step(self, batch):
            return batch

    torch.manual_seed(0)
    batches = lightning.Trainer(accelerator="cpu", logger=False).predict(Module(), loader)
    torch.manual_seed(0)
    assert_close(batches, list(loader), rtol=0, atol=0)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["default", "paper"])
def test_the_refiners_forward_compiles_to_one_graph(name, embedded):
    model = REFINERS[name](inner_steps=2).fit(embedded)
    episode, results = next(iter(model.loader(embedded))), []
    for forward in (model, torch.compile(model, fullgraph=True, backend="aot_eager")):
        rows = forward(episode)
        results.append(
            [rows, torch.autograd.grad(rows.square().sum(), list(model.mlp.parameters()))]
        )
    assert_close(*results)


def test_a_deep_copy_trains_apart_from_its_original(embedded):
    model = REFINERS["default"]().fit(embedded)
    z, twin = model.embed(embedded), copy.deepcopy(model)
    assert not twin.fit_embed(embedded).equal(z) and model.embed(embedded).equal(z)


@pytest.mark.filterwarnings("ignore:This (process|DataLoader)")
@pytest.mark.parametrize("name", ["default", "Dropout", "DeepWalk", "LINE"])
def test_workers_draw_alike_however_they_start_after_deep_walk_has_run(name, embedded):
    DeepWalk(600, 16, epochs=1).fit(embedded)
    model, runs = MODELS[name](), []
    for context in ("fork", "forkserver", "spawn"):
        torch.manual_seed(0)
        options = {"num_workers": 1, "multiprocessing_context": context, "timeout": 120}
        runs.append(list(model.loader(embedded, **options)))
    assert_close(runs[1:], runs[:1] * 2, rtol=0, atol=0)
