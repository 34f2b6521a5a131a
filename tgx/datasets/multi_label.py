from pathlib import Path

import numpy as np
import torch
from scipy.io import loadmat
from torch_geometric.data import Data

from tgx.datasets.base import PublishedGraph
from tgx.datasets.download import RemoteFile
from tgx.datasets.raw_files import reading


class _MultiLabelGraph(PublishedGraph):
    """A graph in one ``.mat`` file, as the sparse matrices ``network`` and ``group``."""

    def read(self, folder: Path) -> Data:
        with reading(folder / self.files[0].name) as path:
            matrices = loadmat(path, spmatrix=False)
            adj, y = matrices["network"], matrices["group"].toarray(order="C")
            if adj.shape != (len(y), len(y)):
                raise ValueError(f"'network' has shape {adj.shape}, but 'group' has {len(y)} rows")
            edge_index = torch.from_numpy(np.stack(adj.nonzero())).long()
            return Data(edge_index=edge_index, y=torch.from_numpy(y).float(), num_nodes=len(y))


class PPI(_MultiLabelGraph):
    r"""3,890 human proteins with 37,845 interactions, each in some of 50 gene sets.

    From BioGRID, as prepared by Grover and Leskovec, "node2vec", KDD 2016. It is not PyG's
    :obj:`PPI`. It has no features, and :obj:`y` holds zeros and ones.
    """

    name = "PPI"
    files = (
        RemoteFile(
            "https://raw.githubusercontent.com/thunlp/OpenNE/8d1677706f3e6141de6bce41c6002c55c4304afa/data/PPI/Homo_sapiens.mat",
            "8a32b88b0576276f02d7aaa3fd282e8617a3e6db8d39abb6212a283363bf1183",
        ),
    )


class BlogCatalog(_MultiLabelGraph):
    r"""10,312 bloggers with 333,983 friendships, each in some of 39 interest groups.

    From Tang and Liu, "Relational Learning via Latent Social Dimensions", KDD 2009. It is not the
    BlogCatalog of PyG's :obj:`AttributedGraphDataset`. It has no features, and :obj:`y` holds
    zeros and ones.
    """

    name = "BlogCatalog"
    files = (
        RemoteFile(
            "https://raw.githubusercontent.com/phanein/deepwalk/6e6dff245e4692e9bea47e9017c1034e51afbf29/example_graphs/blogcatalog.mat",
            "d4f4fb89ce1ccd4b7e2a183386c000773cc9362cc61f1be5b246a6d9c259da8f",
        ),
    )
