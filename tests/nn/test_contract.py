"""What every model promises, and what every refiner adds."""

import copy

import pytest
import torch

from tests.graphs import assert_same_graph, needs_cuda
from tests.nn.models import MODELS, REFINERS
from tgx.transforms import TailSplit, ZeroShotSplit

every_model = pytest.mark.parametrize("build", MODELS.values(), ids=MODELS)
every_refiner = pytest.mark.parametrize("build", REFINERS.values(), ids=REFINERS)


@pytest.fixture
def embedded(embedded):
    return ZeroShotSplit(1, 0.3, seed=0)(embedded)


@every_model
def test_fit_starts_afresh_follows_the_seed_and_leaves_the_graph(build, embedded, deterministic):
    model, before, runs = build(), embedded.clone(), []
    for _ in range(2):
        torch.manual_seed(3)
        runs.append(model.fit_embed(embedded))
    assert runs[0].equal(runs[1])
    assert runs[0].shape == (600, model.out_channels)
    assert runs[0].isfinite().all() and not runs[0].requires_grad
    runs[0].zero_()
    assert_same_graph(embedded, before)


@every_model
def test_a_state_dict_or_a_copy_carries_the_fitted_model(build, embedded):
    model, other, outputs = build().fit(embedded), build(), []
    other.load_state_dict(model.state_dict())
    for twin in (model, other, copy.deepcopy(model)):
        torch.manual_seed(0)
        with torch.inference_mode():
            outputs.append(twin.embed(embedded))
    assert outputs[0].equal(outputs[1]) and outputs[0].equal(outputs[2])


@pytest.mark.parametrize("name", [name for name in MODELS if "Additive" not in name])
def test_embed_needs_a_fit(name, embedded):
    model = MODELS[name]().fit(embedded)
    model.reset_parameters()
    with pytest.raises(RuntimeError, match="not fitted"):
        model.embed(embedded)


@every_refiner
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_heads_and_isolated_nodes_come_back_bit_for_bit(build, embedded, dtype):
    del embedded.x, embedded.y
    embedded.num_nodes = 601
    data = TailSplit(5)(embedded)
    data.z = (torch.cat([data.z, data.z[:1]]).double() / 3).to(dtype).requires_grad_()
    z = build().fit_embed(data)
    changed = (z != data.z).any(dim=1)
    assert z.dtype == dtype
    assert not changed[data.head_mask].any() and not changed[600]
    assert changed[data.tail_mask].float().mean() > 0.8


@every_model
def test_direction_repeats_and_self_loops_do_not_matter(build, embedded, deterministic):
    source, target = embedded.edge_index
    one_way, loops = embedded.edge_index[:, source > target], torch.arange(600).expand(2, -1)
    messy = embedded.clone().update({"edge_index": torch.cat([one_way, loops, one_way], dim=1)})
    outputs = []
    for data in (embedded, messy):
        torch.manual_seed(0)
        outputs.append(build().fit_embed(data))
    assert outputs[0].equal(outputs[1])


@every_refiner
def test_another_attribute_can_hold_the_embedding(build, embedded):
    embedded.base, embedded.z = embedded.z, torch.ones(600, dtype=torch.long)
    z = build(attr_name="base").fit_embed(embedded)
    assert z[embedded.head_mask].equal(embedded.base[embedded.head_mask])


@every_refiner
def test_with_no_tail_nodes_nothing_changes(build, embedded):
    assert build().fit_embed(TailSplit(0)(embedded)).equal(embedded.z)


@every_refiner
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"z": None}, "no base embedding 'data.z'.*DeepWalk"),
        ({"z": torch.ones(599, 16)}, r"shape \[600, channels\], got \[599, 16\]"),
        ({"z": torch.ones(600, 8)}, "in_channels=8"),
        ({"z": torch.ones(600, 16).long()}, "floating-point"),
        ({"z": torch.ones(600, 16).numpy()}, "torch.as_tensor"),
        ({"z": torch.ones(600, 16).index_fill(0, torch.tensor(7), torch.nan)}, "NaN.*row 7"),
        ({"z": torch.full((600, 16), torch.inf)}, "infinite"),
        ({"tail_mask": None}, "TailSplit"),
        ({"tail_mask": torch.ones(600)}, "boolean"),
        ({"tail_mask": torch.ones(600).bool()}, "in both"),
        ({"tail_mask": torch.ones(600).bool(), "head_mask": None}, "no head nodes.*Lower k"),
        ({"edge_index": torch.tensor([[0], [600]])}, "out of range"),
        ({"edge_index": torch.empty(2, 0).long()}, "no edges"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(build, embedded, change, message):
    for key, value in change.items():
        embedded[key] = value
    with pytest.raises((ValueError, TypeError), match=message):
        build().fit_embed(embedded)


@needs_cuda
@every_refiner
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_refiners_run_on_cuda(build, embedded, device):
    data = embedded.to(device)
    z = build().to("cuda").fit_embed(data)
    assert z.device == data.z.device and z[data.head_mask].equal(data.z[data.head_mask])
