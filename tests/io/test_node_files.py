"""Labels and features, which are joined to the nodes by id."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

from tgx.io import ReadError, UnmatchedIdsWarning, read_features, read_labels

NODES = ["007", "7", "NA"]


def labels_of(result):
    y, names = result.values, result.class_names
    if y.dim() == 1:
        return [names[c] if c >= 0 else None for c in y.tolist()]
    return [{names[c] for c in row.nonzero().flatten()} for row in y]


@pytest.mark.parametrize(
    "text",
    [
        "NA red\n007 blue\n",
        "\ufeffNode;Class\r\n007;blue\r\n\r\nNA;red\r\n7;",
        "Our labels\nid,age,label\nNA,3,red\n007,4,blue\n",
        "label,node_id\nred,NA\nblue,007\n",
        ",id,colour\n0,NA,red\n1,007,blue\n",
        ",0\nNA,red\n007,blue\n",
        "cluster,user_id\nred,NA\nblue,007\n",
        '"id" "label"\n"1" "NA" "red"\n"2" "007" "blue"\n',
        "NA\tred\n007\tblue\nNA\tred\n",
    ],
    ids=repr,
)
def test_one_label_a_node(file, text):
    assert labels_of(read_labels(file(text), NODES)) == ["blue", None, "red"]


@pytest.mark.parametrize(
    ("text", "name", "options"),
    [
        ("NA 0 1\n007 1\n7\n", "y.txt", {}),
        ("NA,0\n007,1\nNA,1\n", "y.csv", {}),
        ("id,labels\nNA,0,1\n007,1,\n", "y.csv", {}),
        ("id,label1,label2\nNA,0,1\n007,1,\n", "y.csv", {}),
        ("id,0,1\nNA,1,1\n007,0,1\n7,0,0\n", "y.csv", {}),
        ("NA 1 1\n007 0 1\n", "y.txt", {}),
        ("NA,0|1\n007,1\n", "y.csv", {"separator": "|"}),
        ("NA\n007\tNA\n", "y.cmty", {}),
    ],
    ids=repr,
)
def test_several_labels_a_node(file, text, name, options):
    assert labels_of(read_labels(file(text, name), NODES, **options)) == [{"1"}, set(), {"0", "1"}]


def test_numbered_classes_keep_their_order_and_a_first_node_is_no_header(file):
    result = read_labels(file("a,unknown\nb,10\nc,9\n"), "abc")
    assert labels_of(result) == ["unknown", "10", "9"]
    assert read_labels(file("a,10\nb,9\n"), "ab").values.tolist() == [1, 0]


def test_labels_from_parquet_and_matrices(tmp_path):
    frame = pd.DataFrame({"tags": [["x", "y"], ["y"]]}, index=["NA", "007"])
    frame.to_parquet(tmp_path / "y.parquet")
    assert labels_of(read_labels(tmp_path / "y.parquet", NODES)) == [{"y"}, set(), {"x", "y"}]
    np.savez(tmp_path / "y.npz", labels=[1, -1], node_names=["NA", "7"], class_names=["p", "q"])
    assert labels_of(read_labels(tmp_path / "y.npz", NODES)) == [None, None, "q"]
    scipy.io.savemat(
        tmp_path / "y.mat", {"group": sparse.csc_array([[1, 1], [0, 1]]), "g": [4.0, 2]}
    )
    assert labels_of(read_labels(tmp_path / "y.mat", "10")) == [{"1"}, {"0", "1"}]
    assert labels_of(read_labels(tmp_path / "y.mat", "10", key="g")) == ["2", "4"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("NA,a|b\n007,a\n7,b\n", r"one label or several\. Try separator='\|'"),
        ("id,age,town\nNA,3,Rome\n", r"unclear .* Try columns=\['town'\]"),
        ("id,age,label\nNA,3,a,b\n7,3,a\n", "row of 'NA' has more fields"),
        ("x a\ny b\n", "shares no id with the graph. It has 'x', 'y', and the graph has '007'"),
        (",account,label\n0,NA,a\n1,7,b\n", "id_column=0 or id_column=1"),
        ("NA 0 1 0 0 a\n7 1 0 0 0 b\n", r"columns=\[5\]"),
        ("id,tags\nNA,['a']\n", "list as text"),
        ("NA,a\n,b\n7,b\n", "line 2: the id"),
    ],
)
def test_unclear_labels_are_refused(file, text, message):
    with pytest.raises(ReadError, match=message):
        read_labels(file(text), NODES)


@pytest.mark.parametrize(
    "text",
    [
        "NA 3 4.5\n007 1 -2\n",
        "2 2\nNA 3 4.5\n007 1 -2\n",
        "name;a;b\r\nNA;3;4,5\r\n007;1;-2",
        ",0,1\nNA,3,4.5\n007,1,-2\n",
        "a,b,id\n3,4.5,NA\n1,-2,007\n",
        "id,a,label,town,b,y\nNA,3,0,Rome,4.5,0\n007,1,1,Oslo,-2,1\n",
        "NA 3 4.5\n007 1 -2\nNA 3 4.5\n",
    ],
    ids=repr,
)
def test_features_follow_their_ids(file, text):
    result = read_features(file(text), NODES)
    assert result.values.tolist() == [[1, -2], [0, 0], [3, 4.5]]
    assert result.found_mask.tolist() == [True, False, True] and result.missing == ["7"]


def test_one_feature_a_node_is_no_word2vec_header(file):
    assert read_features(file("1 1\n0 5\n"), "01").values.tolist() == [[5], [1]]


def test_a_row_whose_id_is_a_hashtag_is_no_comment(file):
    result = read_features(file("% note\n#py 1 2\nann 3 4\n"), ["ann", "#py"])
    assert result.values.tolist() == [[3, 4], [1, 2]]


def test_ids_in_a_frames_index_or_beside_a_matrix_are_used(tmp_path):
    frame = pd.DataFrame({"a": [2, 0, 1]}, index=pd.RangeIndex(3, name="who"))
    frame.to_parquet(tmp_path / "x.parquet")
    arrays = {"ids": [1.0, 2, 0], "values": [[0], [1], [2]]}
    np.savez(tmp_path / "x.npz", **arrays)
    scipy.io.savemat(tmp_path / "x.mat", arrays)
    for name in ("x.parquet", "x.npz", "x.mat"):
        assert read_features(tmp_path / name, "012").values.tolist() == [[2], [0], [1]]


def test_captions_are_no_classes(file):
    with pytest.raises(ReadError, match="no two nodes"):
        read_labels(
            file("Id,Label,part\n" + "".join(f"{i},n{i},0\n" for i in range(30))), range(30)
        )


def test_features_from_parquet_and_sparse_files(tmp_path):
    frame = pd.DataFrame({"a": [3, 1], "b": [True, False], "c": [[0.5], [2]]}, index=["NA", "007"])
    frame.to_parquet(path := tmp_path / "x.parquet")
    assert read_features(path, NODES).values.tolist() == [[1, 0, 2], [0, 0, 0], [3, 1, 0.5]]
    assert read_features(path, NODES, columns=["b"]).values.tolist() == [[0], [0], [1]]
    sparse.save_npz(path := tmp_path / "x.npz", sparse.csr_array([[0, 1], [2, 0]]))
    x = read_features(path, ["1", "new", "0"]).values
    assert x.is_sparse and x.to_dense().tolist() == [[2, 0], [0, 0], [0, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("NA 1 2\n7 3 x\n", "line 2: 'x' in column 2 is not a number"),
        ("NA,1,2\n7,,4\n", "line 2: '' in column 1"),
        ("NA 1 2\n7 3 nan\n", "line 2: 'nan'"),
        ("NA 1 2\n7 3 4\nNA 1 5\n", r"1 id\(s\) recur with different rows: 'NA'"),
        ('id,degree,z\nNA,1,"[0.1, 0.2]"\n', "lists as text"),
        ("NA red\n7 blue\n", "no column of numbers"),
    ],
)
def test_bad_features_are_refused(file, text, message):
    with pytest.raises(ReadError, match=message):
        read_features(file(text), NODES)


@pytest.mark.parametrize("read", [read_labels, read_features])
def test_unmatched_and_repeated_ids_are_counted_and_named(file, read):
    with pytest.warns(UnmatchedIdsWarning, match=r"2 id\(s\) are not in the graph \('07', 'na'\)"):
        result = read(file("07 1\n7 2\nna 3\n7 2\n"), NODES)
    assert (result.missing, result.unmatched, result.repeated) == (
        ["007", "NA"],
        ["07", "na"],
        ["7"],
    )
    assert "1 id(s) are repeated ('7')" in str(result)


def test_ids_that_count_from_another_start_are_not_joined_silently(file):
    path = file("".join(f"{i + 1} {i}.5\n" for i in range(30) if i != 9))
    with pytest.raises(ReadError, match=r"'30'.* id_offset=-1 or id_offset=0"):
        read_features(path, range(30))
    assert read_features(path, range(30), id_offset=-1).values[:2].tolist() == [[0.5], [1.5]]
    with pytest.warns(UnmatchedIdsWarning):
        assert read_features(path, range(30), id_offset=0).values[:2].tolist() == [[0], [0.5]]
