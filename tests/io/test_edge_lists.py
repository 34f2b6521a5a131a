import csv
import gzip
import io
import pickle
import tracemalloc
from itertools import pairwise

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.io.ids import AWKWARD, any_ids, edges_of
from tgx.io import ReadError, lines, read_graph

WEIGHTED = [("1", "2", 0.5), ("2", "3", 2.0), ("10", "1", 1.25)]
NAMED = [("ann", "bob"), ("bob", "cy"), ("cy", "di")]


@pytest.mark.parametrize(
    "text",
    [
        "1 2 0.5\n2 3 2\n10 1 1.25\n",
        "1 2 0.5\n2 3 2\n10 1 1.25",
        "1\t2\t0.5\r\n2\t3\t2\r\n10\t1\t1.25\r\n",
        "1,2,0.5\r2,3,2\r10,1,1.25\r",
        "\ufeff1;2;0.5\n2;3;2\n10;1;1.25\n",
        "1;2;0,5\n2;3;2\n10;1;1,25\n",
        "1 2 0,5\n2 3 2,0\n10 1 1,25\n",
        '1,2,"0,5"\n2,3,2\n10,1,"1,25"\n',
        "\n\n1,2,0.5  \n,,\n \n2, 3, 2\n10 ,1,1.25,\n\n",
        "  1   2 5e-1\n  2\t3   +2.\n 10   1 1.25\n",
        "1\t2 0.5\n2\t3 2\n10\t1 1.25\n",
        "# a comment\n% and another\n1 2 0.5\n# 4 5 1\n#4 5 1\n2 3 2\n10 1 1.25\n",
        "SOURCE,Target,Weight\n1,2,0.5\n2,3,2\n10,1,1.25\n",
        "u v w\n1 2 0.5\n2 3 2\n10 1 1.25\n",
        "Our graph\n\nfrom;to;weight\n1;2;0,5\n2;3;2\n10;1;1,25\n",
        "Our graph,,\nExported,in May,\n,,\nfrom,to,weight\n1,2,0.5\n2,3,2\n10,1,1.25\n",
        "Our big graph\nsrc dst weight\n1 2 0.5\n2 3 2\n10 1 1.25\n",
        "sep=;\nFromNodeId;ToNodeId;weight\n1;2;0.5\n2;3;2\n10;1;1.25\n",
        '"source","target","weight"\n"1","2","0.5"\n"2", "3" ,"2"\n"10","1","1.25"\n',
        "weight,target,note,source\n0.5,2,,1\n2,3,x;y,2\n1.25,1,,10\n",
        "id,node1,node2,weight\n7,1,2,0.5\n8,2,3,2\n9,10,1,1.25\n",
        '"from" "to" "weight"\n"1" 1 2 0.5\n"2" 2 3 2\n"3" 10 1 1.25\n',
        "# note\n# src dst year weight\n1 2 1999 0.5\n2 3 1999 2\n10 1 2001 1.25\n",
        "tx_id,from_ip,from_port,to_ip,weight:float\n7,1,80,2,0.5\n8,2,80,3,2\n9,10,80,1,1.25\n",
        ",0,1,2\n0,1,2,0.5\n1,2,3,2\n2,10,1,1.25\n",
        "1 2 0.5 1700000000\n2 3 2 1700000001\n10 1 1.25 1700000002\n",
        "1,2,0.5,x;y\n2,3,2,x;z\n10,1,1.25,y;z\n",
        "1 2 {'weight': 0.5}\n2 3 {'a': 1, 'weight': 2}\n10 1 {'weight': np.float64(1.25)}\n",
    ],
    ids=repr,
)
def test_a_file_as_people_save_it_gives_the_clean_graph(file, text):
    data = read_graph(file(text))
    assert edges_of(data) == WEIGHTED
    assert data.node_names == ["1", "2", "3", "10"]


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("ann bob\nbob cy\ncy di\n", None),
        ("ann,bob,friend\nbob,cy,foe\ncy,di,friend\n", None),
        ("Source,Target\nann,bob\nbob,cy\ncy,di\n", 1),
        ("user_id\tfriend_id\nann\tbob\nbob\tcy\ncy\tdi\n", 1),
        ("Friends\ngene_a,gene_b\nann,bob\nbob,cy\ncy,di\n", 2),
        ("wer,wen,jahr\nann,bob,1999\nbob,cy,2001\ncy,di,2003\n", 1),
        (",p,q\n0,ann,bob\n1,bob,cy\n2,cy,di\n", 1),
        ("V1,V2\nann,bob\nbob,cy\ncy,di\n", 1),
        ("SOURCE_SUB,TARGET_SUB\nann,bob\nbob,cy\ncy,di\n", 1),
        (":START_ID(Actor),:END_ID(Film)\nann,bob\nbob,cy\ncy,di\n", 1),
        ("#node1\tnode2\nann\tbob\nbob\tcy\ncy\tdi\n", 1),
        ("date,user,item\nMay,ann,bob\nMay,bob,cy\nJune,cy,di\n", 1),
    ],
    ids=repr,
)
def test_a_header_is_no_edge_and_a_first_edge_no_header(file, text, header):
    data = read_graph(file(text))
    assert edges_of(data) == NAMED
    assert (f"line {header} is the header" if header else "no header") in data.summary


@pytest.mark.parametrize(
    "text",
    [
        "node1 node2\nnode2 node3\n",
        "user1 item5\nuser2 item6\n",
        "source a\na sink\n",
        "NA 1\n1 2\n2 3\n",
        "Zoë 1\n1 2\n2 3\n",
        "v1 v2\nv2 v3\n",
        "a b\n",
    ],
    ids=repr,
)
def test_ids_that_resemble_a_header_are_data(file, text):
    assert edges_of(read_graph(file(text))) == [tuple(line.split()) for line in text.splitlines()]


@pytest.mark.parametrize(
    ("text", "remedies", "counts"),
    [
        ("user,film\nann,Up\nbob,It\n", [("header", True), ("header", False)], [2, 3]),
        ("source target\nsource a\na target\n", [("header", True), ("header", False)], [2, 3]),
        ("Network 2024\n1 2\n2 3\n", [("header", True), ("header", False)], [2, 3]),
        ("a b\nb c\nfrom to\nc d\n", [("skip_rows", 2), ("header", False)], [1, 4]),
        ("a b\nc d\n1 2\n2 3\n", [("skip_rows", 1), ("header", False)], [2, 4]),
        ("#py #ml\nann #py\nbob #ml\n", [("comments", ""), ("comments", "#%")], [3, 2]),
        ("ann bob\n#py ann\nbob cy\n", [("comments", ""), ("comments", "#%")], [3, 2]),
        ("#py ann\n#ml bob\n", [("comments", "")], [2]),
        ("1\t2\t1,250\n2\t3\t4\n", [("decimal", ","), ("decimal", ".")], [2, 2]),
        ("1;2;1.250\n2;3;0,5\n", [("decimal", ",")], [2]),
        ("Friends of ours\n1 2\n2 3\n", [("skip_rows", 1)], [2]),
        ('1 2\n"3 4\n5 6\n', [("quoting", False)], [3]),
        ("1 2 3 4\n2 3\n3 1 4\n4\n", [("format", "adjlist")], [6]),
        ("Friends,\n1,2\n2,3\n", [("skip_rows", 1)], [2]),
        ("0,1\na,b\nb,c\n", [("header", True), ("header", False)], [2, 3]),
        ("#été ml\nml dl\n", [("comments", "")], [2]),
        ("5,2\n#ai,2\n6,3\n", [("comments", "")], [3]),
        ("a;b;1.250\nb;c;980\n", [("decimal", ","), ("decimal", ".")], [2, 2]),
        ("1::2::5\n2::3::4\n", [("delimiter", "::")], [2]),
        ("a -> b\nb -> c\n", [("delimiter", "->")], [2]),
        ("1|2\n2|3\n", [("delimiter", "|")], [2]),
        ("Zoë ann\nann bob\n".encode("cp1252"), [("encoding", "cp1252")], [2]),
        ("a b\nb c\n".encode("utf-16"), [("encoding", "utf-16")], [2]),
        (
            "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n",
            [("format", "mtx")],
            [1],
        ),
    ],
    ids=repr,
)
def test_an_ambiguous_file_names_the_options_that_settle_it(file, text, remedies, counts):
    with pytest.raises(ReadError, match=r"table\.txt") as caught:
        read_graph(file(text))
    for (option, value), count in zip(remedies, counts, strict=True):
        assert f"{option}={value!r}" in str(pickle.loads(pickle.dumps(caught.value)))
        assert read_graph(file(text), **{option: value}).num_edges == count


def test_the_decimal_mark_settles_thousands(file):
    path = file("1\t2\t1,250\n2\t3\t4\n")
    assert read_graph(path, decimal=",").edge_weight.tolist() == [1.25, 4]
    assert read_graph(path, decimal=".").edge_weight.tolist() == [1250, 4]
    assert read_graph(file("1;2;1,250\n")).edge_weight.tolist() == [1.25]
    assert read_graph(file("1;2;1.250,5\n")).edge_weight.tolist() == [1250.5]
    assert read_graph(file('1,2,"1,250.5"\n')).edge_weight.tolist() == [1250.5]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("3,4", "found 2 field"),
        ("3,4,1,9", "found 4 field"),
        (",4,1", "id in column 'source' is empty"),
        ("3,4,-1", "weight -1 is negative"),
        ("3,4,NaN", "'NaN' in column 'weight' is not a finite"),
        ("3,4,1e40", "float32"),
        ("3,4,1e-60", "float32"),
        ("3,4,heavy", "'heavy' in column 'weight' is not a number"),
        ("3,4,", "'' in column 'weight' is not a number"),
        ('"3"x,4,1', "quoted field"),
        ("source,target,weight", "header is repeated"),
    ],
)
@pytest.mark.parametrize("block_length", [16, 1 << 22])
def test_a_malformed_row_names_its_file_and_line(file, monkeypatch, row, message, block_length):
    monkeypatch.setattr(lines, "_BLOCK_LENGTH", block_length)
    text = "# note\r\n\r\nsource,target,weight\r\n" + "1,2,1\r\n\r\n" * 20 + f"{row}\r\n5,6,1\r\n"
    with pytest.raises(ReadError, match=rf"table\.txt, line 44: .*{message}"):
        read_graph(file(text))


@pytest.mark.parametrize("weight", ["nan", "NA", "-2", "heavy"])
def test_a_bad_weight_in_the_first_row_does_not_make_it_a_header(file, weight):
    with pytest.raises(ReadError, match="line 1"):
        read_graph(file(f"a b {weight}\nb c 1\nc a 2\n"))


@pytest.mark.parametrize("text", ["", "\n \n", "source,target\n"])
def test_a_file_with_no_edges_is_refused(file, text):
    with pytest.raises(ReadError, match="no rows"):
        read_graph(file(text))


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("rating_id,user_id,movie_id\n1,2,3\n", "g", "unclear which"),
        ("Ann Lee E1 {}\nBo Wu E2 {}\n", "g", "hold its delimiter"),
        ("0 1 0 1 0 1\n1 0 1 0 1 0\n" * 3, "g", "adjacency matrix"),
        ("0\t1,2\n1\t2\n2\t0\n", "g.adj", "mixes delimiters"),
        ("a\nb\nhead tail\nc a\n", "g.adj", "a title or data"),
        ("A pp B\n", "g.sif", "not supported"),
    ],
)
def test_other_layouts_do_not_pass_for_edges(file, text, name, message):
    with pytest.raises(ReadError, match=message):
        read_graph(file(text, name))


def test_an_endless_line_is_refused_in_bounded_memory(file):
    path = file(gzip.compress(b"1 2\n") + gzip.compress(b"7" * (1 << 24), 1) * 200, "edges.gz")
    tracemalloc.start()
    with pytest.raises(ReadError, match=r"line 2: .* limit of 16,777,216"):
        read_graph(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 << 20


def test_gzip_is_read_and_a_cut_one_is_refused(file):
    packed = gzip.compress(b"1 2 0.5\n2 3 2\n10 1 1.25\n")
    assert edges_of(read_graph(file(packed, "a.TXT.GZ"))) == WEIGHTED
    with pytest.raises(ReadError, match=r"b\.gz cannot be read"):
        read_graph(file(packed[:-6], "b.gz"))


def test_columns_can_be_chosen_and_ignored_ones_are_named(file):
    path = file("p,q,r,stars\n1,2,3,4\n")
    assert edges_of(read_graph(path)) == [("1", "2")]
    assert "no weights; ignored column 'r', column 'stars'" in read_graph(path).summary
    assert edges_of(read_graph(path, source="R", target=0, weight="stars")) == [("3", "1", 4)]
    assert edges_of(read_graph(file("1 2 -1\n"), weight=False)) == [("1", "2")]
    with pytest.raises(ReadError, match="unclear which"):
        read_graph(file("id,user,film\n1,2,3\n"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header": 0}, "True, False or None"),
        ({"delimiter": "→"}, "ASCII"),
        ({"decimal": ";"}, "'decimal'"),
        ({"weight": "w"}, "no column 'w'"),
        ({"source": 0}, "both"),
        ({"source": 0, "target": 0}, "same column"),
        ({"key": "A"}, "'key' does not apply"),
        ({"format": "gml"}, "must be one of"),
        ({"encoding": "klingon"}, "unknown encoding"),
    ],
)
def test_a_bad_option_is_refused_by_name(file, options, message):
    with pytest.raises(ValueError, match=message):
        read_graph(file("1 2\n"), **options)


def test_awkward_ids_come_back_with_no_header_or_quotes(file):
    pairs = list(pairwise(AWKWARD))
    assert edges_of(read_graph(file("\n".join(map(" ".join, pairs))))) == pairs


@given(ids=st.lists(st.text("0129", min_size=1, max_size=2), min_size=30))
def test_ids_of_digits_keep_their_leading_zeros(tmp_path_factory, ids):
    for pairs in (pairwise(ids), pairwise(name.lstrip("0") or "0" for name in ids)):
        pairs, path = list(pairs), tmp_path_factory.mktemp("graph") / "edges"
        path.write_text("\n".join(map(" ".join, pairs)))
        assert edges_of(read_graph(path)) == pairs


def test_names_with_spaces_and_commas_need_no_option(file):
    text = 'New York,"Doe, Jane"\n5 High St,New York\n'
    assert edges_of(read_graph(file(text))) == [
        ("New York", "Doe, Jane"),
        ("5 High St", "New York"),
    ]
    assert edges_of(read_graph(file("Doe, J\tRoe, A\n"))) == [("Doe, J", "Roe, A")]
    assert edges_of(read_graph(file("a b 0,5\nb c 1,5\n"))) == [("a", "b", 0.5), ("b", "c", 1.5)]


@given(
    edges=st.lists(st.tuples(any_ids, any_ids, st.floats(0, 1e6, width=32)), min_size=1),
    delimiter=st.sampled_from(",;\t "),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, edges, delimiter, ending):
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=delimiter, lineterminator=ending, quoting=csv.QUOTE_NONNUMERIC
    )
    writer.writerows([("source", "target", "weight"), *edges])
    path = tmp_path_factory.mktemp("graph") / "edges.csv"
    path.write_bytes(text.getvalue().encode())
    assert edges_of(read_graph(path)) == edges


@given(edges=st.lists(st.tuples(any_ids, any_ids), min_size=1))
def test_what_pandas_writes_to_parquet_comes_back(tmp_path_factory, edges):
    path = tmp_path_factory.mktemp("graph") / "edges.parquet"
    pd.DataFrame(edges, columns=["from", "to"]).to_parquet(path)
    assert edges_of(read_graph(path)) == edges


@given(order=st.permutations(range(12)))
def test_ids_from_zero_keep_their_rows_in_any_order_of_lines(tmp_path_factory, order):
    path = tmp_path_factory.mktemp("graph") / "edges"
    path.write_text("".join(f"{u} {v}\n" for u, v in pairwise(order)))
    assert read_graph(path).edge_index.tolist() == [order[:-1], order[1:]]


@pytest.mark.parametrize(
    ("write", "name"), [(nx.write_adjlist, "g.adjlist"), (nx.write_edgelist, "g")]
)
def test_what_networkx_writes_comes_back(tmp_path, write, name):
    graph = nx.relabel_nodes(nx.gnm_random_graph(30, 25, seed=0), "n{}".format)
    write(graph, tmp_path / name)
    data = read_graph(tmp_path / name)
    assert {frozenset(edge[:2]) for edge in edges_of(data)} == set(map(frozenset, graph.edges))
    assert set(data.node_names) == {n for n in graph if graph.degree[n] or name != "g"}
    assert nx.number_of_isolates(graph) > 0


def test_an_adjacency_list_may_span_blocks_and_have_a_header(file, monkeypatch):
    monkeypatch.setattr(lines, "_BLOCK_LENGTH", 8)
    data = read_graph(file("node,neighbors\r\n1,2,3,\r\n4\r\n\r\n2,1\r\n3,1,2", "g.adj"))
    assert edges_of(data) == [("1", "2"), ("1", "3"), ("2", "1"), ("3", "1"), ("3", "2")]
    assert data.num_nodes == 4
    assert edges_of(read_graph(file("0: 1\n1: 0\n", "g.adj"))) == [("0", "1"), ("1", "0")]
