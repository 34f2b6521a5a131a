from pathlib import Path

from torch_geometric.data import Data

from tgx.datasets.base import PublishedGraph
from tgx.datasets.download import RemoteFile
from tgx.datasets.raw_files import read_classes, read_ids


class Email(PublishedGraph):
    r"""1,005 members of a research institution in 42 departments, with 16,064 e-mail links.

    SNAP's email-Eu-core, from Leskovec et al. 2007 and Yin et al. 2017. It has no features.
    """

    name = "Email"
    files = (
        RemoteFile(
            "https://raw.githubusercontent.com/smufang/meta-tail2vec/fe287e1cb340b2c6a04eccbe863680808f8d9f17/dataset/email/edges.txt",
            "23e0ca0bce21a053025e78f7e9691ac9210ae806a0689bd5edff3c3bac572d4c",
        ),
        RemoteFile(
            "https://raw.githubusercontent.com/smufang/meta-tail2vec/fe287e1cb340b2c6a04eccbe863680808f8d9f17/dataset/email/labels.txt",
            "91a089f21ee35eb224066456fa5322c8ad57c0f07b2da7a58a3220c72b5d54b5",
        ),
    )

    def read(self, folder: Path) -> Data:
        y = read_classes(folder / "labels.txt")
        edge_index = read_ids(folder / "edges.txt", len(y), len(y))
        return Data(edge_index=edge_index, y=y, num_nodes=len(y))
