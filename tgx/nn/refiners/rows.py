"""What all refiners share: some rows are replaced, and the others come back bit for bit."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor
from torch_geometric.data import Data

from tgx.ops._memory import copy_of
from tgx.utils.checks import check_graph
from tgx.utils.progress import progress_bar

_NODES_PER_BATCH = 1024

ReplaceRows = Callable[[Tensor, Tensor, Callable[[Tensor], Tensor], bool], Tensor]


def replace_rows(
    z: Tensor, mask: Tensor, predict: Callable[[Tensor], Tensor], progress: bool
) -> Tensor:
    """A copy of :obj:`z` whose rows under :obj:`mask` are predicted, in batches of node ids."""
    out, n_id = copy_of(z), mask.nonzero().flatten()
    with progress_bar("Refining", len(n_id), progress, unit="node") as bar:
        for start in range(0, len(n_id), _NODES_PER_BATCH):
            batch = n_id[start : start + _NODES_PER_BATCH]
            out[batch] = predict(batch).to(z.dtype)
            bar.update(len(batch))
    return out


def with_new_rows(data: Data, attr_name: str, new_mask: Tensor, fill: Tensor) -> Data:
    """A shallow copy of the graph, whose embedding holds :obj:`fill` for each new node."""
    check_graph(data)
    size = data.num_nodes
    if not isinstance(new_mask, Tensor) or (new_mask.dtype, new_mask.shape) != (
        torch.bool,
        (size,),
    ):
        raise ValueError(
            f"'new_mask' must be a boolean tensor of shape [{size}]. Make one from node ids with "
            f"torch_geometric.utils.index_to_mask, and count the new nodes in 'data.num_nodes'."
        )
    z, data = getattr(data, attr_name, None), copy.copy(data)
    if isinstance(z, Tensor) and z.shape[1:] == fill.shape:  # The caller reports all other cases.
        is_old = ~new_mask.to(z.device)
        if len(z) in (size, int(is_old.sum())):
            data[attr_name] = fill.to(z).repeat(size, 1)
            data[attr_name][is_old] = z.detach()[is_old] if len(z) == size else z.detach()
    return data
