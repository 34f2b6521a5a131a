"""Graph structure, sampling and input checks, shared by the rest of the package."""

from tgx.utils.adjacency import Adjacency

__all__ = ["Adjacency"]
