"""Every model, at a size that trains in a moment."""

from functools import partial

import tgx.nn
from tgx.nn import (
    DDGCN,
    LDE,
    LINE,
    LSHM,
    MMDW,
    RECT,
    RECTL,
    RECTN,
    RSDNE,
    SDNE,
    TADW,
    TEA,
    Additive,
    ALaCarte,
    APPNPEmbedder,
    ARGAEmbedder,
    BiasedWalk,
    DeepWalk,
    DGIEmbedder,
    DiffusionEmbedder,
    DropoutRefiner,
    Embedder,
    ExtendRECT,
    GCNEmbedder,
    MetaTailRefiner,
    Nonce2Vec,
    SAGEEmbedder,
)

EXPORTED = [
    cls
    for cls in map(vars(tgx.nn).get, tgx.nn.__all__)
    if issubclass(cls, Embedder) and not cls.__abstractmethods__
]
EMBEDDERS = {cls.__name__ for cls in EXPORTED if ".refiners." not in cls.__module__}
REFINERS = {
    "Additive": lambda **options: Additive(16, **options),
    "Additive-2": lambda **options: Additive(16, num_hops=2, **options),
    "default": lambda **options: MetaTailRefiner(16, 32, epochs=1, **options),
    "paper": lambda **options: MetaTailRefiner.paper(16, 32, epochs=1, **options),
    "ALaCarte": lambda **options: ALaCarte(16, 32, epochs=1, **options),
    "Dropout": lambda **options: DropoutRefiner(16, 32, epochs=1, **options),
}
_SMALL = {"svd_channels": 8, "epochs": 3}


def _extended(variant, **options):
    return lambda size=600: ExtendRECT(-1, 8, variant=variant, **_SMALL, **options)


def _sized(cls):
    return lambda size=600: cls(size, 8, epochs=3)


ZERO_SHOT = {
    "MFDW": lambda size=600: RSDNE(size, 8, alpha=0, epochs=8),
    "RSDNE": lambda size=600: RSDNE(size, 8, search="exact", epochs=8),
    "RSDNE*": lambda size=600: RSDNE(size, 8, search="sampled", k=1, epochs=8),
    "RECTN": lambda size=600: RECTN(-1, 8, epochs=3),
    "RECTL": lambda size=600: RECTL(-1, 8, **_SMALL),
    "RECT": lambda size=600: RECT(-1, 8, **_SMALL),
    **{variant: _extended(variant) for variant in ("SL", "SUL*", "SL-SUL*")},
    **{variant: _extended(variant, num_clusters=4) for variant in ("SUL", "SL-SUL")},
    "Diffusion": lambda size=600: DiffusionEmbedder(-1, 8),
    **{cls.__name__: _sized(cls) for cls in (LSHM, LDE, MMDW, TEA)},
    "TADW": lambda size=600: TADW(-1, 8, **_SMALL),
    "DGI": lambda size=600: DGIEmbedder(-1, 8, epochs=3),
    "GCN": lambda size=600: GCNEmbedder(-1, 32, epochs=3),
    "APPNP": lambda size=600: APPNPEmbedder(-1, 32, epochs=3),
}
SKIP_GRAM = {
    "DeepWalk": lambda: DeepWalk(600, 16, epochs=1),
    "LINE": lambda: LINE(600, 32, samples_per_node=50),
}
ENCODERS = {
    cls.__name__: partial(cls, 600, 16, hidden_channels=8, epochs=3)
    for cls in (SAGEEmbedder, SDNE, ARGAEmbedder, DDGCN)
}
RETRAINERS = {
    "BiasedWalk": lambda: BiasedWalk(SKIP_GRAM["DeepWalk"]()),
    "BiasedWalk-SAGE": lambda: BiasedWalk(ENCODERS["SAGEEmbedder"]()),
    "Nonce2Vec": lambda: Nonce2Vec(SKIP_GRAM["DeepWalk"]()),
    "Nonce2Vec-ARGA": lambda: Nonce2Vec(ENCODERS["ARGAEmbedder"]()),
}
MODELS = REFINERS | ZERO_SHOT | SKIP_GRAM | ENCODERS | RETRAINERS
