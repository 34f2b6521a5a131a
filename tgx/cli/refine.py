from argparse import Namespace
from itertools import compress

import torch

from tgx.cli import evidence, steps
from tgx.cli.console import Console
from tgx.cli.refine_inputs import Inputs, check_options
from tgx.io.errors import listed
from tgx.nn import RefinementReport
from tgx.utils.adjacency import reusing_adjacency
from tgx.workflow import Refinement, check_on_links, refine_all
from tgx.workflow.stored_refiner import store_refiner


def run(args: Namespace, console: Console) -> None:
    args.check = args.check or bool(args.plot and not args.labels)
    check_options(args)
    _show_evidence(args, console, *_refine(args, console))


@reusing_adjacency()
def _refine(args: Namespace, console: Console) -> tuple[Inputs, Refinement]:
    device = steps.start(args)
    given = Inputs.read(args, console)
    data, model = given.data.to(device), given.model.to(device)
    known_mask = given.known_mask.to(device)

    if given.base:
        data[model.attr_name] = given.base.values.to(device)
    elif given.deep_walk:
        console.progress("training DeepWalk")
        data[model.attr_name] = given.deep_walk.fit_embed(data).to(device)
        given.deep_walk.to_empty(device="cpu")  # Frees its tables. A check trains new ones.
    console.progress("refining")
    refined = refine_all(model, data, known_mask, k=given.k, fit=not args.model)

    known_names = list(compress(given.names, known_mask.tolist()))
    _show_report(console, "tail", refined.tail_report, known_names)
    _show_report(console, "new", refined.new_report, given.names)
    console.result("notes", "\n".join(notes := _notes(given, refined)), notes)
    steps.write(args, console, refined.z, given.names)
    if args.save_model:
        columns = (given.features and given.features.column_names) or []
        z = refined.known[model.attr_name]
        store_refiner(args.save_model, model, z, known_names, given.k, columns)
        console.result("model", f"Saved the refiner to {args.save_model}.", str(args.save_model))
    return given, refined


def _show_evidence(args: Namespace, console: Console, given: Inputs, refined: Refinement) -> None:
    results = []
    if given.labels:
        console.progress("scoring on the labels")
        results.append(refined.accuracy(given.labels.values, given.model.attr_name))
        evidence.show(console, "accuracy", results[-1])
    if args.check and given.deep_walk:
        console.progress("training again, with some links hidden")
        seed = int(torch.randint(1 << 62, ()))
        try:
            results.append(
                check_on_links(given.model, given.deep_walk, given.data, k=given.k, seed=seed)
            )
        except ValueError as error:
            raise ValueError(
                f"{args.output} is written, but with links hidden, the check failed. {error}"
            ) from error
        evidence.show(console, "links", results[-1])
    if args.plot:
        evidence.plot(args.plot, console, results[0])


def _show_report(
    console: Console, kind: str, report: RefinementReport | None, names: list[str]
) -> None:
    if report is None:
        return
    left = {why: [names[i] for i in n_id.tolist()] for why, n_id in report.unrefined.items()}
    weights = ", ".join(f"{source} {share:.2f}" for source, share in report.weights.items())
    verb, fate = ("Refined", "Left") if kind == "tail" else ("Embedded", "Gave the centroid to")
    lines = [f"{verb} {report.num_refined:,} {kind} node(s), with the weights: {weights}."]
    lines += [f"{fate} {len(ids):,} ({listed(ids)}): {why}." for why, ids in left.items()]
    value = {"num_refined": report.num_refined, "unrefined": left, "weights": report.weights}
    console.result(f"{kind}_nodes", "\n".join(lines), value)


def _notes(given: Inputs, refined: Refinement) -> list[str]:
    notes = []
    if refined.new_report:
        notes.append("For the tail nodes, only links to nodes with a base row were counted.")
    if given.features and refined.tail_report and refined.tail_report.weights["features"] == 0:
        notes.append(
            "The features got no weight. They must vary, cover 5 heads or more, and agree with the "
            "links when the refiner is fitted."
        )
    if not refined.known.tail_mask.any():
        notes.append(f"No node has {given.k} neighbors or fewer. Raise -k.")
    return notes
