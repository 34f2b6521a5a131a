from functools import partial
from pathlib import Path

import torch
from torch_geometric.data import Data

from tgx.datasets.base import PublishedGraph
from tgx.datasets.download import RemoteFile
from tgx.datasets.raw_files import read_ids

_FOLDER = "https://raw.githubusercontent.com/smufang/meta-tail2vec/fe287e1cb340b2c6a04eccbe863680808f8d9f17/dataset/flickr"


class Flickr(PublishedGraph):
    r"""80,513 Flickr users with 5,899,882 friendships, each in some of 195 interest groups.

    From Tang and Liu, "Relational Learning via Latent Social Dimensions", KDD 2009. This is the
    graph of the meta-tail2vec paper, and not PyG's :obj:`Flickr`. It has no features, and
    :obj:`y` holds zeros and ones in the shape :obj:`[num_nodes, 195]`.
    """

    name = "Flickr"
    files = (
        RemoteFile(
            f"{_FOLDER}/nodes.csv",
            "26ce11a509635f88f772cd46a5f896dc27d574a6f00cb3cf7db22d160e970adc",
        ),
        RemoteFile(
            f"{_FOLDER}/groups.csv",
            "67253a5873fa2c93d91fdcb08ed47f686014421b55f65d95f3bc70d961363113",
        ),
        RemoteFile(
            f"{_FOLDER}/group-edges.csv",
            "f7cf93052bbbe765fa0f37654ec3a56683457dbcb9d0d1e195952399b546fd27",
        ),
        RemoteFile(
            f"{_FOLDER}/edges.csv", "5d88d897cd243f4835e22efa88b5ec72e75215cc", is_git_blob=True
        ),
    )

    def read(self, folder: Path) -> Data:
        read = partial(read_ids, delimiter=",", first_id=1)
        num_nodes = read(folder / "nodes.csv", None).numel()
        num_groups = read(folder / "groups.csv", None).numel()
        node, group = read(folder / "group-edges.csv", num_nodes, num_groups)
        y = torch.zeros(num_nodes, num_groups)
        y[node, group] = 1
        edge_index = read(folder / "edges.csv", num_nodes, num_nodes)
        return Data(edge_index=edge_index, y=y, num_nodes=num_nodes)
