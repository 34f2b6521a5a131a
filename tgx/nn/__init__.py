"""The models. Each has ``fit``, ``embed`` and ``fit_embed``, and is a ``torch.nn.Module``."""

from tgx.nn.base import Embedder, TrainedEmbedder
from tgx.nn.embedders.deep_walk import DeepWalk
from tgx.nn.refiners.additive import Additive
from tgx.nn.refiners.meta_tail_refiner import MetaTailRefiner

__all__ = ["Additive", "DeepWalk", "Embedder", "MetaTailRefiner", "TrainedEmbedder"]
