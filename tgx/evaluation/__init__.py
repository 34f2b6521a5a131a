"""Protocols that score any function from a graph to an embedding."""

from tgx.evaluation.tail_classification import tail_classification
from tgx.evaluation.tail_result import TailResult

__all__ = ["TailResult", "tail_classification"]
