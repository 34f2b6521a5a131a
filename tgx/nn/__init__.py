"""The models. Each has ``fit``, ``embed`` and ``fit_embed``, and is a ``torch.nn.Module``."""

from tgx.nn.base import Embedder, TrainedEmbedder
from tgx.nn.baselines.appnp import APPNPEmbedder
from tgx.nn.baselines.dgi import DGIEmbedder
from tgx.nn.baselines.gcn import GCNEmbedder
from tgx.nn.baselines.lde import LDE
from tgx.nn.baselines.line import LINE
from tgx.nn.baselines.lshm import LSHM
from tgx.nn.baselines.mmdw import MMDW
from tgx.nn.baselines.tadw import TADW
from tgx.nn.baselines.tea import TEA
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
    "LDE",
    "LINE",
    "LSHM",
    "MMDW",
    "RECT",
    "RECTL",
    "RECTN",
    "RSDNE",
    "TADW",
    "TEA",
    "APPNPEmbedder",
    "Additive",
    "DGIEmbedder",
    "DeepWalk",
    "DiffusionEmbedder",
    "Embedder",
    "ExtendRECT",
    "GCNEmbedder",
    "MetaTailRefiner",
    "RefinementReport",
    "TrainedEmbedder",
]
