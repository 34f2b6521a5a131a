"""Whole jobs, from a graph to rows and evidence. The ``tgx`` command is a layer over these."""

from tgx.workflow.graph_stats import GraphStats
from tgx.workflow.refinement import Refinement, check_on_links, known_part, refine_all

__all__ = ["GraphStats", "Refinement", "check_on_links", "known_part", "refine_all"]
