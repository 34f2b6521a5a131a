import json
from types import SimpleNamespace

import pytest
import torch

from tgx.cli import main
from tgx.io import write_embeddings


@pytest.fixture
def tgx(capsys, tmp_path, monkeypatch):
    """Runs a command line in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        try:
            status = main([*line.split(), *map(str, more)])
        except SystemExit as stop:
            status = stop.code
        finally:
            torch.use_deterministic_algorithms(False)
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in line and status == 0 else None
        return SimpleNamespace(status=status, out=out, err=err, json=parsed)

    return run


@pytest.fixture
def files(embedded, tmp_path):
    """The planted graph as a user's files, each with its rows in another order."""
    names = embedded.names = [f"n{i}" for i in range(600)]
    edges = "".join(f"n{u},n{v}\n" for u, v in embedded.edge_index.t().tolist() if u < v)
    (tmp_path / "edges.csv").write_text(f"source,target\n{edges}")
    labels = [f"n{i},class {y}\n" for i, y in enumerate(embedded.y.tolist())]
    (tmp_path / "labels.csv").write_text("".join(labels[::-1]))
    for name, rows in (("base.emb", embedded.z), ("x.parquet", embedded.x)):
        order = torch.randperm(600)
        write_embeddings(tmp_path / name, rows[order], [names[i] for i in order])
    return embedded
