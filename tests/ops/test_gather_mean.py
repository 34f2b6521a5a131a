import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.graphs import needs_cuda
from tgx.ops import _gather_backends, gather_mean


@pytest.fixture(params=["torch", "triton", "torch_scatter", "torch_sparse"])
def backend(request):
    pytest.importorskip(request.param)
    return request.param


def device_of(backend):
    return "cuda" if backend == "triton" and torch.cuda.is_available() else "cpu"


def oracle(x, ptr, index, weight=None):
    weight = torch.ones_like(index).to(x.dtype) if weight is None else weight
    rows = []
    for start, end in pairwise(ptr.tolist()):
        total = weight[start:end].sum()
        rows.append(weight[start:end] @ x[index[start:end]] / (total if total > 0 else 1))
    return torch.stack(rows)


def problem(sizes, width, dtype=torch.float64, device="cpu"):
    ptr = torch.tensor([0, *sizes], device=device).cumsum(0)
    index = torch.randint(11, (sum(sizes),), device=device)
    x = torch.randn(11, width, dtype=dtype, device=device, requires_grad=True)
    return x, ptr, index, torch.rand(len(index), dtype=dtype, device=device).requires_grad_()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("sizes", "width"),
    [
        ([0, 3, 0, 1, 17, 0], 5),
        ([256, 0, 255, 1, 257, 511, 0], 1),  # Groups that end on, before and after a chunk's cut.
        ([2, 4500, 3], 7),  # A hub with more spills than one tile holds.
        ([4, 300], 131),
    ],
)
def test_values_and_gradients_equal_a_loop(backend, sizes, width, weighted):
    x, ptr, index, weight = problem(sizes, width, device=device_of(backend))
    inputs, weight = ((x, weight), weight) if weighted else ((x,), None)
    out = gather_mean(x, ptr, index, weight, backend=backend)
    expected, grad = oracle(x, ptr, index, weight), torch.randn_like(out)
    torch.testing.assert_close(out, expected)
    torch.testing.assert_close(
        torch.autograd.grad(out, inputs, grad), torch.autograd.grad(expected, inputs, grad)
    )


@given(st.lists(st.integers(0, 9), min_size=1, max_size=8), st.integers(1, 9))
def test_any_groups_with_int32_ids_and_strided_rows(sizes, width):
    x, ptr, index, weight = problem(sizes, 2 * width, torch.float32)
    out = gather_mean(x[:, ::2], ptr.int(), index.int(), weight)
    torch.testing.assert_close(out, oracle(x[:, ::2], ptr, index, weight))


def test_second_derivatives_in_x():
    x, ptr, index, weight = problem([2, 0, 3], 2)
    assert torch.autograd.gradgradcheck(
        lambda x: gather_mean(x, ptr, index, weight.detach()) ** 2, x
    )


def test_half_precision_accumulates_in_float32(backend):
    x = torch.full((1, 3), 1000.0, dtype=torch.float16, device=device_of(backend))
    index = torch.zeros(3000, dtype=torch.long, device=x.device)
    assert gather_mean(x, index.new_tensor([0, 3000]), index, backend=backend).equal(x)


def test_a_group_of_no_weight_gives_zeros():
    ptr, index = torch.tensor([0, 1, 2]), torch.tensor([0, 1])
    out = gather_mean(torch.ones(2, 1), ptr, index, torch.tensor([0.0, 2.0]))
    assert out.tolist() == [[0], [1]]


def test_no_tensor_has_a_row_for_each_entry():
    x, ptr, index, _ = problem([50_000, 50_000], 64, torch.float32)
    with torch.profiler.profile(profile_memory=True) as profile:
        gather_mean(x, ptr, index).sum().backward()
    assert 0 < max(event.cpu_memory_usage for event in profile.events()) < len(index) * 64


def test_the_named_backend_is_the_one_that_runs(backend, monkeypatch):
    calls, module = [], sys.modules[backend]
    owner, name = {
        "torch": (torch.nn.functional, "embedding_bag"),
        "triton": (module, "next_power_of_2"),
        "torch_scatter": (module, "segment_csr"),
        "torch_sparse": (getattr(module, "SparseTensor", None), "matmul"),
    }[backend]
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(name) or original(*a, **k))
    gather_mean(*problem([2], 3, device=device_of(backend)), backend=backend)
    assert calls


@pytest.mark.parametrize("name", ["triton", "torch_scatter", "torch_sparse"])
def test_a_missing_backend_never_falls_back(name, monkeypatch):
    _gather_backends.find_backend.cache_clear()
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ImportError, match=name):
        gather_mean(*problem([2], 3), backend=name)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": torch.ones(3)}, "'x' must be a floating-point matrix"),
        ({"ptr": torch.tensor([0, 1])}, "'ptr' must rise"),
        ({"ptr": torch.tensor([0, 3, 2])}, "'ptr' must rise"),
        ({"index": torch.tensor([0, 3])}, "has 3 rows"),
        ({"index": torch.tensor([-1, 0])}, "from -1"),
        ({"index": torch.ones(2)}, "int32 or int64"),
        ({"weight": torch.ones(3)}, r"shape \[2\]"),
        ({"weight": torch.tensor([1.0, -1.0])}, "non-negative"),
        ({"backend": "numpy"}, "Unknown backend"),
    ],
)
def test_bad_arguments(change, message):
    good = {"x": torch.ones(3, 2), "ptr": torch.tensor([0, 2]), "index": torch.tensor([0, 1])}
    with pytest.raises((ValueError, IndexError), match=message):
        gather_mean(**good | change)


def test_the_kernels_compile_for_sm_90_without_atomics(tmp_path):
    pytest.importorskip("triton")
    # A process of its own, since Triton settles on interpreting or compiling at import.
    env = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    script = Path(__file__).with_name("compile_triton.py")
    ptx = subprocess.check_output([sys.executable, script], env=env, text=True)
    assert ptx.count(".target sm_90") == 16
    assert "atom." not in ptx


@needs_cuda
def test_cuda_uses_triton_and_is_deterministic():
    arguments = problem([3, 200_000, 0, 70], 96, torch.float32, "cuda")
    assert gather_mean(*arguments).equal(gather_mean(*arguments, backend="triton"))
