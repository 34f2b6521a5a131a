import torch
import torch.nn.functional as F
from torch import Tensor

from tgx.utils import Adjacency
from tgx.utils.sampling import NodeSets

_SMOOTHING_ROUNDS = 10
_OWN_SHARE = 0.1


class HeadFrame:
    """Coordinates in which the head rows are centered at zero and have a mean length of one.

    Working in them makes a refiner blind to the scale and offset of the base embedding.
    """

    def __init__(self, heads: Tensor) -> None:
        wide, dtype = heads.double(), torch.promote_types(heads.dtype, torch.float32)
        center = wide.mean(dim=0)
        radius = (wide - center).norm(dim=1).mean()
        if radius == 0:
            raise ValueError(
                f"The {len(heads)} head node(s) all have the same embedding, so there is nothing "
                f"to learn from. Lower k in TailSplit(k), or check the base embedding."
            )
        self.center, self.radius = center.to(dtype), radius.to(dtype)

    def standardize(self, z: Tensor) -> Tensor:
        return (z - self.center).div_(self.radius)

    def at_head_length(self, rows: Tensor) -> Tensor:
        """Maps rows back at the heads' mean length, which averaging would otherwise shrink."""
        return self.center + self.radius * F.normalize(rows, dim=1)


def smooth_tails(z: Tensor, adj: Adjacency, mask: Tensor) -> Tensor:
    """Repeatedly moves the rows under :obj:`mask` to their neighbors' mean, in the heads' frame.

    The other rows stay fixed, and so spread along chains of tail nodes. A neighbor counts by one
    over the root of its degree, since a link to a hub says little.
    """
    n_id = mask.nonzero().flatten()
    links = NodeSets.neighbors(adj, n_id, limit=None)
    weight = adj.degree[links.node].to(z.dtype).rsqrt()
    links = links._replace(weight=weight if links.weight is None else weight * links.weight)
    own, z = z[n_id], z.clone()
    for _ in range(_SMOOTHING_ROUNDS):
        z[n_id] = F.normalize(links.mean(z, len(n_id)).lerp_(own, _OWN_SHARE), dim=1)
    return z
