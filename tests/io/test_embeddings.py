import errno
import os

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.io.ids import AWKWARD, any_ids, unspaced_ids
from tgx.io import ReadError, UnmatchedIdsWarning, read_embeddings, write_embeddings

FORMATS = ["z.emb", "z.txt.gz", "z.npz", "z.parquet"]


@pytest.mark.parametrize("name", FORMATS)
@given(draw=st.data())
def test_ids_and_rows_come_back_exactly(tmp_path_factory, name, draw):
    ids = any_ids | st.just("two\nlines") if name in FORMATS[2:] else unspaced_ids
    names = draw.draw(st.lists(ids, min_size=1, unique=True))
    values = st.floats(width=32, allow_nan=False, allow_infinity=False)
    z = torch.tensor(
        draw.draw(arrays("f4", (len(names), draw.draw(st.integers(1, 4))), elements=values))
    )
    write_embeddings(path := tmp_path_factory.mktemp("rows") / name, z, names)
    assert read_embeddings(path).node_names == names
    assert read_embeddings(path, names[::-1]).values.equal(z.flip(0))


def test_gensim_reads_ours_and_we_read_gensims(tmp_path):
    KeyedVectors = pytest.importorskip("gensim").models.KeyedVectors
    names = [*AWKWARD, "#tag", '"quoted', "a,b", "no\u00a0break"]
    z = torch.randn(len(names), 5)
    write_embeddings(tmp_path / "ours", z, names)
    vectors = KeyedVectors.load_word2vec_format(tmp_path / "ours")
    assert vectors.index_to_key == names and np.array_equal(vectors.vectors, z.numpy())
    vectors.save_word2vec_format(tmp_path / "theirs")
    assert read_embeddings(tmp_path / "theirs", names).values.equal(z)


def test_numpy_and_pandas_read_ours(tmp_path):
    z = torch.tensor([[1, 2], [3, 4]], dtype=torch.bfloat16).t()
    for name in FORMATS[2:]:
        write_embeddings(tmp_path / name, z, ["007", "NA"])
    stored, frame = np.load(tmp_path / "z.npz"), pd.read_parquet(tmp_path / "z.parquet")
    assert stored["node_names"].tolist() == frame["id"].tolist() == ["007", "NA"]
    assert stored["z"].tolist() == np.stack(frame["embedding"]).tolist() == [[1, 3], [2, 4]]


def test_word2vec_as_people_save_it_and_a_missing_row(file):
    with pytest.warns(UnmatchedIdsWarning, match=r"not in the file \('c'\)"):
        result = read_embeddings(file("\ufeff\r\n2 2\r\nb 1 2 \r\n\r\na 3 4 "), "abc")
    assert result.values.tolist() == [[3, 4], [1, 2], [0, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1000000000000 2\na 1 2\n", "line 1: it claims 1,000,000,000,000 rows of 2"),
        ("1 1000000000000\na 1 2\n", "line 1: it claims 1 rows of 1,000,000,000,000"),
        ("3 2\na 1 2\nb 3 4\n", "but 2 rows of 2 follow"),
        ("3 2\na 1 2\nb 3 4\nc 5\n", "line 4: found 2 field"),
    ],
)
def test_a_cut_or_lying_word2vec_file_is_refused(file, text, message):
    with pytest.raises(ReadError, match=message):
        read_embeddings(file(text))


def test_no_row_of_a_glove_file_is_a_header_or_a_comment(file):
    assert read_embeddings(file("name 0.1 0.2\n# 1 2\nb 3 4\n")).node_names == ["name", "#", "b"]


def test_a_row_of_nan_in_an_archive_is_refused_by_its_id(tmp_path):
    np.savez(tmp_path / "z.npz", z=[[1.0], [np.nan]], node_names=["a", "b"])
    with pytest.raises(ReadError, match="row of 'b' holds NaN"):
        read_embeddings(tmp_path / "z.npz")


@pytest.mark.parametrize(
    ("name", "ids", "message"),
    [
        ("z.emb", ["a", "New York"], "'New York'.*Parquet"),
        ("z.emb", ["a", "b\r"], "Parquet"),
        ("z.npz", ["a", "b\0"], "Parquet"),
        ("z.npz", ["a", "a"], "several nodes"),
        ("z.npz", ["a", ""], "empty"),
        ("z.npz", ["a"], "1 node names for 2 rows"),
        ("z.csv", ["a", "b"], r"\.npz, \.parquet"),
        ("z.npy", ["a", "b"], r"\.npz, \.parquet"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, name, ids, message):
    with pytest.raises(ValueError, match=message):
        write_embeddings(tmp_path / name, torch.ones(2, 3), ids)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
@pytest.mark.parametrize("name", FORMATS)
def test_a_failed_write_leaves_the_old_file_and_no_other(file, monkeypatch, name, failure):
    def fail(_):
        raise failure

    path = file("old", name)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        write_embeddings(path, torch.ones(1, 1), "a")
    assert path.read_text() == "old" and list(path.parent.iterdir()) == [path]


def test_a_replaced_file_keeps_its_mode_and_its_links(file, tmp_path):
    (path := file("old")).chmod(0o600)
    (link := tmp_path / "link").symlink_to(path)
    write_embeddings(link, torch.ones(1, 1), "a")
    assert path.read_text() == "1 1\na 1\n" and link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
