"""Every model, at a size that trains in a moment."""

from tgx.nn import (
    RECT,
    RECTL,
    RECTN,
    RSDNE,
    Additive,
    DeepWalk,
    DiffusionEmbedder,
    ExtendRECT,
    MetaTailRefiner,
)

REFINERS = {
    "Additive": lambda **options: Additive(16, **options),
    "Additive-2": lambda **options: Additive(16, num_hops=2, **options),
    "default": lambda **options: MetaTailRefiner(16, 32, epochs=1, **options),
    "paper": lambda **options: MetaTailRefiner.paper(16, 32, epochs=1, **options),
}
_SMALL = {"svd_channels": 8, "epochs": 3}


def _extended(variant, **options):
    return lambda size=600: ExtendRECT(-1, 8, variant=variant, **_SMALL, **options)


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
}
MODELS = REFINERS | ZERO_SHOT | {"DeepWalk": lambda: DeepWalk(600, 16, epochs=1)}
