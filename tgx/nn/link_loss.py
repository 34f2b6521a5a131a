import torch.nn.functional as F
from torch import Tensor

from tgx.ops._dense import linear

# Each pair is set against this many shared negatives, which takes one matrix product.
NUM_SHARED_NEGATIVES = 64


def link_loss(
    z: Tensor, context: Tensor, pairs: Tensor, negatives: Tensor, weight: float
) -> Tensor:
    """Skip-gram's mean loss on pairs of nodes. The negatives together count :obj:`weight` times."""
    source, target = z.index_select(0, pairs[:, 0]), context.index_select(0, pairs[:, 1])
    against = linear(source, context.index_select(0, negatives))
    return F.softplus(-(source * target).sum(dim=1)).mean() + weight * F.softplus(against).mean()
