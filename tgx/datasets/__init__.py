"""Real graphs, downloaded on first use, and a synthetic one of any size."""

from tgx.datasets.citation import Citeseer, Cora
from tgx.datasets.email import Email
from tgx.datasets.flickr import Flickr
from tgx.datasets.long_tail_graph import LongTailGraph
from tgx.datasets.multi_label import PPI, BlogCatalog
from tgx.datasets.wiki import Wiki

__all__ = ["PPI", "BlogCatalog", "Citeseer", "Cora", "Email", "Flickr", "LongTailGraph", "Wiki"]
