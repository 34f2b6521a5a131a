"""PyG transforms for graphs with a long tail of low-degree nodes."""

from tgx.transforms.link_dropout import LinkDropout
from tgx.transforms.tail_split import TailSplit

__all__ = ["LinkDropout", "TailSplit"]
