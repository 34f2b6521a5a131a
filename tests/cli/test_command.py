import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import torch

from tests.graphs import neighbor_sets
from tests.nn.models import EMBEDDERS
from tgx import __version__
from tgx.cli.methods import METHODS, method_name
from tgx.datasets.download import MIRROR_VARIABLE
from tgx.io import read_embeddings
from tgx.nn import DeepWalk, MetaTailRefiner


def test_help_and_path_errors_load_no_torch(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "tgx", *arguments]
        result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
        assert " torch\n" not in result.stderr and " numpy\n" not in result.stderr
        return result

    assert "--save-model" in run("refine", "--help").stdout
    assert run("--version").stdout == f"tgx {__version__}\n"
    assert run("inspect", "absent").returncode == 1


def test_every_embedder_is_a_method_under_its_own_name_too():
    assert {METHODS[method_name(name)].class_name for name in EMBEDDERS} == EMBEDDERS


@pytest.mark.parametrize("name", METHODS)
def test_every_method_writes_rows_that_tell_the_classes_apart(tgx, files, name):
    method = METHODS[name]
    lines = Path("labels.csv").read_text().splitlines()[::5]
    Path("seen.csv").write_text("\n".join(line for line in lines if line[-1] != "3"))
    more = (
        "--features x.parquet " * method.takes_features + "--labels seen.csv" * method.takes_labels
    )
    more += " --set epochs=80" * (name in ("sdne", "ddgcn", "sage"))
    assert tgx(f"--seed 0 embed edges.csv -o z.npz --method {name} --dim 16 {more}").status == 0
    z = read_embeddings("z.npz", files.names).values
    z = torch.nn.functional.normalize(z - z.mean(dim=0))
    nearest = (z @ z.T).fill_diagonal_(-1).argmax(dim=1)
    assert (files.y[nearest] == files.y).float().mean() > 0.4  # Chance is about 0.25.


def test_inspect_counts_as_plain_python_does(tgx, files):
    with Path("edges.csv").open("a") as file:
        file.write("lone,lone\n")
    degrees = Counter(map(len, [*neighbor_sets(files), ()]))
    stats = tgx("inspect edges.csv -k 3 --json").json["graph"]
    assert stats["num_tail"] == sum(degrees[d] for d in range(4))
    assert (stats["num_isolated"], stats["num_self_loops"]) == (1, 1)
    assert [d for low, high, _ in stats["degrees"] for d in range(low, high + 1)] == list(
        range(max(degrees) + 1)
    )
    assert all(n == sum(degrees[d] for d in range(a, b + 1)) for a, b, n in stats["degrees"])
    out = tgx("inspect edges.csv -k 3").out
    assert "line 1 is the header" in out and f"({stats['num_tail'] / 601:.1%})" in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: COMMAND"),
        ("refine edges.csv", "required: -o"),
        ("refine absent.csv -o out", "absent.csv: No such file"),
        ("refine . -o out", "is a folder"),
        ("refine edges.csv -o no/out", "folder does not exist"),
        ("refine edges.csv -o .", "not a file"),
        ("refine edges.csv -o new/", "names a folder"),
        ("refine edges.csv -o out -k 0 --check", "needs -k 1"),
        ("refine edges.csv -o out --set feature_weight=0.5", "needs --features"),
        ("refine edges.csv -o out --labels same.csv", "fewer than two classes"),
        (
            "refine edges.csv -o out --features both.csv --labels both.csv --labels-columns team",
            "'team' holds the labels",
        ),
        ("refine edges.csv -o -", "stdout"),
        ("refine edges.csv -o ./edges.csv", "never overwritten"),
        ("refine edges.csv -o link --embeddings base.emb", "never overwritten"),
        ("refine edges.csv -o out --save-model out", "two outputs"),
        ("refine edges.csv -o out.csv", ".parquet"),
        ("refine edges.csv -o out --plot p.doc", ".png"),
        ("refine edges.csv -o out --device abacus", "'abacus' cannot be used"),
        ("refine edges.csv -o out --seed -1", "whole number"),
        ("refine edges.csv -o out -k 999", "Lower k"),
        ("refine edges.csv -o out -k 0 --labels labels.csv", "labels no tail node"),
        ("refine edges.csv -o out --set epoch=1", "no option 'epoch'"),
        ("refine edges.csv -o out --set epochs=many", "'epochs' must be an integer"),
        ("refine edges.csv -o out --set use_features=no", "true or false"),
        ("refine edges.csv -o out --base-set q=0", "'q' must be"),
        ("refine edges.csv -o out --embeddings base.emb --dim 4", "--dim does not apply"),
        ("refine edges.csv -o out --embeddings base.emb --base-set q=2", "does not apply"),
        ("refine edges.csv -o out --model labels.csv", "not a model"),
        ("refine edges.csv -o out --labels-header", "needs --labels"),
        ("refine edges.csv -o out --labels latin.csv", "Try --labels-encoding cp1252"),
        ("refine unclear.csv -o out", "Try --header or --no-header"),
        ("refine spaced.csv -o out", r"'\x1b[2J b'"),
        ("embed loops.csv -o out", "no edges between distinct nodes"),
        ("embed edges.csv -o out --method magic", "invalid choice"),
        ("embed edges.csv -o out --method rect", "needs --labels"),
        ("embed edges.csv -o out --features x.parquet", "reads no features"),
    ],
)
def test_a_mistake_gives_one_line_before_any_training(tgx, files, monkeypatch, line, message):
    for model in (DeepWalk, MetaTailRefiner):
        monkeypatch.setattr(model, "fit", lambda *_: pytest.fail("It began to train."))
    Path("link").hardlink_to("base.emb")
    Path("latin.csv").write_bytes("n1,café".encode("cp1252"))
    Path("unclear.csv").write_text("user,film\nann,Up\n")
    Path("spaced.csv").write_text("a,\x1b[2J b\n")
    Path("loops.csv").write_text("a,a\n")
    Path("same.csv").write_text("".join(f"n{i},a\n" for i in range(600)))
    Path("both.csv").write_text(
        "id,age,team\n" + "".join(f"n{i},{i % 7},{i % 3}\n" for i in range(600))
    )
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = tgx(line)
    assert result.status in (1, 2)
    assert result.err.startswith("tgx: error: ") and result.err.count("\n") == 1
    assert message in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_interrupt_gives_one_line_and_keeps_the_old_file(tgx, files, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    Path("out").write_text("old")
    monkeypatch.setattr(DeepWalk, "fit", interrupt)
    result = tgx("embed edges.csv -o out -q")
    assert (result.status, result.err, Path("out").read_text()) == (
        130,
        "tgx: interrupted\n",
        "old",
    )


def test_a_closed_pipe_loses_no_file(files, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [
        sys.executable,
        "-m",
        "tgx",
        "embed",
        "edges.csv",
        "-o",
        "z",
        "--method=mfdw",
        "--dim=2",
    ]
    result = subprocess.run(command, stdout=writer, stderr=writer, cwd=tmp_path, check=False)
    os.close(writer)
    assert result.returncode == 0
    assert (tmp_path / "z").read_text().startswith("600 2\n")


@pytest.mark.parametrize(
    ("name", "num_nodes", "num_links"),
    [
        ("Wiki/raw/Wiki_edgelist.txt", 2405, 11596),
        ("Email/raw/edges.txt", 1005, 16064),
        ("PPI/raw/Homo_sapiens.mat", 3890, 37845),
        ("Cora/raw/cora.npz", 2708, 5278),
    ],
)
def test_published_files_have_their_published_counts(tgx, real, name, num_nodes, num_links):
    path = Path(os.environ[MIRROR_VARIABLE], name)
    if not path.exists():
        pytest.skip("the mirror is no local folder")
    stats = tgx("inspect --json", path).json["graph"]
    assert (stats["num_nodes"], stats["num_links"]) == (num_nodes, num_links)
