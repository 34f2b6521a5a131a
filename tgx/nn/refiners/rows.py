"""What all refiners share: some rows are replaced, and the others come back bit for bit."""

from collections.abc import Callable

from torch import Tensor

from tgx.utils.progress import progress_bar

_NODES_PER_BATCH = 1024


def replace_rows(
    z: Tensor, mask: Tensor, predict: Callable[[Tensor], Tensor], progress: bool
) -> Tensor:
    """A copy of :obj:`z` whose rows under :obj:`mask` are predicted, in batches of node ids."""
    out, n_id = z.clone(), mask.nonzero().flatten()
    with progress_bar("Refining", len(n_id), progress, unit="node") as bar:
        for start in range(0, len(n_id), _NODES_PER_BATCH):
            batch = n_id[start : start + _NODES_PER_BATCH]
            out[batch] = predict(batch).to(z.dtype)
            bar.update(len(batch))
    return out
