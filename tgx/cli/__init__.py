"""The ``tgx`` command. Torch is imported only once the arguments and paths are known to be good."""

import sys
from collections.abc import Sequence
from importlib import import_module

from tgx.cli.console import Console, describe
from tgx.cli.parser import build_parser
from tgx.cli.paths import check_paths

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    args = build_parser().parse_args(argv)
    console = Console(as_json=args.json, quiet=args.quiet)
    try:
        check_paths(args)
        with console:
            import_module(f"tgx.cli.{args.command}").run(args, console)
    except KeyboardInterrupt:
        print("tgx: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except Exception as error:
        if args.traceback:
            raise
        print(f"tgx: error: {describe(error)}", file=sys.stderr)
        return 1
    return 0
