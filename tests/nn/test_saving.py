import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch

import tgx
from tests.graphs import graph
from tests.nn.models import EXPORTED, MODELS
from tgx.nn import Additive, DeepWalk, MetaTailRefiner
from tgx.transforms import TailSplit, ZeroShotSplit

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.tgx"


def rewrite(path, change):
    arrays = dict(np.load(path))
    header = json.loads(arrays["tgx_model"].tobytes())
    change(header, arrays)
    with path.open("wb") as file:
        np.savez(file, **arrays | {"tgx_model": np.frombuffer(json.dumps(header).encode(), "u1")})


def test_the_tested_models_are_all_that_are_exported():
    assert {type(build()) for build in MODELS.values()} == set(EXPORTED)


@pytest.mark.parametrize("build", MODELS.values(), ids=MODELS)
def test_a_loaded_model_embeds_and_trains_as_the_saved_one(build, embedded, path, deterministic):
    data = ZeroShotSplit(1, 0.3, seed=0)(embedded)
    model = build().fit(data)
    model.save(path)
    state = torch.get_rng_state()
    loaded = tgx.load(path)
    assert torch.get_rng_state().equal(state)
    assert type(loaded) is type(model) and loaded.out_channels == model.out_channels
    for verb in ("embed", "fit_embed"):
        outputs = []
        for twin in (model, loaded):
            torch.manual_seed(0)
            outputs.append(getattr(twin, verb)(data))
        assert outputs[0].equal(outputs[1])


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_the_dtype_is_kept(embedded, path, dtype):
    model = DeepWalk(np.int64(600), 4, epochs=1).to(dtype).fit(embedded)
    model.save(path)
    z = tgx.load(path).embed(embedded)
    assert z.dtype == dtype and z.equal(model.embed(embedded))


def test_settings_that_changed_later_are_kept(embedded, path):
    model = Additive().fit(embedded)
    model.num_hops = 2
    model.save(path)
    assert (tgx.load(path).num_hops, tgx.load(path).out_channels) == (2, 16)


def test_an_unfitted_model_stays_unfitted(embedded, path):
    MetaTailRefiner(16).save(path)
    with pytest.raises(RuntimeError, match="not fitted"):
        tgx.load(path).embed(embedded)


def test_a_users_own_class_loads_once_it_is_named(path):
    class Wide(DeepWalk):
        def __init__(self, size, **options):
            super().__init__(size, 32, **options)

    Wide(5, q=0.5).save(path)
    with pytest.raises(ValueError, match=r"Wide.*cls="):
        tgx.load(path)
    model = tgx.load(path, cls=Wide)
    assert (type(model), model.q, model.embedding.shape) == (Wide, 0.5, (5, 32))


def test_every_cut_and_a_flipped_bit_are_refused(path):
    (model := DeepWalk(50, 8)).save(path)
    whole = path.read_bytes()
    at = whole.index(model.embedding.detach().numpy().tobytes())
    flipped = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
    for content in [flipped, *(whole[:end] for end in range(0, len(whole), 97))]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged or cut short"):
            tgx.load(path)


def test_foreign_files_are_refused_and_never_unpickled(path, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    def smuggle():
        Additive().save(path)
        rewrite(path, lambda _, arrays: arrays.update({"state.x": np.array([Trap()], object)}))

    for write in (
        lambda: path.write_bytes(pickle.dumps(Trap())),
        lambda: torch.save(Trap(), path),
        smuggle,
    ):
        write()
        with pytest.raises(ValueError, match="not a model that tgx saved"):
            tgx.load(path)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, _: header.update(format=2), "format 2, from a newer tgx"),
        (lambda header, _: header.update(name="Future"), "holds a Future"),
        (lambda header, _: header["settings"].update(num_nodes=10**12), "size mismatch"),
        (lambda header, _: header["settings"].update(novel=1), "novel"),
        (lambda _, arrays: arrays.pop("state.context"), "context"),
    ],
)
def test_a_newer_or_altered_file_is_refused(path, change, message):
    DeepWalk(5, 2).save(path)
    rewrite(path, change)
    with pytest.raises(ValueError, match=message):
        tgx.load(path)


def test_a_file_of_format_1_still_gives_its_rows():
    # The file holds the graph that it was fitted on, and the rows that it gave then.
    stored = {k: torch.from_numpy(v) for k, v in np.load(FIXTURES / "refiner_format_1.tgx").items()}
    data = TailSplit(5)(graph(stored["pairs"].tolist(), x=stored["x"], z=stored["base"]))
    model = tgx.load(FIXTURES / "refiner_format_1.tgx")
    torch.testing.assert_close(model.embed(data), stored["refined"], rtol=1e-3, atol=1e-4)
    assert model.report.weights["features"] > 0
