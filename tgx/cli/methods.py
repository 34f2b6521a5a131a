"""The embedders by name. This module imports no torch, so that ``--help`` can list them."""

from typing import NamedTuple


class Method(NamedTuple):
    """A class of :mod:`tgx.nn`, and whether it reads features and labels."""

    class_name: str
    takes_features: bool = False
    takes_labels: bool = False
    needs_labels: bool = False
    settings: tuple[tuple[str, float], ...] = ()


METHODS = {
    "appnp": Method("APPNPEmbedder", True, True, True),
    "arga": Method("ARGAEmbedder"),
    "ddgcn": Method("DDGCN"),
    "deepwalk": Method("DeepWalk"),
    "dgi": Method("DGIEmbedder", True),
    "diffusion": Method("DiffusionEmbedder", True, True),
    "extend-rect": Method("ExtendRECT", True, True, True),
    "gcn": Method("GCNEmbedder", True, True, True),
    "lde": Method("LDE", False, True, True),
    "line": Method("LINE"),
    "lshm": Method("LSHM", False, True, True),
    "mfdw": Method("RSDNE", settings=(("alpha", 0),)),
    "mmdw": Method("MMDW", False, True, True),
    "rect": Method("RECT", True, True, True),
    "rect-l": Method("RECTL", True, True, True),
    "rect-n": Method("RECTN", True),
    "rsdne": Method("RSDNE", False, True, True),
    "sage": Method("SAGEEmbedder"),
    "sdne": Method("SDNE"),
    "tadw": Method("TADW", True),
    "tea": Method("TEA", False, True, True),
}


def method_name(text: str) -> str:
    """Accepts a class's own name too, such as ``ExtendRECT``."""
    bare = text.lower().replace("-", "").replace("_", "").removesuffix("embedder")
    return next((name for name in METHODS if name.replace("-", "") == bare), text)
