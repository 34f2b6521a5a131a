"""Weights whose shape the data decides, as with PyG's ``in_channels=-1``."""

from typing import Any

import torch
from torch import Tensor

from tgx.utils.checks import check_counts
from tgx.utils.features import Features


class InputSized(torch.nn.Module):
    """A module that sizes its weights at each fit, and so also when it loads a state dict."""

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        check_counts(-1, in_channels=in_channels)
        self.in_channels = in_channels

    def reset_parameters(self) -> None:
        """Empties the buffers, those of the submodules too."""
        for buffer in self.buffers():
            resize(buffer, 0)

    def _check_width(self, x: Features, fitted: int | None = None) -> None:
        width = x.shape[1]
        if fitted is not None and width != fitted:
            raise ValueError(
                f"The graph has {width} features (its nodes, if it has no 'data.x'), but the "
                f"model was fitted on {fitted}. Pass the same columns, or fit it again."
            )
        if self.in_channels > 0 and width != self.in_channels:
            raise ValueError(
                f"The graph has {width} features (its nodes, if it has no 'data.x'), but the "
                f"model was built for {self.in_channels}. Build it with in_channels={width} or -1."
            )

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *args: Any) -> None:
        for name, tensor in (self._parameters | self._buffers).items():
            if tensor is not None and prefix + name in state:
                resize(tensor, *state[prefix + name].shape)
        super()._load_from_state_dict(state, prefix, *args)


def resize(tensor: Tensor, *shape: int) -> None:
    """Gives a weight a new shape in place, so that optimizers which hold it keep working."""
    if tensor.shape != shape:
        tensor.data, tensor.grad = tensor.new_zeros(shape), None
