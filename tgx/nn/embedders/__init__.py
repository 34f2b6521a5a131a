"""Base models, which embed a graph from scratch."""
