import copy
import math
from dataclasses import asdict, replace
from itertools import islice
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.data import DataLoader
from torch_geometric.data import Data, HeteroData

from tgx.loader import Episode, LocalityTaskLoader
from tgx.loader.task_sampler import TaskOptions, TaskSampler, default_support
from tgx.nn.base import TrainedEmbedder
from tgx.nn.refiners.adaptive_mlp import AdaptiveMLP
from tgx.nn.refiners.blend import Plan, Predict, SourceBlend
from tgx.nn.refiners.head_frame import HeadFrame
from tgx.nn.refiners.report import RefinementReport
from tgx.nn.refiners.rows import ReplaceRows, replace_rows, with_new_rows
from tgx.nn.refiners.type_alignment import TypeAlignment
from tgx.utils import Adjacency
from tgx.utils.adjacency import reusing_adjacency
from tgx.utils.checks import (
    check_choice,
    check_counts,
    check_positive,
    check_shares,
    get_embedding,
    get_split,
)
from tgx.utils.precision import full_precision
from tgx.utils.random import seeded

_DEFAULT_EPOCHS = 50
_DEFAULT_MAX_TASKS = 20_000
# A prediction this many times as long as the longest base row can only come from divergence.
_DIVERGED_LENGTH = 100
# So can a loss this many times that of predicting zeros, on the first few batches.
_DIVERGED_LOSS = 4
_CHECKED_BATCHES = 4

_PAPER_SETTINGS: dict[str, Any] = {
    "num_hops": 2,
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

    - :math:`F` learns a correction to the neighbors' mean. Any further hops are kept apart.
    - Head nodes drop links until they match the tail nodes' real degrees.
    - The scale and offset of the base embedding do not matter.
    - Tail rows are smoothed over their links. They serve as inputs, and as half of the estimate.
      For a node with over :obj:`k` links, a kernel regression takes the place of :math:`F`.
    - That estimate is mixed with the node's own row and with one from :obj:`data.x`, by weights
      that are judged without labels.

    Head rows come back bit for bit, and so do those of nodes that have neither usable features
    nor a path to a head. :attr:`report` lists them.

    Args:
        in_channels: The width of the base embedding, and of the result.
        hidden_channels: The width of the hidden layer of :math:`F`.
        node_type: The type to refine in :class:`~torch_geometric.data.HeteroData`. Results, masks
            and ids are then of that type. Each type that links to it needs a base embedding of the
            same width, in any space, and is read through a linear map of its own.
        use_features: Whether to use :obj:`data.x`, if the graph has it. :meth:`paper` never does.
        feature_weight: Fixes the features' share of a row, between 0 and 1.
        own_weight: Fixes the own row's share of the rest, between 0 and 1.
        tail_length: The length of a row that comes from up to :obj:`k` links, as a share of the
            heads' mean length. At 1, so uncertain a row would outvote a classifier's prior.
        k: The most links that a node keeps. By default the largest tail degree, up to 32.
        num_hops: The radius of a neighborhood.
        fan_out: The most links followed from any node after the first hop.
        support: Which heads a node adapts to, as in :class:`~tgx.loader.LocalityTaskLoader`.
        inner_steps: The number of adaptation steps. 0 gives one global model.
        inner_lr: The adaptation rate :math:`\alpha`.
        inner_loss: :obj:`"sum"` as above, or :obj:`"mean"` over support nodes and channels, as
            in the authors' code.
        lr: The learning rate of Adam.
        epochs: The number of passes over the head nodes. By default 50, or fewer once 20,000
            tasks have been seen.
        batch_size: The number of tasks in a step.
        published: Whether to leave out the departures above. :meth:`paper` sets it.
        attr_name: The attribute that holds the base embedding.
        progress: Whether to show a bar during long work.

    Attributes:
        report: What the last :meth:`embed` or :meth:`embed_new` did, or :obj:`None`.
    """

    report: RefinementReport | None
    embed_seed: Tensor
    head_center: Tensor
    head_radius: Tensor
    min_head_degree: Tensor
    max_links: Tensor

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int = 256,
        *,
        node_type: str | None = None,
        use_features: bool = True,
        feature_weight: float | None = None,
        own_weight: float | None = None,
        tail_length: float = 0.85,
        k: int | None = None,
        num_hops: int = 1,
        fan_out: int | None = 10,
        support: str | None = None,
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
        check_positive(inner_lr=inner_lr, tail_length=tail_length)
        check_choice("inner_loss", inner_loss, ("sum", "mean"))
        check_shares(feature_weight=feature_weight, own_weight=own_weight)
        if published and (feature_weight, own_weight) != (None, None):
            raise ValueError("The published method uses links alone, and so takes no weights.")
        if feature_weight and not use_features:
            raise ValueError("'feature_weight' contradicts use_features=False. Pass only one.")
        self.in_channels = self.out_channels = in_channels
        self.inner_lr, self.inner_loss = inner_lr, inner_loss
        self.epochs, self.batch_size = epochs, batch_size
        self.published, self.attr_name = published, attr_name
        self.task_options = TaskOptions(
            k,
            num_hops,
            fan_out,
            default_support(support, is_typed=node_type is not None),
            separate_hops=not published,
            match_tail_degrees=not published,
        )
        self.alignment = None if node_type is None else TypeAlignment(node_type, attr_name)
        num_inputs = in_channels if published else num_hops * in_channels
        self.mlp = AdaptiveMLP(num_inputs, hidden_channels, in_channels, inner_steps)
        feature_weight = feature_weight if use_features else 0
        self.blend = (
            None if published else SourceBlend(in_channels, own_weight, feature_weight, tail_length)
        )
        self.register_buffer("head_center", torch.zeros(in_channels))
        self.register_buffer("head_radius", torch.tensor(1.0))
        for name in ("embed_seed", "min_head_degree", "max_links"):
            self.register_buffer(name, torch.tensor(0))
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
        if self.alignment is not None:
            self.alignment.reset_parameters()
        if self.blend is not None:
            self.blend.reset_parameters()
            torch.nn.init.zeros_(self.mlp.lin2.weight)  # Start from no correction at all.
        self.embed_seed.random_()
        self.report = None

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

    @full_precision()
    @reusing_adjacency()
    def loader(self, data: Data | HeteroData, **kwargs: Any) -> LocalityTaskLoader:
        """Returns a :class:`~tgx.loader.LocalityTaskLoader`, to which :obj:`kwargs` are passed.

        Each call also fits to :obj:`data` all that is not trained, such as the sources' weights.
        """
        options: dict[str, Any] = asdict(self.task_options) | {"attr_name": self.attr_name}
        if fixed := sorted(options.keys() & kwargs.keys()):
            raise ValueError(f"{fixed} must match the model. Set them when you build the model.")
        if self.alignment is not None:
            self.alignment.fit(data)
            data, size = self.alignment(data)
            kwargs["input_nodes"] = self.alignment.query_ids(kwargs.get("input_nodes"), size)
        z, head_mask = self._base(data), get_split(data)[1]
        frame, data = HeadFrame.of(z[head_mask]), copy.copy(data)
        data[self.attr_name] = inputs = self._inputs(z, frame)
        loader = LocalityTaskLoader(
            data, **options, **self._loader_options(kwargs, self.batch_size)
        )
        adj = loader.task_sampler.adj
        if self.blend is not None:
            # Under its own seed, so that features which it rejects change nothing at all.
            with torch.no_grad(), seeded(int(self.embed_seed), cuda=False):
                self.blend.fit(data, inputs, adj, head_mask)
        self.head_center.copy_(frame.center)
        self.head_radius.copy_(frame.radius)
        self.min_head_degree.copy_(adj.degree[head_mask].min())
        self.max_links.fill_(loader.task_sampler.k)
        self.has_seen_graph.fill_(True)
        return loader

    def embed(self, data: Data | HeteroData) -> Tensor:
        """Returns the base embedding with its tail rows replaced, the same at each call."""
        return self._embed(data, replace_rows)

    @reusing_adjacency()
    def fit_embed(self, data: Data | HeteroData) -> Tensor:
        return super().fit_embed(data)

    @torch.no_grad()
    @full_precision()
    @reusing_adjacency()
    def _embed(self, data: Data | HeteroData, replace_rows: ReplaceRows) -> Tensor:
        self._require_fitted()
        data, size = (data, None) if self.alignment is None else self.alignment(data)
        z, (tail_mask, head_mask) = self._base(data), get_split(data)
        adj = Adjacency.from_data(data).require_links()
        frame = HeadFrame.of(z[head_mask])
        plan = self._plan(data, z, frame, adj, head_mask, tail_mask, size, is_new=False)
        return self._carry_out(plan, z[:size], replace_rows)

    @torch.no_grad()
    @full_precision()
    @reusing_adjacency()
    def embed_new(self, data: Data | HeteroData, new_mask: Tensor) -> Tensor:
        """Returns rows for nodes that arrived after :meth:`fit`, whatever their degree.

        They are predicted from their links, their features or both. A node with neither gets the
        heads' centroid, and is listed in :attr:`report`. No weight is changed.

        Args:
            data: The grown graph, which needs no masks. Its base embedding is the fitted one,
                refined or not, with no rows for the new nodes or with rows that are ignored.
            new_mask: Marks the new nodes. The result has one row for each, in order.
        """
        self._require_fitted()
        if self.alignment is None:
            data, size = with_new_rows(data, self.attr_name, new_mask, self.head_center), None
        else:
            data, size = self.alignment.with_new_rows(data, new_mask, self.head_center)
        z, adj = self._base(data), Adjacency.from_data(data)
        frame = HeadFrame(self.head_center.to(z.device), self.head_radius.to(z.device))
        wanted = F.pad(new_mask.to(z.device), (0, len(z) - len(new_mask)))
        head_mask = ~wanted & (adj.degree >= int(self.min_head_degree))
        head_mask[len(new_mask) :] = False
        frame.check(z[head_mask])
        plan = self._plan(data, z, frame, adj, head_mask, wanted, size, is_new=True)
        return self._carry_out(plan, z[:size], replace_rows)[wanted[:size]]

    def _carry_out(self, plan: Plan, z: Tensor, replace_rows: ReplaceRows) -> Tensor:
        with seeded(int(self.embed_seed), cuda=z.is_cuda):
            z = replace_rows(z, plan.mask[: len(z)], plan.predict, self.progress)
        self.report = plan.report
        return z

    def _plan(
        self,
        data: Data,
        z: Tensor,
        frame: HeadFrame,
        adj: Adjacency,
        head_mask: Tensor,
        wanted: Tensor,
        size: int | None,
        *,
        is_new: bool,
    ) -> Plan:
        """Nodes from :obj:`size` on are of other types, whose rows are as firm as the heads'."""
        anchors = head_mask | (torch.arange(len(z), device=z.device) >= (size or len(z)))
        inputs = self._inputs(z, frame)
        longest = _DIVERGED_LENGTH * inputs.norm(dim=1).max()
        k = int(self.max_links)
        options = self.task_options
        if is_new or not self.published:  # New nodes may have any degree, so they cannot set k.
            options = replace(options, k=k)

        def network(rows: Tensor, links: Adjacency = adj) -> Predict:
            sample = TaskSampler(links, rows, wanted, head_mask, options)

            def predict(n_id: Tensor) -> Tensor:
                result = self(sample(n_id)).to(inputs.device)
                self._require_stable(result.norm(dim=1).max() <= longest)
                return result

            return predict

        if self.blend is None:
            predict = network(inputs, adj.among(~wanted) if is_new else adj)
            mask = wanted & (adj.among(anchors).degree > 0)
            report = RefinementReport.of(mask, {"no link to a head": wanted & ~mask}, 0.0, 0.0)
            return Plan(mask, predict, report)
        inputs = inputs.masked_fill_(wanted.unsqueeze(1), 0) if is_new else inputs
        plan = self.blend.plan(data, inputs, adj, anchors, wanted, network, k, is_new=is_new)
        return plan._replace(predict=lambda n_id: frame.restore(plan.predict(n_id)))

    def _base(self, data: Data) -> Tensor:
        return get_embedding(data, self.attr_name, self.in_channels)

    def _inputs(self, z: Tensor, frame: HeadFrame) -> Tensor:
        """The base embedding in the model's units and dtype."""
        return (z if self.published else frame.standardize(z)).to(self.mlp.lin1.weight.dtype)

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
