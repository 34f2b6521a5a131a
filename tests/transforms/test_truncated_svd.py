import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.transforms import SVDFeatureReduction

from tgx.transforms import TruncatedSVD

MATRICES = {
    "tall": lambda: torch.randn(500, 300),
    "wide": lambda: torch.randn(120, 400),
    "fewer rows than channels": lambda: torch.randn(3, 200),
    "sparse": lambda: (torch.rand(900, 800) < 0.01).float().to_sparse_csr(),
    "rank 3": lambda: torch.randn(400, 3) @ torch.randn(3, 300),
    "identity": lambda: torch.eye(500),
    "repeated values": lambda: torch.block_diag(*[torch.ones(3, 3)] * 30, torch.eye(300)),
    "far from the origin": lambda: torch.randn(400, 300) + 100,
    "fast decay": lambda: torch.randn(400, 300) * 0.9 ** torch.arange(300),
    "huge": lambda: torch.randn(300, 200) * 1e20,
    "tiny": lambda: torch.randn(300, 200) * 1e-20,
}


@pytest.mark.parametrize("make", MATRICES.values(), ids=MATRICES)
@pytest.mark.parametrize("width", [1, 7, 100])
def test_columns_are_orthogonal_and_as_long_as_the_singular_values(make, width):
    x = make()
    z, values = TruncatedSVD(width)(Data(x=x)).x.double(), torch.zeros(width).double()
    exact = torch.linalg.svdvals(x.to_dense().double())
    values[: len(exact)] = exact[:width]
    scale = values + 1e-4 * values[0]
    assert ((z.T @ z - values.square().diag()) / scale.outer(scale)).abs().max() < 5e-3


def test_it_equals_pygs_transform_up_to_signs():
    data = Data(x=torch.randn(200, 90).double() * 0.95 ** torch.arange(90))
    ours, theirs = TruncatedSVD(10)(data).x, SVDFeatureReduction(10)(data).x
    torch.testing.assert_close(ours, theirs * (ours * theirs).sum(dim=0).sign(), atol=1e-4, rtol=0)
    assert TruncatedSVD(90)(data).x.equal(data.x)


def test_features_too_large_to_be_dense_stay_sparse():
    size = 200_000
    values = 1 / torch.arange(1.0, size + 1).sqrt()
    x = torch.sparse_coo_tensor(torch.arange(size).expand(2, -1), values, check_invariants=True)
    z = TruncatedSVD(3)(Data(x=x)).x
    torch.testing.assert_close(z[:3], values[:3].diag(), atol=1e-3, rtol=0)
