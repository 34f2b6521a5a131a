"""What all protocols do to call a method."""

from collections.abc import Callable, Iterable, Mapping

import torch
from torch import Tensor
from torch_geometric.data import Data

from tgx.utils.checks import check_embedding
from tgx.utils.random import seeded

Method = Callable[[Data], Tensor]


def list_seeds(seeds: int | Iterable[int]) -> list[int]:
    listed = list(range(seeds) if isinstance(seeds, int) else seeds)
    if not listed:
        raise ValueError("'seeds' is empty. Pass at least one, such as seeds=5.")
    return listed


def check_methods(methods: Mapping[str, Method]) -> None:
    if not isinstance(methods, Mapping):
        raise TypeError("Pass the methods by name, as in {'mine': my_function}.")
    for name, method in methods.items():
        if not callable(method) or isinstance(method, type):
            raise TypeError(
                f"{name!r} must be a built model, or a function from a graph to an embedding. "
                f"For rows that you have already, pass lambda data: z."
            )


def run_method(name: str, method: Method, data: Data, seed: int) -> Tensor:
    """The checked result of a function, or of a model's ``fit_embed``, on a copy of the graph."""
    with seeded(seed, cuda=torch.cuda.is_available()):
        z = getattr(method, "fit_embed", method)(data.clone())
    check_embedding(z, data.num_nodes, f"The result of {name!r}")
    return z.detach()
