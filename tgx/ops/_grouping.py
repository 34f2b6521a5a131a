import numpy as np
import torch
from scipy.sparse import csc_array
from torch import Tensor
from torch_geometric.index import index2ptr

# With fewer ids, the calls into SciPy cost more than they save.
_MIN_COUNTED = 1 << 12


def group_by(ids: Tensor, num_groups: int, members: Tensor, *values: Tensor) -> tuple[Tensor, ...]:
    """The CSR pointer of the ids, then the integer members and their values, stably sorted.

    Off the CPU it reads no value, and the pointer leaves out any id that is out of range.
    """
    if not ids.is_cpu:
        return _sorted(ids, num_groups, members, *values)
    if len(ids) > 0:
        low, high = ids.aminmax()
        if (low < 0) | (high >= num_groups):
            raise IndexError(f"Ids run from {low} to {high}, but there are only {num_groups}.")
    if not (ids[1:] < ids[:-1]).any():
        ptr = index2ptr(ids.long().contiguous(), num_groups)
        return ptr, *(part.contiguous() for part in (members, *values))
    if len(ids) < _MIN_COUNTED:
        return _sorted(ids, num_groups, members, *values)

    # Turning a matrix with one entry a column into rows is a counting sort, in linear time.
    dtype = np.int32 if max(len(ids), num_groups) < np.iinfo(np.int32).max else np.int64
    columns = members.numpy(), ids.numpy().astype(dtype), np.arange(len(ids) + 1, dtype=dtype)
    rows = csc_array(columns, shape=(num_groups, len(ids))).tocsr()
    ptr, members, order = map(torch.from_numpy, (rows.indptr, rows.data, rows.indices))
    return ptr.long(), members, *(value.index_select(0, order) for value in values)


def _sorted(ids: Tensor, num_groups: int, *parts: Tensor) -> tuple[Tensor, ...]:
    if num_groups < torch.iinfo(torch.int32).max:  # A radix sort then takes half the passes.
        ids = ids.clamp(-1, num_groups).int()
    ids, order = ids.sort(stable=True)
    ptr = torch.searchsorted(ids, torch.arange(num_groups + 1, dtype=ids.dtype, device=ids.device))
    return ptr, *(part.gather(0, order) for part in parts)
