"""Loaders of training batches: few-shot episodes, and random walks."""

from tgx.loader.episode import Episode
from tgx.loader.link_loader import LinkLoader
from tgx.loader.locality_task_loader import LocalityTaskLoader
from tgx.loader.walk_loader import WalkLoader

__all__ = ["Episode", "LinkLoader", "LocalityTaskLoader", "WalkLoader"]
