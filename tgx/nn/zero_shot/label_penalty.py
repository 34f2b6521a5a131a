"""What the labels add to RSDNE's objective. It concerns the labelled nodes' rows alone."""

import math

import torch
from torch import Tensor
from torch_geometric.utils import scatter

from tgx.ops._sparse_matrix import SparseMatrix
from tgx.utils.labels import Labels
from tgx.utils.sampling import sample_entries

_CANDIDATES_PER_NEIGHBOR = 20
_ELEMENTS_PER_CHUNK = 1 << 21


class CrossClassProximity:
    r"""The entries :math:`C` of :math:`M` between labelled nodes of different classes.

    They are quadratic in number near a hub, so :math:`C` is kept as a product of sparse factors:
    direct links, plus all two-step paths, less those that return to the class they left.
    """

    def __init__(self, step: SparseMatrix, labels: Labels) -> None:
        label, size = labels.members.col, len(labels.n_id)
        position = label.new_full((step.num_cols,), -1)
        position[labels.n_id] = torch.arange(size, device=label.device)
        # Links are undirected, so both matrices list the same neighbors in the same order.
        node, entry = sample_entries(step.ptr, labels.n_id, None)
        middle, out, back = step.col[entry], step.value[entry], step.T.value[entry]

        is_direct = (position[middle] >= 0) & (label[position[middle]] != label[node])
        low, high = (scatter(label[node], middle, reduce=side) for side in ("min", "max"))
        is_path = (low != high)[middle]  # All other middle nodes' paths cancel.
        direct, end, half_link = node[is_direct], position[middle[is_direct]], out[is_direct] / 2
        node, middle, out, back = node[is_path], middle[is_path], out[is_path] / 2, back[is_path]

        ends, key = torch.arange(size, device=label.device), size + middle
        class_key = size + step.num_cols * (1 + label[node]) + middle
        keys, inner = torch.cat([ends, key, class_key]).unique(return_inverse=True)
        shape = (size, len(keys))
        self.left = SparseMatrix.from_entries(
            torch.cat([direct, node, node]),
            torch.cat([end, inner[size:]]),
            torch.cat([half_link, out, -out]),
            shape,
        )
        self.right = SparseMatrix.from_entries(
            torch.cat([ends, node, node]), inner, torch.cat([out.new_ones(size), back, back]), shape
        )
        self.degree = self._symmetric(out.new_ones(size, 1))

    def _symmetric(self, u: Tensor) -> Tensor:
        return (self.left @ (self.right.T @ u)).lerp_(self.right @ (self.left.T @ u), 0.5)

    def laplacian(self, u: Tensor) -> Tensor:
        r""":math:`\mathrm{Lap}(C)\, U`."""
        return self.degree * u - self._symmetric(u)


class NearestClassmates:
    r"""The graph :math:`S` from each labelled node to the :obj:`k` nearest of its class.

    In a class of more than :obj:`max_exact` nodes, each node draws :math:`20k` candidates once
    and searches only those.
    """

    def __init__(self, labels: Labels, k: int, max_exact: float) -> None:
        by_class, self.k = labels.members.T, k
        self.classes = [
            (nodes, self._draw_candidates(nodes) if len(nodes) > max_exact else None)
            for nodes in by_class.col.split(by_class.ptr.diff().tolist())
            if len(nodes) > 1
        ]

    def _draw_candidates(self, nodes: Tensor) -> Tensor | None:
        count, own = _CANDIDATES_PER_NEIGHBOR * self.k, torch.arange(len(nodes)).to(nodes)
        if count >= len(nodes) - 1:
            return None
        _, other = sample_entries(nodes.new_tensor([0, len(nodes) - 1]), own * 0, count)
        other = other.view(-1, count)
        return other + (other >= own.unsqueeze(1))

    @torch.no_grad()
    def find(self, u: Tensor) -> tuple[Tensor, Tensor]:
        """The entries of :math:`S`, as rows and columns."""
        none = u.new_empty(0, dtype=torch.long)
        rows, cols = [none], [none]
        for nodes, candidates in self.classes:
            k, z = min(self.k, len(nodes) - 1), u[nodes]
            z -= z.mean(dim=0)  # Distances come from inner products, which an offset would blur.
            rows.append(nodes.repeat_interleave(k))
            cols.append(nodes[_nearest(z, k, candidates).flatten()])
        return torch.cat(rows), torch.cat(cols)

    def laplacian(self, u: Tensor) -> Tensor:
        r""":math:`\mathrm{Lap}(S)\, U`, with :math:`S` found anew for :obj:`u`."""
        row, col = self.find(u)
        half = u.new_full((2 * len(row),), 0.5)
        both = SparseMatrix.from_entries(
            torch.cat([row, col]), torch.cat([col, row]), half, (len(u), len(u))
        )
        return both.row_sums().unsqueeze(1) * u - both @ u


def _nearest(z: Tensor, k: int, candidates: Tensor | None) -> Tensor:
    half_norm, found = z.square().sum(dim=1) / 2, []
    width = len(z) if candidates is None else candidates.size(1) * z.size(1)
    size = math.ceil(_ELEMENTS_PER_CHUNK / width)
    for start in range(0, len(z), size):
        chunk = z[start : start + size]
        if candidates is None:
            distance = torch.addmm(half_norm, chunk, z.T, alpha=-1)
            distance.diagonal(start).fill_(torch.inf)
            found.append(distance.topk(k, largest=False, sorted=False).indices)
        else:
            others = candidates[start : start + size]
            rows = z.index_select(0, others.flatten()).view(*others.shape, -1)
            distance = half_norm[others] - (chunk.unsqueeze(1) @ rows.mT).squeeze(1)
            found.append(others.gather(1, distance.topk(k, largest=False, sorted=False).indices))
    return torch.cat(found)


class LabelPenalty:
    r"""The operator :math:`\mathrm{Lap}(S) - \mathrm{Lap}(C)` on the rows :attr:`n_id`."""

    def __init__(self, step: SparseMatrix, labels: Labels, k: int, max_exact: float) -> None:
        self.n_id = labels.n_id
        self.classmates = NearestClassmates(labels, k, max_exact)
        self.cross_class = CrossClassProximity(step, labels)

    def __matmul__(self, u: Tensor) -> Tensor:
        return self.classmates.laplacian(u) - self.cross_class.laplacian(u)
