from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import tgx
from tgx.cli.console import describe
from tgx.cli.file_options import add_file_options
from tgx.cli.methods import METHODS, method_name

_MAX_SEED = 2**63 - 1


def _file(text: str) -> Path:
    if text.endswith("/"):  # A Path would forget that.
        raise ArgumentTypeError(f"{text!r} names a folder, not a file")
    return Path(text)


_FILE: dict[str, Any] = {"metavar": "FILE", "type": _file}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"tgx: error: {describe(ValueError(message))}. See {self.prog} --help.\n")


def build_parser() -> ArgumentParser:
    parser = _Parser("tgx", description="Embeds graphs, and refines the rows of their tail nodes.")
    parser.set_defaults(seed=None, device="cpu", quiet=False, json=False, traceback=False)
    _add_common(parser)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str, usage: str) -> ArgumentParser:
        usage = f"tgx {name} EDGES {usage}[options]"
        description = f"{text[0].upper()}{text[1:]}."
        sub = commands.add_parser(
            name, help=text, description=description, usage=usage, allow_abbrev=False
        )
        sub.add_argument("edges", metavar="EDGES", type=Path, help="the graph's file")
        return sub

    _add_refine(command("refine", "write better rows for tail nodes and new nodes", "-o OUT "))
    _add_embed(command("embed", "write a row for every node", "-o OUT --method NAME "))
    inspect = command("inspect", "show how a graph is read, and its degrees", "")
    _add_k(inspect, 5)
    _add_common(inspect)
    add_file_options(inspect)
    return parser


def _add_refine(parser: ArgumentParser) -> None:
    _add_output(parser)
    add = parser.add_argument
    add("--embeddings", **_FILE, help="the base rows (default: train DeepWalk)")
    add("--features", **_FILE, help="node features, which help most")
    add("--labels", **_FILE, help="print accuracy before and after; never used in training")
    add("--check", action="store_true", help="train again without some links, and rank those")
    add("--plot", **_FILE, help="save the accuracy by degree, or with no labels that of --check")
    add("--save-model", **_FILE, help="store the refiner, with its base rows")
    add("--model", **_FILE, help="use a stored refiner, with no training")
    _add_k(parser, None)
    add("--dim", metavar="N", type=_whole(1), help="the width of DeepWalk's rows (default: 128)")
    _add_settings(parser, "--set", "MetaTailRefiner, such as epochs=10")
    _add_settings(parser, "--base-set", "DeepWalk, such as q=0.5")
    _add_common(parser)
    add_file_options(parser, "embeddings", "features", "labels")


def _add_embed(parser: ArgumentParser) -> None:
    _add_output(parser)
    add = parser.add_argument
    methods = f"{', '.join(METHODS)} (default: deepwalk)"
    add(
        "--method",
        metavar="NAME",
        type=method_name,
        choices=METHODS,
        default="deepwalk",
        help=methods,
    )
    add("--features", **_FILE, help="node features")
    add("--labels", **_FILE, help="the labels to train on; classes may be missing")
    add("--dim", metavar="N", type=_whole(1), help="the width; rect and extend-rect join two of it")
    _add_settings(parser, "--set", "the method, such as epochs=10")
    _add_common(parser)
    add_file_options(parser, "features", "labels")


def _add_output(parser: ArgumentParser) -> None:
    text = "OUT.npz, OUT.parquet, or else word2vec text"
    parser.add_argument("-o", "--output", metavar="OUT", type=_file, required=True, help=text)


def _add_k(parser: ArgumentParser, default: int | None) -> None:
    text = "the largest degree of a tail node (default: 5)"
    parser.add_argument("-k", "--k", type=_whole(0), default=default, help=text)


def _add_settings(parser: ArgumentParser, flag: str, owner: str) -> None:
    text = f"an option of {owner}; may be repeated"
    parser.add_argument(
        flag, metavar="NAME=VALUE", type=_setting, action="append", default=[], help=text
    )


def _add_common(parser: ArgumentParser) -> None:
    # With no defaults here, these work both before and after the command's name.
    add = parser.add_argument_group("general", argument_default=SUPPRESS).add_argument
    add("--seed", metavar="N", type=_whole(0, _MAX_SEED), help="give the same result each time")
    add("--device", help="a torch device, such as cuda (default: cpu)")
    add("-q", "--quiet", action="store_true", help="show no progress")
    add("--json", action="store_true", help="print the results as one JSON object")
    add("--traceback", action="store_true", help="show where an error arose")
    add("--version", action="version", version=f"tgx {tgx.__version__}")


def _whole(low: int, high: int = 2**31 - 1) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise ArgumentTypeError(f"{text!r} is no whole number from {low} to {high:,}")
        return int(text)

    return parse


def _setting(text: str) -> tuple[str, Any]:
    name, is_pair, value = text.partition("=")
    if not is_pair:
        raise ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    name, words = name.replace("-", "_"), {"true": True, "false": False, "none": None}
    for parse in (int, float):
        with suppress(ValueError):
            return name, parse(value)
    return name, words.get(value.lower(), value)
