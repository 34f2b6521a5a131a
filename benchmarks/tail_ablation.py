"""What each part of MetaTailRefiner earns: the change in tail accuracy when it is left out."""

from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from harness import header, row, start
from sklearn.linear_model import LogisticRegression
from tail_setup import deep_walk, load, with_interval
from torch import Tensor
from torch_geometric.data import Data

from tgx.evaluation import tail_classification
from tgx.evaluation.running import Method
from tgx.nn import MetaTailRefiner
from tgx.nn.refiners.smoothing import Smoothing
from tgx.utils import Adjacency


def build(**options: object) -> MetaTailRefiner:
    defaults = {"use_features": False, "progress": False, "epochs": 1 if args.quick else None}
    return MetaTailRefiner(128, **(defaults | options))


def smoothed(**settings: float) -> MetaTailRefiner:
    model = build()
    model.blend.smoothing = Smoothing(**settings)
    return model


def with_k_links() -> MetaTailRefiner:
    model = build()
    model.task_options = replace(model.task_options, match_tail_degrees=False)
    return model


def spread_head_labels(data: Data) -> Tensor:
    """A hint of what links can give: the same smoothing, on the heads' true labels."""
    z, y, is_head = data.z.numpy(), data.y.numpy(), data.head_mask.numpy()
    probe = LogisticRegression(max_iter=2000).fit(z[is_head], y[is_head])
    votes = probe.predict_proba(z)
    votes[is_head] = y[is_head, None] == probe.classes_
    adj = Adjacency.from_data(data)
    n_id = (data.tail_mask & (adj.degree > 0)).nonzero().flatten()
    votes = Smoothing()(torch.from_numpy(votes).float(), adj, n_id, torch.full((len(n_id), 1), 0.1))
    return 100.0 * F.one_hot(votes.argmax(dim=1))


def without_smoothed_features() -> MetaTailRefiner:
    model = build(use_features=True)
    model.blend.features.diffusion.teleport = 1.0
    return model


def on_shuffled_features(model: MetaTailRefiner) -> Method:
    order = np.random.default_rng(0).permutation
    return lambda data: model.fit_embed(data.update({"x": data.x[order(data.num_nodes)]}))


args = start(__doc__, graphs=["Wiki", "Email", "Cora", "Citeseer"], seeds=10)
on_links = {
    "no adaptation": build(inner_steps=0),
    "five adaptation steps": build(inner_steps=5),
    "random support": build(support="random"),
    "no training, and no adaptation": build(inner_steps=0, epochs=0),
    "a second hop as input": build(num_hops=2),
    "`k` links for every head query": with_k_links(),
    "one round of smoothing": smoothed(num_rounds=1),
    "no discount for hubs": smoothed(hub_discount=0),
    "rows at the heads' full length": build(tail_length=1),
    "no own row": build(own_weight=0),
    "smoothing the heads' true labels instead": spread_head_labels,
}
on_features = {
    "features not smoothed": without_smoothed_features(),
    "features at a fixed weight of 0.5": build(use_features=True, feature_weight=0.5),
    "... if they are shuffled": on_shuffled_features(build(use_features=True, feature_weight=0.5)),
}
defaults = {"links": build(), "features": build(use_features=True)}

results = {}
for graph, data in load(args.graphs, args.root, args.quick).items():
    methods = defaults | on_links | ({} if data.x is None else on_features)
    results[graph] = tail_classification(
        data, deep_walk, methods, seeds=2 if args.quick else args.seeds
    )

header("change", *results, "mean")
for name in on_links | on_features:
    over = "features" if name.startswith("features") else "links"
    gains = {graph: run.gain(name, over) for graph, run in results.items() if name in run.scores}
    cells = [with_interval(gains[graph]) if graph in gains else "" for graph in results]
    row(name, *cells, with_interval(np.mean(list(gains.values()), axis=0)))
