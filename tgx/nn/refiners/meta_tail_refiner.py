import copy
import math
from dataclasses import asdict
from itertools import islice
from typing import Any, Self

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from torch_geometric.data import Data

from tgx.loader import Episode, LocalityTaskLoader
from tgx.loader.task_sampler import TaskOptions, TaskSampler
from tgx.nn.base import TrainedEmbedder
from tgx.nn.refiners.adaptive_mlp import AdaptiveMLP
from tgx.nn.refiners.head_frame import HeadFrame, smooth_tails
from tgx.nn.refiners.rows import replace_rows
from tgx.utils import Adjacency
from tgx.utils.checks import check_choice, check_counts, check_positive, get_embedding, get_split
from tgx.utils.random import seeded

_DEFAULT_EPOCHS = 50
_DEFAULT_MAX_TASKS = 20_000
# A prediction this many times as long as the longest base row can only come from divergence.
_DIVERGED_LENGTH = 100
# So can a loss this many times that of predicting zeros, on the first few batches.
_DIVERGED_LOSS = 4
_CHECKED_BATCHES = 4

_PAPER_SETTINGS: dict[str, Any] = {
    "fan_out": 25,
    "inner_steps": 5,
    "inner_lr": 0.01,
    "published": True,
}


class MetaTailRefiner(TrainedEmbedder):
    r"""Predicts better rows for tail nodes, having learned on head nodes whose links it dropped.

    It builds on Liu et al., "Towards Locality-Aware Meta-Learning of Tail Node Embeddings on
    Networks" (CIKM 2020). A network :math:`F` maps a node's neighborhood to its embedding. For
    each query node :math:`v`, it first adapts to the head neighbors :math:`S_v`:

    .. math::
        \Theta_v = \Theta - \alpha \nabla_\Theta \sum_{i \in S_v} \|F(i; \Theta) - \mathbf{z}_i\|^2,
        \qquad \min_\Theta \sum_{v} \|F(v; \Theta_v) - \mathbf{z}_v\|^2

    :meth:`paper` gives that method as published. The default departs from it:

    - Hops are kept apart, and :math:`F` learns a correction to the mean of the first.
    - Head nodes drop links until they match the tail nodes' real degrees.
    - The scale and offset of the base embedding do not matter.
    - Tail rows are smoothed over their links before they serve as inputs. Every tail node with
      a neighbor is refined, and gets the heads' mean distance from their center.

    Head rows come back bit for bit, and so do the rows of isolated nodes.

    Args:
        in_channels: The width of the base embedding, and of the result.
        hidden_channels: The width of the hidden layer of :math:`F`.
        k: The most links that a node keeps. By default the largest tail degree, up to 32.
        num_hops: The radius of a neighborhood.
        fan_out: The most links followed from any node after the first hop.
        support: :obj:`"neighbors"`, or :obj:`"random"` for random head nodes.
        inner_steps: The number of adaptation steps. 0 gives one global model.
        inner_lr: The adaptation rate :math:`\alpha`.
        inner_loss: :obj:`"sum"` as above, or :obj:`"mean"` over support nodes and channels, as
            in the authors' code.
        lr: The learning rate of Adam.
        epochs: The number of passes over the head nodes. By default 50, or fewer once 20,000
            tasks have been seen.
        batch_size: The number of tasks in a step.
        published: Whether to leave out the four departures above. :meth:`paper` sets it.
        attr_name: The attribute that holds the base embedding.
        progress: Whether to show a bar during long work.
    """

    embed_seed: Tensor

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int = 256,
        *,
        k: int | None = None,
        num_hops: int = 2,
        fan_out: int | None = 10,
        support: str = "neighbors",
        inner_steps: int = 1,
        inner_lr: float = 0.02,
        inner_loss: str = "sum",
        lr: float = 0.001,
        epochs: int | None = None,
        batch_size: int = 64,
        published: bool = False,
        attr_name: str = "z",
        progress: bool = True,
    ) -> None:
        super().__init__(lr=lr, progress=progress)
        check_counts(1, in_channels=in_channels, hidden_channels=hidden_channels)
        check_counts(1, batch_size=batch_size)
        check_counts(0, inner_steps=inner_steps, epochs=0 if epochs is None else epochs)
        check_positive(inner_lr=inner_lr)
        check_choice("inner_loss", inner_loss, ("sum", "mean"))
        self.in_channels = self.out_channels = in_channels
        self.inner_lr, self.inner_loss = inner_lr, inner_loss
        self.epochs, self.batch_size = epochs, batch_size
        self.published, self.attr_name = published, attr_name
        self.task_options = TaskOptions(
            k,
            num_hops,
            fan_out,
            support,
            separate_hops=not published,
            match_tail_degrees=not published,
        )
        num_inputs = in_channels if published else num_hops * in_channels
        self.mlp = AdaptiveMLP(num_inputs, hidden_channels, in_channels, inner_steps)
        self.register_buffer("embed_seed", torch.tensor(0))
        self.reset_parameters()

    @classmethod
    def paper(cls, in_channels: int, hidden_channels: int = 1024, **options: Any) -> Self:
        r"""The published method: one mean over two hops, then five adaptation steps at 0.01.

        Tail nodes with no head neighbor keep their rows. :obj:`options` override the settings.
        """
        return cls(in_channels, hidden_channels, **(_PAPER_SETTINGS | options))

    def reset_parameters(self) -> None:
        super().reset_parameters()
        self.mlp.reset_parameters()
        if not self.published:  # Start from no correction at all.
            torch.nn.init.zeros_(self.mlp.lin2.weight)
        self.embed_seed.random_()

    def forward(self, episode: Episode) -> Tensor:
        """Adapts to each task and predicts its query, in the units of the episode's targets."""
        episode = episode.to(self.embed_seed.device)
        rate = self.inner_lr * episode.support_mask.to(episode.support.dtype)
        if self.inner_loss == "mean":
            num_rows = episode.support_mask.sum(dim=1, keepdim=True).clamp(min=1)
            rate = rate / (num_rows * self.out_channels)
        if self.published:
            return self.mlp(episode.query, episode.support, episode.support_target, rate)

        first_hop = slice(self.in_channels)
        residual = episode.support_target - episode.support[:, :, first_hop]
        return episode.query[:, first_hop] + self.mlp(
            episode.query, episode.support, residual, rate
        )

    def loss(self, batch: Episode) -> Tensor:
        """The squared distance from a query's prediction to its embedding, averaged over tasks."""
        rows = self(batch)
        return (rows - batch.query_target.to(rows.device)).square().sum(dim=1).mean()

    def loader(self, data: Data, **kwargs: Any) -> LocalityTaskLoader:
        """Returns a :class:`~tgx.loader.LocalityTaskLoader`, to which :obj:`kwargs` are passed."""
        options: dict[str, Any] = asdict(self.task_options) | {"attr_name": self.attr_name}
        if fixed := sorted(options.keys() & kwargs.keys()):
            raise ValueError(f"{fixed} must match the model. Set them when you build the model.")
        data = copy.copy(data)
        data[self.attr_name], _ = self._inputs(data)
        loader = LocalityTaskLoader(
            data, **options, **self._loader_options(kwargs, self.batch_size)
        )
        self.has_seen_graph.fill_(True)
        return loader

    @torch.no_grad()
    def embed(self, data: Data) -> Tensor:
        """Returns the base embedding with its tail rows replaced, the same at each call."""
        self._require_fitted()
        inputs, frame = self._inputs(data)
        adj, (tail_mask, head_mask) = Adjacency.from_data(data).require_links(), get_split(data)
        longest = _DIVERGED_LENGTH * inputs.norm(dim=1).max()
        if self.published:
            mask = tail_mask & (adj.among(head_mask).degree > 0)
        else:
            mask = tail_mask & (adj.degree > 0)
            inputs = smooth_tails(inputs, adj, mask)
        sample = TaskSampler(adj, inputs, tail_mask, head_mask, self.task_options)

        def predict(n_id: Tensor) -> Tensor:
            rows = self(sample(n_id)).to(inputs.device)
            self._require_stable(rows.norm(dim=1).max() <= longest)
            return rows if frame is None else frame.at_head_length(rows)

        with seeded(int(self.embed_seed), cuda=inputs.is_cuda):
            return replace_rows(data[self.attr_name].detach(), mask, predict, self.progress)

    def _inputs(self, data: Data) -> tuple[Tensor, HeadFrame | None]:
        """The base embedding in the model's units and dtype, and the way back."""
        z, dtype = get_embedding(data, self.attr_name, self.in_channels), self.mlp.lin1.weight.dtype
        if self.published:
            return z.to(dtype), None
        frame = HeadFrame(z[get_split(data)[1]])
        return frame.standardize(z).to(dtype), frame

    def _has_diverged(self, loader: DataLoader) -> bool:
        episodes = list(islice(loader, _CHECKED_BATCHES))
        loss = sum(float(self.loss(episode)) for episode in episodes)
        loss_of_zeros = sum(float(e.query_target.square().sum(dim=1).mean()) for e in episodes)
        return not loss <= _DIVERGED_LOSS * loss_of_zeros

    def _num_steps(self, loader: DataLoader) -> int:
        if self.epochs is not None:
            return self.epochs * len(loader)
        return min(_DEFAULT_EPOCHS * len(loader), math.ceil(_DEFAULT_MAX_TASKS / self.batch_size))

    def _remedy(self) -> str:
        remedy = f"Lower inner_lr (now {self.inner_lr}) or lr (now {self.lr})"
        return remedy + (", or scale the base rows to a length near 1." if self.published else ".")

    def extra_repr(self) -> str:
        return f"{self.in_channels}, published={self.published}"
