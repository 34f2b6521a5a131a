import os
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.graphs import assert_same_graph
from tgx.datasets import PPI, BlogCatalog, Citeseer, Cora, Email, Flickr, Wiki
from tgx.datasets.download import MIRROR_VARIABLE
from tgx.transforms import TailSplit

pytestmark = pytest.mark.filterwarnings("ignore:.*differs from the published file")


def place(root, name, files):
    (root / name / "raw").mkdir(parents=True)
    for file, content in files.items():
        (root / name / "raw" / file).write_bytes(content)


@pytest.mark.parametrize(
    ("dataset", "sizes"),
    [
        (Wiki, (2405, 11_596, 1165, 17, 4973)),
        (Email, (1005, 16_064, 642, 42, 0)),
        (Citeseer, (3312, 4536, 124, 6, 3703)),
        (Cora, (2708, 5278, 0, 7, 1433)),
        (PPI, (3890, 37_845, 894, 50, 0)),
        (BlogCatalog, (10_312, 333_983, 0, 39, 0)),
    ],
)
def test_real_graphs_have_their_published_sizes(real, dataset, sizes):
    data = real(dataset)
    source, target = data.edge_index
    links, loops = (source < target).sum(), (source == target).sum()
    classes = len(data.y.unique()) if data.y.dim() == 1 else data.y.size(1)
    assert (data.num_nodes, links, loops, classes, data.num_features) == sizes
    assert data.is_undirected()


def test_flickrs_parser_on_blogcatalog_equals_its_matlab_form(tmp_path, real):
    mirror = Path(os.environ.get(MIRROR_VARIABLE, ""))
    archive = mirror / "other/blogcatalog_csv/BlogCatalog-dataset.zip"
    if not archive.exists():
        pytest.skip(f"no BlogCatalog files under {MIRROR_VARIABLE}")
    with ZipFile(archive) as files:
        names = [file.name for file in Flickr.files]
        place(tmp_path, "Flickr", {n: files.read(f"BlogCatalog-dataset/data/{n}") for n in names})
    assert_same_graph(Flickr(tmp_path)[0], real(BlogCatalog))


def test_flickrs_ids_count_from_one(tmp_path):
    files = {"nodes.csv": b"1\n2\n3", "groups.csv": b"1\n2", "edges.csv": b"2,1"}
    place(tmp_path, "Flickr", files | {"group-edges.csv": b"1,1\n1,2\n3,2"})
    data = Flickr(tmp_path)[0]
    assert data.y.tolist() == [[1, 1], [0, 0], [0, 1]]
    assert (data.num_nodes, data.edge_index.tolist()) == (3, [[0, 1], [1, 0]])


def test_a_resaved_file_gives_the_same_graph_with_a_warning(tmp_path):
    edges, labels = b"\xef\xbb\xbf0\t1 \r\n\r\n2 2", b"2 7\n0 5\n\n1 6\n"
    place(tmp_path, "Email", {"edges.txt": edges, "labels.txt": labels})
    with pytest.warns(UserWarning, match="differs from the published file"):
        data = Email(tmp_path)[0]
    assert data.edge_index.tolist() == [[0, 1, 2], [1, 0, 2]]
    assert data.y.tolist() == [5, 6, 7]


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("edges.txt", b"0 1\n1", "number of columns"),
        ("edges.txt", b"0 1 1", "expected 2 column"),
        ("edges.txt", b"0 2", "id 2 is out of range"),
        ("edges.txt", b"0 1\n#N/A 1", "could not convert"),
        ("edges.txt", b"", "no data"),
        ("labels.txt", b"0 0\n0 1", "one line for each node"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, file, content, cause):
    place(tmp_path, "Email", {"edges.txt": b"0 1", "labels.txt": b"0 0\n1 0"} | {file: content})
    with pytest.raises(ValueError, match=f"{file}: .*{cause}"):
        Email(tmp_path)


@pytest.mark.parametrize("dataset", [Cora, PPI])
def test_a_damaged_archive_is_named(tmp_path, dataset):
    place(tmp_path, dataset.name, {dataset.files[0].name: b"<html>Not found</html>"})
    with pytest.raises(ValueError, match=f"Could not read .*{dataset.files[0].name}"):
        dataset(tmp_path)


def test_a_pre_transform_is_stored_apart_from_pygs_files(tmp_path):
    place(tmp_path, "Email", {"edges.txt": b"0 1\n0 2", "labels.txt": b"0 0\n1 0\n2 0"})
    for _ in range(2):
        assert Email(tmp_path, pre_transform=TailSplit(1))[0].head_mask.tolist() == [1, 0, 0]
    assert not (tmp_path / "Email/processed").exists()
