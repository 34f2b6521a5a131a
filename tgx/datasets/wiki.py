from pathlib import Path

import torch
from scipy.io import loadmat
from torch_geometric.data import Data

from tgx.datasets.base import PublishedGraph
from tgx.datasets.download import RemoteFile
from tgx.datasets.raw_files import read_classes, read_ids, reading


class Wiki(PublishedGraph):
    r"""2,405 Wikipedia pages in 17 classes, with 11,596 links and 4,973 TF-IDF features.

    From Yang et al., "Network Representation Learning with Rich Text Information", IJCAI 2015.
    The feature file is that of Zhang et al., IJCAI 2019.
    """

    name = "Wiki"
    files = (
        RemoteFile(
            "https://raw.githubusercontent.com/thunlp/OpenNE/7b86f4ca25fca3f441f593335fa57dc7dffb3b29/data/wiki/Wiki_edgelist.txt",
            "72fccd28e5a927a752b6fbf38c971884b0a783dd124c5e8e2c9e27ac7bdd84f5",
        ),
        RemoteFile(
            "https://raw.githubusercontent.com/thunlp/OpenNE/7b86f4ca25fca3f441f593335fa57dc7dffb3b29/data/wiki/Wiki_category.txt",
            "600541ba4563097b1e1796b6b0ffa110f17a0e71b1ac7e5c66dc11c512077774",
        ),
        RemoteFile(
            "https://raw.githubusercontent.com/karenlatong/AGC-master/7425be3b6b9cc2b0adaf65b184f3cbb9beb1af7b/wiki.mat",
            "1b59b0b19cbf398bbc5c1c940f3c262300bcd56dae04890094666f9d220533b3",
        ),
    )

    def read(self, folder: Path) -> Data:
        y = read_classes(folder / "Wiki_category.txt")
        edge_index = read_ids(folder / "Wiki_edgelist.txt", len(y), len(y))
        with reading(folder / "wiki.mat") as path:
            words = loadmat(path, spmatrix=False)["fea"]
            x = torch.from_numpy(words.astype("float32").toarray(order="C"))
            if len(x) != len(y):
                raise ValueError(f"it has {len(x)} nodes, but Wiki_category.txt has {len(y)}")
        return Data(x=x, edge_index=edge_index, y=y)
