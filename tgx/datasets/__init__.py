"""Real graphs, downloaded on first use, and a synthetic one of any size."""

from tgx.datasets.citeseer import Citeseer
from tgx.datasets.email import Email
from tgx.datasets.flickr import Flickr
from tgx.datasets.long_tail_graph import LongTailGraph
from tgx.datasets.wiki import Wiki

__all__ = ["Citeseer", "Email", "Flickr", "LongTailGraph", "Wiki"]
