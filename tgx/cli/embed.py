from argparse import Namespace

import tgx.nn
from tgx.cli import steps
from tgx.cli.console import Console
from tgx.cli.methods import METHODS


def run(args: Namespace, console: Console) -> None:
    method = METHODS[args.method]
    for file, is_taken in (("features", method.takes_features), ("labels", method.takes_labels)):
        if getattr(args, file) and not is_taken:
            raise ValueError(
                f"{args.method} reads no {file}. Leave out --{file}, or try diffusion."
            )
    if method.needs_labels and not args.labels:
        raise ValueError(f"{args.method} needs --labels FILE, with the classes of some nodes.")
    device = steps.start(args)

    data, names = steps.read_graph(args, console)
    if features := steps.read_joined(args, console, "features", names):
        data.x = features.values
    if labels := steps.read_joined(args, console, "labels", names):
        data.y, data.train_mask = labels.values, labels.found_mask
    sizes = [-1 if method.takes_features else len(names), *([args.dim] if args.dim else [])]
    cls = getattr(tgx.nn, method.class_name)
    model = steps.build(cls, sizes, [*method.settings, *args.set], args).to(device)

    console.progress(f"training {args.method}")
    steps.write(args, console, model.fit_embed(data.to(device)), names)
