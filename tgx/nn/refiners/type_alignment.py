import copy
import json
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import Data, HeteroData

from tgx.loader.locality_task_loader import node_ids, type_and_nodes
from tgx.nn.input_width import InputSized
from tgx.nn.refiners.head_frame import HeadFrame
from tgx.nn.refiners.rows import with_new_rows
from tgx.ops._dense import gram
from tgx.ops._sparse_matrix import SparseMatrix
from tgx.utils import Adjacency
from tgx.utils.hetero import Surroundings, check_node_type, nodes_of
from tgx.utils.node_sets import NodeSets

# As a share of the mean variance of a type's channels.
_RIDGE = 0.1
_MIN_RELATIVE_SPREAD = 1e-6


class TypeAlignment(InputSized):
    """Turns the rows of each other node type into what they say of a neighbor of one type.

    Each type has its own affine map, a ridge regression from one end of a link to the head at its
    other end. So the types need not share a space, and one that says little comes out short.
    """

    maps: Tensor
    offsets: Tensor
    names: Tensor

    def __init__(self, node_type: str, attr_name: str) -> None:
        super().__init__(-1)
        if not isinstance(node_type, str):
            raise TypeError(f"'node_type' must be the name of one type, got {node_type!r}")
        self.node_type, self.attr_name = node_type, attr_name
        self.register_buffer("maps", torch.empty(0))
        self.register_buffer("offsets", torch.empty(0))
        self.register_buffer("names", torch.empty(0, dtype=torch.uint8))

    def fit(self, data: HeteroData) -> None:
        around = Surroundings.of(data, self.node_type, self.attr_name)
        z, head_mask = around.graph[self.attr_name], around.graph.head_mask
        adj, frame = Adjacency.from_data(around.graph), HeadFrame.of(z[head_mask])
        heads, type_of = head_mask.nonzero().flatten(), around.type_of
        links, targets = NodeSets.neighbors(adj, heads, None), frame.standardize(z[heads]).double()
        maps = z.new_zeros(len(around.sizes) - 1, z.size(1), z.size(1), dtype=torch.float64)
        centers, longest = torch.zeros_like(maps[:, 0]), 0.0
        for index, rows in enumerate(z.split(around.sizes)[1:]):
            typed = links.select(type_of[links.node] == index + 1)
            owner, node, weight = typed.owner, typed.node, typed.weight
            if len(node) > 0:
                node = node - sum(around.sizes[: index + 1])
                weight = (torch.ones_like(node) if weight is None else weight).double()
                mean = SparseMatrix.from_entries(owner, node, weight, (len(heads), len(rows)))
                maps[index], centers[index], length = _regress(mean.row_means(), rows, targets)
                longest = max(longest, length)
        if longest == 0 and not (type_of[links.node] == 0).any():
            raise ValueError(
                f"The nodes that link to {self.node_type!r} all have the same base row, type by "
                f"type, so there is nothing to learn from. Give them a real embedding."
            )
        # The most telling type is stretched to the heads' own length, and the others with it.
        maps *= frame.radius / (longest or 1)
        self.maps = maps.to(self.maps)
        self.offsets = (frame.center - (centers.unsqueeze(1) @ maps).squeeze(1)).to(self.offsets)
        self.names = self.names.new_tensor(list(json.dumps(around.node_types).encode()))

    def forward(self, data: HeteroData, *, split: bool = True) -> tuple[Data, int]:
        """One graph in the refined type's space, and the size of that type, which comes first."""
        graph, node_types, sizes = Surroundings.of(
            data, self.node_type, self.attr_name, split=split
        )
        if node_types != (fitted := json.loads(bytes(self.names.tolist()))):
            raise ValueError(
                f"The model was fitted where {fitted[1:]} link to {self.node_type!r}, but here "
                f"{node_types[1:]} do. Pass the same edge types, or fit it again."
            )
        others = graph[self.attr_name].split(sizes)[1:]
        for rows, weight, offset in zip(others, self.maps, self.offsets, strict=True):
            rows.copy_(torch.addmm(offset, rows.to(weight), weight))
        graph[self.attr_name] = graph[self.attr_name].to(data[self.node_type][self.attr_name].dtype)
        graph.x = _padded(data[self.node_type].get("x"), sizes[0], sum(sizes[1:]))
        return graph, sizes[0]

    def query_ids(self, nodes: Any, size: int) -> Tensor | None:
        """Reads a loader's :obj:`input_nodes`, with or without the name of the type."""
        node_type, nodes = type_and_nodes(nodes)
        if node_type not in (None, self.node_type):
            raise ValueError(f"The model refines {self.node_type!r}, not {node_type!r}.")
        return None if nodes is None else node_ids(nodes, size)

    def with_new_rows(self, data: HeteroData, new_mask: Tensor, fill: Tensor) -> tuple[Data, int]:
        """The same for a grown graph, which has no masks, and no rows for its new nodes."""
        check_node_type(data, self.node_type)
        with nodes_of(data, self.node_type) as nodes:
            filled, data = with_new_rows(nodes, self.attr_name, new_mask, fill), copy.copy(data)
        data[self.node_type].update(filled.to_dict())
        return self(data, split=False)


def _regress(mean: SparseMatrix, rows: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, float]:
    """The map, the rows' center, and the RMS length of the result. Each head counts the same."""
    total = mean.value.sum()
    share = (mean.T.row_sums() / total).unsqueeze(1)
    center = (share * rows).sum(dim=0)
    rows = rows - center
    covariance = gram(rows * share.sqrt())
    if covariance.trace() <= _MIN_RELATIVE_SPREAD**2 * center.square().sum():
        return torch.zeros_like(covariance), center, 0.0  # A placeholder, such as rows of ones.
    ridge = _RIDGE * covariance.diagonal().mean() * torch.eye(len(center)).to(rows)
    weight = torch.linalg.pinv(covariance + ridge, hermitian=True) @ ((mean @ rows).T @ targets)
    weight /= total
    return weight, center, float((covariance @ weight * weight).sum().sqrt())


def _padded(x: Tensor | None, size: int, num_rows: int) -> Tensor | None:
    """Adds rows of zeros, which count as missing. What is no matrix is left to be refused."""
    if not isinstance(x, Tensor) or x.dim() != 2:
        return x
    if len(x) != size:
        raise ValueError(f"The refined type's 'x' has {len(x)} rows, but it has {size} nodes.")
    if x.layout == torch.strided:
        return F.pad(x, (0, 0, 0, num_rows))
    return torch.cat([x.to_sparse_coo(), x.new_zeros(num_rows, x.size(1), layout=torch.sparse_coo)])
