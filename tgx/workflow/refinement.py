import copy
from dataclasses import dataclass

import torch
from torch import Tensor
from torch_geometric.data import Data

from tgx.evaluation import TailResult, tail_classification, tail_link_prediction
from tgx.evaluation.running import Method
from tgx.nn import Additive, DeepWalk, MetaTailRefiner, RefinementReport
from tgx.transforms import TailSplit
from tgx.utils.adjacency import reusing_adjacency


@dataclass(frozen=True)
class Refinement:
    r"""What :func:`refine_all` returns.

    Attributes:
        z: A row for every node.
        known_mask: The nodes that had a base row.
        known: The graph of those nodes, with their base rows and their split.
        tail_report: What was done for its tail nodes. Its ids count within :attr:`known`.
        new_report: What was done for all other nodes, if there are any.
    """

    z: Tensor
    known_mask: Tensor
    known: Data
    tail_report: RefinementReport | None
    new_report: RefinementReport | None

    def accuracy(self, y: Tensor, attr_name: str = "z") -> TailResult:
        """The tail accuracy of the base rows, of the neighbors' mean, and of these very rows."""
        known = copy.copy(self.known).update({"y": y.to(self.z.device)[self.known_mask]})
        rows: dict[str, Method] = {
            "neighbor mean": Additive(attr_name=attr_name, progress=False).embed,
            "refined": lambda _: self.z[self.known_mask],
        }
        return tail_classification(
            known, lambda data: data[attr_name], rows, seeds=1, attr_name=attr_name, progress=False
        )


def known_part(data: Data, known_mask: Tensor, k: int, *, is_grown: bool) -> Data:
    """The graph of the nodes that have a base row, split into heads and tails.

    Args:
        is_grown: Whether the other nodes came later. If not, they count toward a node's degree,
            so that no head of the whole graph is taken for a tail.
    """
    is_whole = bool(known_mask.all())
    known = TailSplit(k)(data if is_whole else _subgraph(data, known_mask))
    if not is_whole and not is_grown:
        known.tail_mask = TailSplit(k)(data).tail_mask[known_mask]
    if known.head_mask.sum() < 2:
        among = "" if is_whole else " with a base row"
        remedy = "Pass the old edges too, or lower k" if is_grown else "Lower k"
        raise ValueError(f"Fewer than two nodes have over {k} neighbors{among}. {remedy}.")
    return known


def _subgraph(data: Data, mask: Tensor) -> Data:
    if data.x is None or data.x.layout == torch.strided:
        return data.subgraph(mask)
    rest = copy.copy(data).update({"num_nodes": len(mask)})  # PyG cannot index sparse features.
    x = rest.pop("x").to_sparse_coo().index_select(0, mask.nonzero().flatten())
    return rest.subgraph(mask).update({"x": x})


@reusing_adjacency()
def refine_all(
    model: MetaTailRefiner,
    data: Data,
    known_mask: Tensor | None = None,
    *,
    k: int = 5,
    fit: bool = True,
) -> Refinement:
    r"""Refines the tail nodes that have a base row, and embeds all others as new nodes.

    Args:
        model: The refiner.
        data: The graph, with its base embedding. It needs no split.
        known_mask: The nodes that have a base row. By default all.
        k: The largest degree of a tail node.
        fit: Whether to fit :obj:`model`, or use it as it is. The known nodes are then split by
            their links to each other, so that later nodes change none of their rows.
    """
    known_mask = torch.ones(data.num_nodes, dtype=torch.bool) if known_mask is None else known_mask
    known = known_part(data, known_mask, k, is_grown=not fit)
    rows = (model.fit(known) if fit else model).embed(known)
    tail_report, known_mask = model.report, known_mask.to(rows.device)
    if known_mask.all():
        return Refinement(rows, known_mask, known, tail_report, None)
    z = rows.new_empty(data.num_nodes, rows.size(1))
    z[known_mask], z[~known_mask] = rows, model.embed_new(data, ~known_mask)
    return Refinement(z, known_mask, known, tail_report, model.report)


def check_on_links(
    model: MetaTailRefiner, base: DeepWalk, data: Data, *, k: int = 5, seed: int = 0
) -> TailResult:
    r"""Evidence with no labels: copies of both models are trained with some links hidden.

    An embedding that you already have cannot take the place of :obj:`base`, since it saw them.
    """
    refiners = {
        "neighbor mean": Additive(attr_name=model.attr_name, progress=False).embed,
        "refined": copy.deepcopy(model).fit_embed,
    }
    return tail_link_prediction(
        data,
        copy.deepcopy(base).fit_embed,
        refiners,
        k=k,
        seeds=[seed],
        attr_name=model.attr_name,
        progress=False,
    )
