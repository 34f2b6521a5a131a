import io
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse

from tests.io.ids import edges_of
from tgx.io import ReadError, from_networkx, from_pandas, from_scipy, read_graph

# The last node is isolated.
DENSE = np.array([[0, 2, 0, 0], [0, 0, 0.5, 0], [1, 0, 0, 0], [0, 0, 0, 0]])
CSR = sparse.csr_array(DENSE)
PARTS = {"data": CSR.data, "indices": CSR.indices, "indptr": CSR.indptr, "shape": CSR.shape}
BANNER = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("name", "write", "first"),
    [
        ("g.mtx", lambda path: scipy.io.mmwrite(path, CSR), 1),
        ("g.mtx", lambda path: scipy.io.mmwrite(path, DENSE), 1),
        ("g.mat", lambda path: scipy.io.savemat(path, {"group": DENSE[:, :2], "network": CSR}), 0),
        ("g.mat", lambda path: scipy.io.savemat(path, {"mine": DENSE}), 0),
        ("g.npz", lambda path: sparse.save_npz(path, CSR), 0),
        ("g.npz", lambda path: sparse.save_npz(path, CSR.tocsc()), 0),
        ("g.npz", lambda path: np.savez(path, **PARTS), 0),
        ("g.npz", lambda path: np.savez(path, y=[1], **{f"adj_{k}": PARTS[k] for k in PARTS}), 0),
    ],
)
def test_matrix_files_keep_weights_direction_and_isolated_nodes(tmp_path, name, write, first):
    write(tmp_path / name)
    data, (a, b, c, d) = read_graph(tmp_path / name), map(str, range(first, first + 4))
    assert sorted(edges_of(data)) == [(a, b, 2), (b, c, 0.5), (c, a, 1)]
    assert data.node_names == [a, b, c, d]
    assert read_graph(tmp_path / name, weight=False).edge_weight is None


def test_a_symmetric_matrix_market_file_as_people_save_it(file):
    text = "\ufeff%%MatrixMarket matrix coordinate pattern symmetric\r\n%\r\n\r\n3 3 1 \r\n\r\n2 1"
    assert sorted(edges_of(read_graph(file(text, "g.mtx")))) == [("1", "2"), ("2", "1")]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("3 3 2\n1 2 1\n\n2 3 -1\n", "line 6: the weight -1 is negative"),
        ("3 3 2\n1 2 1\n\n2 3 nan\n", "line 6: the weight nan"),
        ("3 3 2\n1 2 1\n\n2 3 0,5\n", "line 6: '2 3 0,5' is no entry"),
        ("3 3 2\n1 2 1\n\n2 9 1\n", "line 6: Column index out of bounds"),
        ("3 3 1000000000000\n1 2 1\n", "line 3: it claims 1,000,000,000,000 entries"),
        ("1000000000000 1000000000000 1\n1 2 1\n", "limit of 5,000,000 empty rows"),
        ("2 3 1\n1 2 1\n", "square"),
    ],
)
def test_a_bad_matrix_market_file_names_the_cause(file, body, message):
    with pytest.raises(ReadError, match=rf"g\.mtx.*{message}"):
        read_graph(file(f"{BANNER}% note\n{body}", "g.mtx"))


def test_archives_that_lie_or_pickle_are_refused(tmp_path):
    path = tmp_path / "g.npz"
    for arrays in [
        PARTS | {"indices": [1, 2, 99]},
        PARTS | {"shape": [4, 10**12]},
        PARTS | {"node_names": ["a", "b"]},
        {"adj": np.array([{}], object)},
    ]:
        np.savez(path, **arrays)
        with pytest.raises(ReadError, match=r"g\.npz cannot be read"):
            read_graph(path)
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**12, 4)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("adj.npy", header.getvalue())
    with pytest.raises(ReadError, match=r"g\.npz cannot be read"):
        read_graph(path)


@pytest.mark.parametrize("name", ["g.npz", "g.mat", "g.parquet", "g.mtx", "g.xlsx"])
def test_a_file_that_is_not_what_its_suffix_says_is_refused(file, name):
    with pytest.raises(ReadError, match=name):
        read_graph(file("1 2\n" * 50, name))


def test_the_key_picks_a_matrix_and_text_options_are_refused(tmp_path):
    scipy.io.savemat(path := tmp_path / "g.mat", {"p": DENSE, "q": np.eye(2)})
    with pytest.raises(ReadError, match="key='p' or key='q'"):
        read_graph(path)
    assert edges_of(read_graph(path, key="q")) == [("0", "0"), ("1", "1")]
    with pytest.raises(ReadError, match="'header' does not apply"):
        read_graph(path, key="q", header=True)


def test_from_scipy():
    data = from_scipy(CSR, "abcd")
    assert edges_of(data) == [("a", "b", 2), ("b", "c", 0.5), ("c", "a", 1)]
    assert edges_of(from_scipy(DENSE > 1)) == [("0", "1")]
    with pytest.raises(ValueError, match="row 'a', column 'b': the weight -2"):
        from_scipy(-CSR, "abcd")
    with pytest.raises(ValueError, match="several nodes: 'a'"):
        from_scipy(CSR, "abca")


def test_from_pandas():
    frame = pd.DataFrame({"Weight": [1, 3], "to": [2**63 - 1, 5], "from": ["007", 7]}, index=[8, 9])
    assert edges_of(from_pandas(frame)) == [("007", str(2**63 - 1), 1), ("7", "5", 3)]
    assert edges_of(from_pandas(pd.DataFrame([[1.0, 2.0, 0.5]]))) == [("1", "2", 0.5)]
    categories = pd.DataFrame({"a": ["x"], "b": ["y"]}, dtype="category")
    assert edges_of(from_pandas(categories)) == [("x", "y")]


@given(
    st.lists(st.tuples(*[st.integers(0, 6) | st.integers(-128, 127)] * 2), min_size=1),
    st.tuples(*[st.sampled_from(["int8", "int64", "Int32", "str"])] * 2),
)
@example([(-1, 2), (0, 1)], ("int64", "int64"))
def test_integer_ids_give_the_graph_that_their_text_gives(pairs, dtypes):
    frame = pd.DataFrame(pairs, columns=["source", "target"])
    typed = from_pandas(frame.astype(dict(zip(frame, dtypes, strict=True))))
    assert edges_of(typed) == [(str(a), str(b)) for a, b in pairs]
    assert typed.node_names == from_pandas(frame.astype(str)).node_names


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["a", None], "empty"),
        (pd.array([1, None], "Int64"), "empty"),
        ([1, np.nan], "no exact id"),
        (np.array([1, 16777217], np.float32), "no exact id"),
    ],
)
def test_a_frame_with_a_lost_id_is_refused(column, message):
    with pytest.raises(ReadError, match=f"row 2: .*{message}"):
        from_pandas(pd.DataFrame({"source": column, "target": [1, 2]}))


def test_from_networkx():
    graph = nx.Graph([("b", (1, 2), {"weight": 3}), ("b", 7)])
    graph.add_node("alone")
    data = from_networkx(graph)
    assert data.node_names == ["b", "(1, 2)", "7", "alone"]
    assert sorted(edges_of(data)) == [
        ("(1, 2)", "b", 3),
        ("7", "b", 1),
        ("b", "(1, 2)", 3),
        ("b", "7", 1),
    ]
    assert edges_of(from_networkx(nx.MultiDiGraph([(1, 2), (1, 2)]))) == [("1", "2")] * 2
    assert edges_of(from_networkx(nx.Graph([(1, 1, {"weight": 2})]))) == [("1", "1", 2)]
    with pytest.raises(ValueError, match="several nodes: '1'"):
        from_networkx(nx.Graph([(1, "1")]))
    with pytest.raises(ValueError, match="attribute 'wieght'"):
        from_networkx(graph, weight="wieght")
