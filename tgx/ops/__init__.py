"""Tensors in, tensors out. Numba and Triton are imported on first use."""

from tgx.ops._gather_mean import gather_mean

__all__ = ["gather_mean"]
