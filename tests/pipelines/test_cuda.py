"""Every public piece on CUDA, beside its result on the CPU."""

import pytest
import torch
from torch_geometric.nn import SAGEConv

import tgx
from tests.graphs import needs_cuda
from tests.nn.models import MODELS
from tgx.evaluation import tail_classification
from tgx.nn import FusedSAGEConv, MetaTailRefiner
from tgx.transforms import LinkDropout, TailSplit, TruncatedSVD, ZeroShotSplit

pytestmark = needs_cuda


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_model_fitted_on_cuda_opens_on_the_cpu(name, is_weighted, embedded, tmp_path):
    embedded.edge_weight = torch.rand(embedded.num_edges) + 0.5 if is_weighted else None
    data = ZeroShotSplit(1, 0.3, seed=0)(embedded).cuda()
    model = MODELS[name]().cuda()
    z = model.fit_embed(data)
    assert z.is_cuda and z.isfinite().all() and z.std(dim=0).max() > 0
    model.save(tmp_path / "model.tgx")
    opened = tgx.load(tmp_path / "model.tgx")
    torch.testing.assert_close(opened.state_dict(), model.cpu().state_dict(), rtol=0, atol=0)
    assert opened.embed(data.cpu()).shape == z.shape


@pytest.mark.parametrize("transform", [TailSplit(3), ZeroShotSplit(1, 0.3, seed=0)])
def test_a_split_is_the_same_on_cuda(transform, embedded):
    split = transform(embedded.clone().cuda())
    assert all(value.is_cuda for _, value in split if isinstance(value, torch.Tensor))
    torch.testing.assert_close(split.cpu().to_dict(), transform(embedded).to_dict())


def test_link_dropout_and_the_svd_stay_on_cuda(embedded):
    data = TruncatedSVD(4)(LinkDropout(3)(embedded.clone().cuda()))
    assert data.x.is_cuda and data.edge_index.is_cuda and data.num_edges < embedded.num_edges
    expected = torch.linalg.svdvals(embedded.x)[:4]
    torch.testing.assert_close(data.x.norm(dim=0).cpu(), expected, rtol=1e-3, atol=0)


def test_the_fused_layer_equals_pygs_on_cuda(embedded):
    data, fused, plain = embedded.cuda(), FusedSAGEConv(16, 8).cuda(), SAGEConv(16, 8).cuda()
    plain.load_state_dict(fused.state_dict())
    z, results = data.z.requires_grad_(), []
    for conv in (fused, plain):
        out = conv(z, data.edge_index)
        results.append((out, *torch.autograd.grad(out.square().sum(), z)))
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("build", [MetaTailRefiner, MetaTailRefiner.paper])
def test_refining_on_cuda_is_as_accurate_as_on_the_cpu(build, embedded):
    refiners = {"cpu": build(16, 32), "cuda": build(16, 32).cuda()}

    def on_cuda(data):
        return refiners["cuda"].fit_embed(data.cuda()).cpu()

    result = tail_classification(embedded, lambda data: data.z, refiners | {"cuda": on_cuda})
    assert abs(result.gain("cuda", over="cpu").mean()) < 1.5
