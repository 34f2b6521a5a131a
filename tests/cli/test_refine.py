from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from matplotlib.image import imread
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from tgx.io import read_embeddings, write_embeddings
from tgx.nn import DeepWalk, MetaTailRefiner
from tgx.workflow.stored_refiner import StoredRefiner

QUICK = "refine edges.csv --set epochs=1"


def rows(path, data):
    return read_embeddings(path, data.names).values


def test_it_refines_by_id_and_its_evidence_is_that_of_the_written_rows(tgx, files):
    given = "--embeddings base.emb --features x.parquet --labels labels.csv"
    result = tgx(f"{QUICK} -o out.npz {given} --plot p.png --json --seed 0")
    z, heads, tails = rows("out.npz", files), files.head_mask, files.tail_mask
    assert z[heads].equal(files.z[heads]) and (z != files.z).any(dim=1)[tails].all()
    probe = LogisticRegression(max_iter=2000).fit(z[heads].double(), files.y[heads])
    scores = result.json["accuracy"]["scores"]
    for name, own in (("base", files.z), ("refined", z)):
        expected = 100 * probe.score(own[tails].double(), files.y[tails])
        assert scores[name]["accuracy"] == pytest.approx(expected)
    assert result.json["tail_nodes"]["weights"]["features"] > 0
    assert result.json["labels"]["class_names"] == [f"class {i}" for i in range(4)]
    assert imread("p.png").std() > 0 and "refining" in result.err


def test_labels_never_change_the_rows_and_a_seed_repeats_them(tgx, files):
    for name, more in (("a", "--seed 1"), ("b", "--seed 1 --labels labels.csv"), ("c", "--seed 2")):
        result = tgx(f"{QUICK} -o {name} --dim 8 --features x.parquet -q {more}")
        assert result.err == "" and ("accuracy by degree" in result.out) == (name == "b")
    assert Path("a").read_text() == Path("b").read_text() != Path("c").read_text()
    assert rows("a", files).shape == (600, 8)


def test_nodes_that_the_embedding_lacks_are_new_nodes(tgx, files):
    is_new = torch.arange(600) % 10 == 0
    old = [name for i, name in enumerate(files.names) if i % 10]
    write_embeddings("old.emb", files.z[~is_new], old)
    x = sparse.csr_array(files.x.numpy())
    parts = {f"x_{key}": getattr(x, key) for key in ("data", "indices", "indptr", "shape")}
    np.savez("x.npz", node_names=files.names, **parts)
    result = tgx(f"{QUICK} -o out --embeddings old.emb --features x.npz --labels labels.csv --json")
    assert sorted(result.json["embeddings"]["missing"]) == sorted(files.names[::10])
    assert result.json["new_nodes"]["num_refined"] == 60
    heads = files.head_mask & ~is_new
    assert rows("out", files)[heads].equal(files.z[heads])
    z, center = rows("out", files)[is_new], files.z.mean(dim=0)
    assert torch.cosine_similarity(z - center, files.z[is_new] - center).mean() > 0.5


def test_with_no_labels_it_checks_itself_on_hidden_links(tgx, files):
    result = tgx(
        f"{QUICK} -o out --embeddings base.emb --features x.parquet --plot p.svg --json --seed 0"
    )
    scores = result.json["links"]["scores"]
    assert 45 < scores["base"]["mrr"] < 85  # Chance is 41, and rows that saw the links reach 99.
    assert scores["refined"]["mrr"] > scores["base"]["mrr"]
    assert "mrr" in Path("p.svg").read_text()


def test_a_saved_model_repeats_its_rows_and_embeds_later_nodes(tgx, files, monkeypatch):
    tgx(f"{QUICK} -o first --dim 8 -k 3 --save-model m.tgx")
    monkeypatch.delattr(MetaTailRefiner, "loader")
    monkeypatch.delattr(DeepWalk, "loader")
    tgx("refine edges.csv -o second --model m.tgx")
    assert Path("first").read_text() == Path("second").read_text()

    hubs = files.edge_index[0].bincount().topk(2).indices.tolist()
    with Path("edges.csv").open("a") as file:
        file.write(f"late,n{hubs[0]}\nlate,n{hubs[1]}\n")
    result = tgx("refine edges.csv -o third --model m.tgx --json")
    assert result.json["new_nodes"]["num_refined"] == 1
    z = read_embeddings("third", [*files.names, "late"]).values
    torch.testing.assert_close(z[:600], rows("first", files))
    assert result.json["stored_rows"]["missing"] == ["late"]
    tgx("refine edges.csv -o fourth --model m.tgx --embeddings first")
    assert Path("fourth").read_text() == Path("third").read_text()


def test_a_saved_model_keeps_its_threshold_and_asks_for_its_features(tgx, files):
    frame = pd.DataFrame(files.x.numpy(), files.names).add_prefix("f")
    frame.to_csv("x.csv")
    frame.iloc[:, ::-1].to_csv("reversed.csv")
    k = next(k for k in range(5, 99) if k + 1 not in files.edge_index[0].bincount())
    tgx(f"{QUICK} -o out --embeddings base.emb --features x.csv --save-model m.tgx -k {k}")
    assert StoredRefiner.load(Path("m.tgx")).k == k
    assert "fitted with 32 features" in tgx("refine edges.csv -o b --model m.tgx").err
    assert "in that order" in tgx("refine edges.csv -o b --model m.tgx --features reversed.csv").err
    assert tgx("refine edges.csv -o b --model m.tgx --features x.csv").status == 0


def test_a_saved_model_refuses_another_embedding_space(tgx, files):
    tgx(f"{QUICK} -o out --embeddings base.emb --save-model m.tgx")
    write_embeddings("turned", files.z.roll(1, dims=1), files.names)
    assert "another embedding" in tgx("refine edges.csv -o x --model m.tgx --embeddings turned").err
    assert "width 16" in tgx("refine edges.csv -o x --model m.tgx --embeddings x.parquet").err


def test_a_refiner_that_python_saved_works_on_its_base(tgx, files):
    model = MetaTailRefiner(16, epochs=1, use_features=False).fit(files)
    model.save("m.tgx")
    assert "no base rows" in tgx("refine edges.csv -o out --model m.tgx").err
    tgx("refine edges.csv -o out --model m.tgx --embeddings base.emb")
    # The command numbers the nodes in another order, and so samples other neighbors.
    z = model.embed(files)
    assert (rows("out", files) - z).norm() < 0.2 * (files.z - z).norm()


def test_weights_and_walk_options_reach_deepwalk(tgx, files):
    lines = Path("edges.csv").read_text().splitlines()[1:]
    Path("w.csv").write_text("".join(f"{line},{1 + i % 7}\n" for i, line in enumerate(lines)))
    for name, more in {
        "a": "edges.csv",
        "b": "w.csv",
        "c": "w.csv --no-weight",
        "d": "edges.csv --base-set q=4",
    }.items():
        tgx(f"refine {more} -o {name} --dim 4 --set epochs=0 --seed 0")
    a, b, c, d = (Path(name).read_text() for name in "abcd")
    assert a == c and len({a, b, d}) == 3
