import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from itertools import chain, islice, repeat
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader
from torch_geometric.data import Data

from tgx.nn.model_file import write_model
from tgx.utils.checks import check_positive
from tgx.utils.precision import full_precision
from tgx.utils.progress import progress_bar

# Takes the step's number and its batch. It may return True to end the training early.
Step = Callable[[int, Any], bool | None]


class Embedder(torch.nn.Module, ABC):
    r"""The contract of every model: a graph goes in, and one row for each node comes out.

    No method changes the graph that it is given.

    Attributes:
        out_channels: The width of the rows.
    """

    out_channels: int
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        model = super().__new__(cls)
        vars(model)["_arguments"] = args, kwargs  # So that no model needs code to be saved.
        return model

    def reset_parameters(self) -> None:
        """Forgets all that was learned."""

    def fit(self, data: Data) -> Self:
        """Learns from :obj:`data`, starting afresh."""
        return self

    @abstractmethod
    def embed(self, data: Data) -> Tensor:
        """Returns the embedding, of shape :obj:`[num_nodes, out_channels]`."""

    def fit_embed(self, data: Data) -> Tensor:
        """Calls :meth:`fit`, then :meth:`embed`."""
        return self.fit(data).embed(data)

    def save(
        self, path: str | PathLike[str], extras: Mapping[str, np.ndarray] | None = None
    ) -> None:
        """Stores the settings and the fitted state, for :func:`tgx.load`.

        Args:
            path: The file. An existing one is replaced only by a whole one.
            extras: More arrays to keep in it, which :func:`numpy.load` reads back by name.
        """
        write_model(Path(path), self._description(), self.state_dict(), extras or {})

    @classmethod
    def _saved_name(cls) -> str:
        is_ours = cls.__module__.startswith("tgx.")
        return cls.__name__ if is_ours else f"{cls.__module__}.{cls.__qualname__}"

    def _settings(self) -> dict[str, Any]:
        """The constructor's arguments by name, with today's defaults, which may change.

        A model among them is given by its description.
        """
        args, kwargs = self._arguments
        bound = inspect.signature(self.__init__).bind(*args, **kwargs)  # type: ignore[misc]
        bound.apply_defaults()
        settings = dict(zip(bound.arguments, bound.args, strict=False)) | bound.kwargs
        wrapped = {
            name: getattr(self, name) for name in settings if isinstance(settings[name], Embedder)
        }
        return settings | {name: model._description() for name, model in wrapped.items()}

    def _description(self) -> dict[str, Any]:
        """All that it takes to build this model again, but for its state."""
        return {
            "name": self._saved_name(),
            "settings": self._settings(),
            "attributes": self._current_settings(),
        }

    def _current_settings(self) -> dict[str, Any]:
        """Those that are attributes too, and so may have been changed since."""
        names = [*self._settings(), "out_channels"]
        return {name: vars(self)[name] for name in names if name in vars(self)}


class TrainedEmbedder(Embedder):
    r"""A model that is trained on batches. This class holds the one training loop.

    A method supplies :meth:`loader` and :meth:`loss`, which also serve users' own loops. It is
    trained by Adam unless it supplies its own step.
    """

    has_seen_graph: Tensor
    # If set, Adam stops after this many steps with no lower loss.
    patience: int | None = None

    def __init__(self, *, lr: float, progress: bool) -> None:
        super().__init__()
        check_positive(lr=lr)
        self.lr = lr
        self.progress = progress
        self.register_buffer("has_seen_graph", torch.tensor(False))

    def reset_parameters(self) -> None:
        self.zero_grad()
        self.has_seen_graph.fill_(False)

    @abstractmethod
    def loader(self, data: Data, **kwargs: Any) -> DataLoader:
        """Prepares the model for :obj:`data`, and returns its training batches."""

    @abstractmethod
    def loss(self, batch: Any) -> Tensor:
        """The loss on one batch of :meth:`loader`."""

    def fit(self, data: Data) -> Self:
        return self._fit(lambda: self.loader(data))

    def _fit(self, make_loader: Callable[[], DataLoader]) -> Self:
        return self._afresh(lambda: self._train(make_loader()))

    @full_precision()
    def _afresh(self, train: Callable[[], None]) -> Self:
        self.reset_parameters()
        try:
            train()
        except BaseException:  # Half-trained weights must not pass for a fitted model.
            self.has_seen_graph.fill_(False)
            raise
        return self

    def _train(self, loader: DataLoader) -> None:
        num_steps = self._num_steps(loader)
        self._run(loader, self._make_step(num_steps), num_steps, self.progress)

    def _run(self, loader: DataLoader, step: Step, num_steps: int, progress: bool) -> None:
        batches = islice(chain.from_iterable(repeat(loader)), num_steps)
        with progress_bar(type(self).__name__, num_steps, progress) as bar:
            for index, batch in enumerate(batches):
                if step(index, batch):
                    break
                bar.update()
        with torch.no_grad():
            self._require_stable(not self._has_diverged(loader))

    @abstractmethod
    def _num_steps(self, loader: DataLoader) -> int:
        """How many batches to train on. The loader restarts as often as that takes."""

    def _has_diverged(self, loader: DataLoader) -> bool:
        """Whether training ended in nonsense, which for some methods need not be NaN."""
        return not all(weight.sum().isfinite() for weight in self.parameters())

    def _make_step(self, num_steps: int) -> Step:
        return self._adam_step(self.loss)

    def _adam_step(self, loss_of: Callable[[Any], Tensor]) -> Step:
        self._require_gradients()
        optimizer = torch.optim.Adam(self.parameters(), lr=self.lr, fused=True)
        lowest = math.inf, 0

        @torch.enable_grad()
        def step(index: int, batch: Any) -> bool:
            nonlocal lowest
            loss = loss_of(batch)
            if loss.is_cpu:  # Reading it would stall a GPU, whose weights are checked at the end.
                self._require_stable(loss.isfinite())
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            if self.patience is None:
                return False
            lowest = min(lowest, (loss.item(), index))
            return index - lowest[1] >= self.patience

        return step

    @staticmethod
    def _loader_options(given: dict[str, Any], batch_size: int) -> dict[str, Any]:
        """Shuffled batches of :obj:`batch_size`, unless the caller's options say otherwise."""
        if "batch_sampler" in given:
            return given
        return {"batch_size": int(batch_size), "shuffle": "sampler" not in given} | given

    @staticmethod
    def _require_gradients() -> None:
        if torch.is_inference_mode_enabled():
            raise RuntimeError("fit needs gradients. Call it outside torch.inference_mode().")

    def _require_fitted(self) -> None:
        if not self.has_seen_graph:
            raise RuntimeError(
                f"This {type(self).__name__} is not fitted. Call fit(data) first, "
                f"or train it on the batches of loader(data)."
            )

    def _require_stable(self, is_stable: bool | Tensor) -> None:
        if not is_stable:
            raise FloatingPointError(f"{type(self).__name__} diverged. {self._remedy()}")

    def _remedy(self) -> str:
        return f"Lower lr (now {self.lr})."
