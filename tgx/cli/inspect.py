from argparse import Namespace
from dataclasses import asdict

from tgx.cli import steps
from tgx.cli.console import Console
from tgx.workflow import GraphStats


def run(args: Namespace, console: Console) -> None:
    stats = GraphStats.of(steps.read_graph(args, console)[0], args.k)
    console.result("graph", f"\n{stats}", asdict(stats))
