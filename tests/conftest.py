import os

import matplotlib
import pytest
import torch
from hypothesis import settings

from tgx.datasets import LongTailGraph
from tgx.datasets.download import MIRROR_VARIABLE
from tgx.nn import DeepWalk
from tgx.transforms import TailSplit

matplotlib.use("Agg")
settings.register_profile("tgx", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("tgx")


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture
def deterministic():
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.fixture(scope="session")
def _embedded():
    data = LongTailGraph(600, num_classes=4, homophily=0.85, transform=TailSplit(5))[0]
    torch.manual_seed(0)
    torch.use_deterministic_algorithms(True)
    data.z = DeepWalk(data.num_nodes, 16).fit_embed(data)
    torch.use_deterministic_algorithms(False)
    return data


@pytest.fixture
def embedded(_embedded):
    """A planted graph of 600 nodes, with its split and a 16-wide DeepWalk embedding."""
    return _embedded.clone()


@pytest.fixture(scope="session")
def real(tmp_path_factory):
    """Loads a real dataset from the mirror. Tests never download from the internet unasked."""
    root = tmp_path_factory.mktemp("real")
    if not os.environ.get(MIRROR_VARIABLE):
        pytest.skip(f"no real data: set {MIRROR_VARIABLE} to a folder of <Name>/raw/<file>")
    return lambda dataset, **options: dataset(root, **options)[0]
