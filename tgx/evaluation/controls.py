"""Embeddings that learn nothing. A method has earned only its lead over these."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import Data

from tgx.utils import Adjacency
from tgx.utils.features import Features, get_features, project
from tgx.utils.propagation import gcn_matrix
from tgx.utils.svd import singular_axes

NAMES = ("raw features", "propagated features", "untrained weights")
_WIDTH = 200


class Controls:
    r"""The features :math:`X`, and two embeddings from :math:`Z`, their 200-wide truncated SVD.

    The propagated features are :math:`\hat A^2 Z`. The untrained weights give
    :math:`\mathrm{PReLU}(\hat A Z T)` for a random :math:`T`, as RECT-L does before training.
    """

    def __init__(self, data: Data) -> None:
        self.x = get_features(data)
        gcn = gcn_matrix(Adjacency.from_data(data).to_matrix(torch.float32))
        self.one_hop = gcn @ project(self.x, singular_axes(self.x, _WIDTH))
        self.two_hops = gcn @ self.one_hop

    def embed(self, seed: int) -> dict[str, Features]:
        weight: Tensor = torch.empty(self.one_hop.size(1), _WIDTH)
        torch.nn.init.xavier_uniform_(weight, generator=torch.Generator().manual_seed(seed))
        untrained = F.leaky_relu(self.one_hop @ weight.to(self.one_hop), 0.25)
        return dict(zip(NAMES, (self.x, self.two_hops, untrained), strict=True))
