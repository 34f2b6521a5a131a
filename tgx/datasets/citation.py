from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_array
from torch_geometric.data import Data

from tgx.datasets.base import PublishedGraph
from tgx.datasets.download import RemoteFile
from tgx.datasets.raw_files import reading

_FOLDER = "https://raw.githubusercontent.com/shchur/gnn-benchmark/1e72912a0810cdf27ae54fd589a3b43358a2b161/data/npz"


class _CitationGraph(PublishedGraph):
    """A graph in one ``.npz`` file, with its links and its features as CSR arrays."""

    def read(self, folder: Path) -> Data:
        with reading(folder / self.files[0].name) as path, np.load(path) as arrays:
            adj, features = (
                csr_array(
                    (arrays[f"{key}_data"], arrays[f"{key}_indices"], arrays[f"{key}_indptr"]),
                    shape=arrays[f"{key}_shape"],
                )
                for key in ("adj", "attr")
            )
            return Data(
                x=torch.from_numpy(features.toarray()).float(),
                edge_index=torch.from_numpy(np.stack(adj.nonzero())).long(),
                y=torch.from_numpy(arrays["labels"]).long(),
            )


class Citeseer(_CitationGraph):
    r"""3,312 papers in 6 classes, linked by citation, with 3,703 word features.

    From Sen et al., "Collective Classification in Network Data", 2008, as packaged by
    Shchur et al. 2018.
    """

    name = "Citeseer"
    files = (
        RemoteFile(
            f"{_FOLDER}/citeseer.npz",
            "280278b21b434c047922e8389518861416fb3ad39389c27865ff0e6bbb0aaab7",
        ),
    )


class Cora(_CitationGraph):
    r"""2,708 papers in 7 classes, linked by citation, with 1,433 word features.

    From Sen et al., "Collective Classification in Network Data", 2008, as packaged by
    Shchur et al. 2018.
    """

    name = "Cora"
    files = (
        RemoteFile(
            f"{_FOLDER}/cora.npz",
            "068e22d90c3849b4057dfb05851741428992af058efcd4e7ebb4186f3d581de2",
        ),
    )
