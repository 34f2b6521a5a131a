"""Every public job on small and large graphs, beside a peer or a floor, with its peak memory.

It needs Linux, and about an hour on two cores. A stopped run resumes.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from harness import header, row, start
from sweeping import targets
from sweeping.jobs import EVERY, TABLES
from sweeping.meter import Cost, Limits
from sweeping.runner import Runner


def steps(runner: Runner) -> None:
    graphs, limits = ["tiny"] if runner.args.quick else runner.args.graphs, Limits.measure()
    print(f"\nFloors: {limits.flops / 1e9:.0f} GFLOP/s, and {limits.traffic / 1e9:.0f} GB/s read.")
    sizes = {graph: size_of(runner, graph) for graph in graphs}

    def cell(table: str, name: str, graph: str) -> str:
        job, (num_nodes, num_links, _) = TABLES[table][name], sizes[graph]
        if graph not in (*job.graphs, "tiny"):
            return ""
        own = runner.job(table, name, graph)
        if job.peer is not None:
            return f"{own}, {runner.job(table, name, graph, 'peer').seconds / own.seconds:.1f}x"
        # A link is listed both ways, as two int64 ids.
        more = Cost(0, 0, job.node_flops * num_nodes, 32 * num_links)
        return f"{own}, {100 * (limits.floor(own) + limits.floor(more)) / own.seconds:.0f}%"

    header("graph", "nodes", "links", "largest degree")
    for graph, size in sizes.items():
        row(graph, *(f"{count:,}" for count in size))
    for table, jobs in TABLES.items():
        header(table, "beside", *graphs)
        for name, job in jobs.items():
            if runner.args.methods is None or any(word in name for word in runner.args.methods):
                row(name, job.peer_name, *(cell(table, name, graph) for graph in graphs))


def size_of(runner: Runner, graph: str) -> list[int]:
    data = runner.inputs(graph).data
    return [data.num_nodes, data.num_edges // 2, int(data.edge_index[0].bincount().max())]


PARTS = {
    "steps": steps,
    "growth": targets.growth,
    "refinement": targets.refinement,
    "threads": targets.threads,
    "file-to-file": targets.file_to_file,
    "meta-training": targets.meta_training,
    "cold-starts": targets.cold_starts,
}

if __name__ == "__main__":
    args = start(__doc__, graphs=EVERY, resumes=True, methods=True, parts=list(PARTS))
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) if args.quick else Path(args.root, "sweep").resolve()
        for part in args.only:
            PARTS[part](Runner(args, folder))
