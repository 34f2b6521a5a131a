"""A training step must not read a value on the host, which would stall a GPU.

Tensors on torch's meta device hold no values, so any such read raises there.
"""

from dataclasses import fields, replace

import pytest
import torch

from tests.graphs import LargestTensor, needs_cuda
from tgx.loader.task_sampler import _MAX_SLOTS, TaskSampler
from tgx.nn import MetaTailRefiner
from tgx.ops._gather_mean import unchecked_gather_mean

variants = pytest.mark.parametrize(
    ("build", "options"),
    [
        (MetaTailRefiner, {}),
        (MetaTailRefiner, {"support": "two_hops", "num_hops": 2, "inner_loss": "mean"}),
        (MetaTailRefiner.paper, {}),
        (MetaTailRefiner.paper, {"support": "random"}),
    ],
)


def without_values(sampler: TaskSampler):
    for name, value in vars(sampler).items():
        if isinstance(value, torch.Tensor):
            setattr(sampler, name, value.to("meta"))
        elif name.endswith("adj") and value is not None:
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            moved = {key: part.to("meta") for key, part in parts.items() if part is not None}
            setattr(sampler, name, replace(value, **moved))
    sampler.max_slots = _MAX_SLOTS
    return sampler


@variants
@pytest.mark.parametrize("is_weighted", [False, True])
def test_sampling_adapting_and_descending_need_no_values(
    embedded, build, options, is_weighted, monkeypatch
):
    embedded.edge_weight = torch.rand(embedded.num_edges) if is_weighted else None
    model = build(16, 32, **options)
    sample = without_values(model.loader(embedded).task_sampler)
    model.to("meta")
    optimizer = torch.optim.Adam(model.parameters())  # Its fused form knows no meta device.
    monkeypatch.setattr(torch.optim, "Adam", lambda *_, **__: optimizer)
    episode = sample(torch.arange(9, device="meta"))
    model._make_step(1)(0, episode)
    assert episode.support.is_meta and episode.support.shape[:2] == (9, 5)
    assert len(optimizer.state) == 4


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_fused_means_gradient_needs_no_values(is_weighted):
    with torch.device("meta"):
        x, ptr, index = torch.empty(7, 3, requires_grad=True), torch.arange(5), torch.arange(20)
        weight = torch.ones(20) if is_weighted else None
    unchecked_gather_mean(x, ptr, index, weight).sum().backward()
    assert x.grad.shape == (7, 3)


@pytest.mark.parametrize("options", [{"k": 32, "num_hops": 3}, {"fan_out": None}])
def test_padding_that_would_be_huge_is_not_built(embedded, options):
    sample = MetaTailRefiner.paper(16, 32, **options).loader(embedded).task_sampler
    sample.max_slots = _MAX_SLOTS
    with LargestTensor() as largest:
        sample(torch.arange(64))
    assert largest.size < _MAX_SLOTS


@needs_cuda
@variants
def test_an_epoch_on_cuda_never_waits_for_the_device(embedded, build, options):
    model = build(16, 32, **options).cuda()
    loader, step = model.loader(embedded.cuda()), model._make_step(1)
    step(0, next(iter(loader)))  # Compiles the kernels.
    before = model.mlp.lin2.weight.detach().clone()
    torch.cuda.set_sync_debug_mode("error")
    try:
        for index, episode in enumerate(loader):
            step(index, episode)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert not model.mlp.lin2.weight.equal(before)
