"""Better graph embeddings for low-degree nodes, native to PyTorch Geometric."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tgx.nn import Embedder

__version__ = "0.1.0"


# Unquoted, a name that only type checkers import would make inspect.signature raise.
def load(path: str | PathLike[str], *, cls: "type[Embedder] | None" = None) -> "Embedder":  # noqa: UP037
    r"""Returns the model that :meth:`~tgx.nn.Embedder.save` stored, on the CPU.

    Nothing in the file is run or unpickled.

    Args:
        path: The file.
        cls: The model's class, needed only if it is your own.

    Raises:
        ValueError: If the file is damaged, is no saved model, or comes from a newer tgx.
    """
    from tgx.nn.loading import load_model  # Here, so that importing tgx loads no torch.

    return load_model(Path(path), cls)
