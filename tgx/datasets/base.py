import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from torch_geometric.data import Data, InMemoryDataset
from torch_geometric.utils import to_undirected

from tgx.datasets.download import RemoteFile


class PublishedGraph(InMemoryDataset, ABC):
    r"""One published graph, kept under :obj:`root/<name>`.

    Each link is listed once in each direction, and self-loops are kept. Files that already lie
    in :obj:`root/<name>/raw` are used. The others are downloaded, from :obj:`TGX_DATA_MIRROR`
    if that variable is set.

    Args:
        root: The folder that holds all datasets.
        transform: Applied to the graph at each access.
        pre_transform: Applied once, before the processed graph is stored.
        force_reload: Whether to process the raw files again.
        progress: Whether to show a bar during long downloads.
    """

    name: ClassVar[str]
    files: ClassVar[tuple[RemoteFile, ...]]

    def __init__(
        self,
        root: str | os.PathLike[str],
        transform: Callable[[Data], Data] | None = None,
        pre_transform: Callable[[Data], Data] | None = None,
        *,
        force_reload: bool = False,
        progress: bool = True,
    ) -> None:
        self.progress = progress
        super().__init__(
            os.fspath(root), transform, pre_transform, log=False, force_reload=force_reload
        )
        self.load(self.processed_paths[0])

    @abstractmethod
    def read(self, folder: Path) -> Data:
        """Parses the raw files in :obj:`folder`."""

    @property
    def raw_dir(self) -> str:
        return str(Path(self.root, self.name, "raw"))

    @property
    def processed_dir(self) -> str:
        # Not "processed": PyG's datasets of the same name keep other graphs there.
        return str(Path(self.root, self.name, "processed_tgx_v1"))

    @property
    def raw_file_names(self) -> list[str]:
        return [file.name for file in self.files]

    @property
    def processed_file_names(self) -> str:
        return "data.pt"

    def download(self) -> None:
        folder = Path(self.raw_dir)
        for file in self.files:
            if not (folder / file.name).exists():
                file.download(self.name, folder, progress=self.progress)

    def process(self) -> None:
        folder = Path(self.raw_dir)
        for file in self.files:
            if not file.matches(folder / file.name):
                warnings.warn(
                    f"{folder / file.name} differs from the published file, and is read as it is. "
                    f"To get the published one, delete it and pass force_reload=True.",
                    stacklevel=2,
                )
        data = self.read(folder)
        data.edge_index = to_undirected(data.edge_index, num_nodes=data.num_nodes)
        if self.pre_transform is not None:
            data = self.pre_transform(data)
        self.save([data], self.processed_paths[0])
