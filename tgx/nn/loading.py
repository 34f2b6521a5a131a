from pathlib import Path
from typing import Any

import torch

import tgx.nn
from tgx.nn.base import Embedder
from tgx.nn.model_file import read_model


def load_model(path: Path, cls: type[Embedder] | None) -> Embedder:
    description, state = read_model(path)
    exported = [getattr(tgx.nn, name) for name in tgx.nn.__all__]
    classes = {c._saved_name(): c for c in [*exported, cls or Embedder] if issubclass(c, Embedder)}
    name = description["name"]
    if name not in classes or (cls and classes[name] is not cls):
        wanted = f"a {cls._saved_name()}" if cls else "a model of this tgx. Pass its class as cls="
        raise ValueError(f"{path} holds a {name}, which is not {wanted}.")
    try:
        # Without storage, the settings can claim no memory, and no random number is drawn.
        with torch.device("meta"):
            model = _build(classes, **description)
        model.load_state_dict(state, assign=True)
    except (TypeError, ValueError, KeyError, RuntimeError) as error:
        reason = " ".join(str(error).split())
        raise ValueError(f"{path} does not hold a whole {name}: {reason}") from error
    return model


def _build(
    classes: dict[str, type[Embedder]],
    name: str,
    settings: dict[str, Any],
    attributes: dict[str, Any],
) -> Embedder:
    wrapped = {
        key: _build(classes, **value)
        for key, value in settings.items()
        if isinstance(value, dict) and "settings" in value
    }
    model = classes[name](**settings | wrapped)
    vars(model).update({key: attributes[key] for key in model._current_settings()})
    return model
