from collections.abc import Callable

import torch
from torch import Tensor

_BLOCK = 16
_MAX_BLOCKS = 5000


def leading_eigenpairs(
    apply: Callable[[Tensor], Tensor], size: int, count: int, like: Tensor
) -> tuple[Tensor, Tensor]:
    r"""The largest eigenvalues of a positive semi-definite operator, falling, and their vectors.

    This is block Lanczos with thick restarts. ARPACK takes one vector at a time, which makes it
    several times slower, and it runs only on the CPU.

    Args:
        apply: Multiplies the operator with a matrix of shape :obj:`[size, width]`.
        like: The work is done on this tensor's device and in its type.
    """
    generator, eps = torch.Generator().manual_seed(0), torch.finfo(like.dtype).eps
    capacity = min(size, 4 * count + 4 * _BLOCK)
    basis, projected = like.new_empty(capacity, size), like.new_zeros(capacity, capacity)
    noise = torch.randn(size + capacity, min(_BLOCK, size), generator=generator).to(like)
    block, used, next_check = torch.linalg.qr(noise[:size]).Q, 0, 3 * count

    for _ in range(_MAX_BLOCKS + capacity):
        start, used = used, used + block.size(1)
        basis[start:used] = block.T
        known, image = basis[:used], apply(block)
        overlap = known @ image
        projected[:used, start:used] = overlap
        # A trace of noise gives a new direction where the operator has run out of them.
        trace = eps * image.abs().max().clamp(min=eps)
        remainder = image.addmm_(known.T, overlap, alpha=-1)

        is_full = capacity < size and used + _BLOCK > capacity
        if used >= min(next_check, size) or is_full:
            values, vectors = torch.linalg.eigh(projected[:used, :used], UPLO="U")
            values, vectors = values.flip(0), vectors.flip(1)
            error = (torch.linalg.qr(remainder).R @ vectors[start:, :count]).norm(dim=0)
            if used == size or (error <= eps**0.3 * values[:count] + 10 * eps * values[0]).all():
                return values[:count], known.T @ vectors[:, :count]
            next_check = used + count // 2

        block = _orthonormal(
            (remainder + trace * noise[used : used + size])[:, : size - used], known
        )
        if is_full:
            used, next_check = 2 * count + _BLOCK, 3 * count
            basis[:used] = vectors[:, :used].T @ known
            projected[:used, :used] = values[:used].diag()
    raise RuntimeError("The truncated SVD did not converge. Reduce the features by other means.")


def _orthonormal(block: Tensor, known: Tensor) -> Tensor:
    """Makes the columns of :obj:`block` orthonormal, and orthogonal to the rows of :obj:`known`."""
    block = torch.linalg.qr(block).Q
    for _ in range(4):
        overlap = known @ block
        block = torch.linalg.qr(block.addmm(known.T, overlap, alpha=-1)).Q
        if overlap.norm() < 0.5:  # Removing more than this leaves too much rounding behind.
            break
    return block
