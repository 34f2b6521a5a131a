"""Better graph embeddings for low-degree nodes, native to PyTorch Geometric."""

__version__ = "0.1.0"
