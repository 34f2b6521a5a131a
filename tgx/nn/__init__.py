"""The models. Each has ``fit``, ``embed`` and ``fit_embed``, and is a ``torch.nn.Module``."""

from tgx.nn.base import Embedder, TrainedEmbedder
from tgx.nn.embedders.deep_walk import DeepWalk
from tgx.nn.refiners.additive import Additive
from tgx.nn.refiners.meta_tail_refiner import MetaTailRefiner
from tgx.nn.refiners.report import RefinementReport
from tgx.nn.zero_shot.diffusion import DiffusionEmbedder
from tgx.nn.zero_shot.extend_rect import ExtendRECT
from tgx.nn.zero_shot.rect import RECT
from tgx.nn.zero_shot.rect_l import RECTL
from tgx.nn.zero_shot.rect_n import RECTN
from tgx.nn.zero_shot.rsdne import RSDNE

__all__ = [
    "RECT",
    "RECTL",
    "RECTN",
    "RSDNE",
    "Additive",
    "DeepWalk",
    "DiffusionEmbedder",
    "Embedder",
    "ExtendRECT",
    "MetaTailRefiner",
    "RefinementReport",
    "TrainedEmbedder",
]
