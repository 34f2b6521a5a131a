"""Embeddings for graphs whose labels cover only some of the classes."""
