from pathlib import Path

import torch

import tgx.nn
from tgx.nn.base import Embedder
from tgx.nn.model_file import read_model


def load_model(path: Path, cls: type[Embedder] | None) -> Embedder:
    name, settings, attributes, state = read_model(path)
    exported = [getattr(tgx.nn, export) for export in tgx.nn.__all__] if cls is None else [cls]
    matches = [c for c in exported if issubclass(c, Embedder) and c._saved_name() == name]
    if not matches:
        wanted = f"a {cls._saved_name()}" if cls else "a model of this tgx. Pass its class as cls="
        raise ValueError(f"{path} holds a {name}, which is not {wanted}.")
    try:
        # Without storage, the settings can claim no memory, and no random number is drawn.
        with torch.device("meta"):
            model = matches[0](**settings)
        model.load_state_dict(state, assign=True)
        vars(model).update({key: attributes[key] for key in model._current_settings()})
    except (TypeError, ValueError, KeyError, RuntimeError) as error:
        reason = " ".join(str(error).split())
        raise ValueError(f"{path} does not hold a whole {name}: {reason}") from error
    return model
