from argparse import Namespace

import torch
from torch import Tensor

from tgx.cli import evidence, steps
from tgx.cli.console import Console
from tgx.io.errors import listed
from tgx.nn import DeepWalk, MetaTailRefiner, RefinementReport
from tgx.workflow import check_on_links, known_part, refine_all
from tgx.workflow.stored_refiner import StoredRefiner, check_storable, store_refiner

_DEFAULT_K = 5
_DEFAULT_WIDTH = 128


def run(args: Namespace, console: Console) -> None:
    is_checked = args.check or (args.plot and not args.labels)
    _check_options(args, is_checked)
    device = steps.start(args)
    stored = StoredRefiner.load(args.model) if args.model else None
    k = args.k if args.k is not None else stored.k if stored else _DEFAULT_K

    data, names = steps.read_graph(args, console)
    base = steps.read_joined(args, console, "embeddings", names)
    base = stored.base_for(names, base) if stored else base
    if features := steps.read_joined(args, console, "features", names):
        data.x = features.values
    labels = steps.read_joined(args, console, "labels", names)

    known_mask = base.found_mask if base else torch.ones(len(names), dtype=torch.bool)
    known = known_part(data, known_mask, k)
    if labels:
        evidence.check_labels(args, known, labels.values[known_mask])
    if args.save_model:
        check_storable(names)
    width = base.values.size(1) if base else args.dim or _DEFAULT_WIDTH
    model = stored.model if stored else steps.build(MetaTailRefiner, [width], args.set, args)
    model.to(device).progress = not args.quiet
    if is_checked or not base:
        deep_walk = steps.build(DeepWalk, [len(names), width], args.base_set, args)

    data = data.to(device)
    if not base:
        console.progress("training DeepWalk")
    data[model.attr_name] = z = (base.values if base else deep_walk.fit_embed(data)).to(device)
    console.progress("refining")
    refined = refine_all(model, data, known_mask.to(device), k=k, fit=not stored)
    known_names = [
        name for name, is_known in zip(names, known_mask.tolist(), strict=True) if is_known
    ]
    _show_report(console, "tail", refined.tail_report, known_names)
    _show_report(console, "new", refined.new_report, names)
    steps.write(args, console, refined.z, names)
    if args.save_model:
        store_refiner(args.save_model, model, z[known_mask], known_names)
        console.result("model", f"Saved the refiner to {args.save_model}.", str(args.save_model))

    results = {}
    if labels:
        console.progress("scoring on the labels")
        results["accuracy"] = refined.accuracy(labels.values, model.attr_name)
        evidence.show(console, "accuracy", results["accuracy"])
    if is_checked:
        console.progress("training again, with some links hidden")
        seed = int(torch.randint(1 << 62, ()))
        results["links"] = check_on_links(model, deep_walk, data, k=k, seed=seed)
        evidence.show(console, "links", results["links"])
    if args.plot:
        evidence.plot(args.plot, console, next(iter(results.values())))


def _check_options(args: Namespace, is_checked: bool) -> None:
    has_base = args.embeddings or args.model
    if args.dim and has_base:
        raise ValueError("--dim does not apply, since the base rows are given. Leave it out.")
    if args.base_set and has_base and not is_checked:
        raise ValueError("--base-set does not apply, since no DeepWalk is trained. Leave it out.")
    if args.set and args.model:
        raise ValueError("--set does not apply to a stored --model. Leave one of them out.")
    if args.plot:
        evidence.plot_format(args.plot)


def _show_report(
    console: Console, kind: str, report: RefinementReport | None, names: list[str]
) -> None:
    if report is None:
        return
    left = {reason: _names(n_id, names) for reason, n_id in report.unrefined.items()}
    weights = ", ".join(f"{source} {share:.2f}" for source, share in report.weights.items())
    verb, fate = (
        ("Refined", "keep their rows") if kind == "tail" else ("Embedded", "get the centroid")
    )
    lines = [f"{verb} {report.num_refined:,} {kind} node(s), with the weights: {weights}."]
    lines += [f"{len(ids):,} {fate} ({listed(ids)}): {why}." for why, ids in left.items()]
    value = {"num_refined": report.num_refined, "unrefined": left, "weights": report.weights}
    console.result(f"{kind}_nodes", "\n".join(lines), value)


def _names(n_id: Tensor, names: list[str]) -> list[str]:
    return [names[i] for i in n_id.tolist()]
