"""PyG transforms for tail nodes and for unseen classes."""

from tgx.transforms.link_dropout import LinkDropout
from tgx.transforms.tail_split import TailSplit
from tgx.transforms.truncated_svd import TruncatedSVD
from tgx.transforms.zero_shot_split import ZeroShotSplit

__all__ = ["LinkDropout", "TailSplit", "TruncatedSVD", "ZeroShotSplit"]
