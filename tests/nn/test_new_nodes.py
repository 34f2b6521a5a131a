import pytest
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression
from torch_geometric.utils import to_dense_adj

from tests.graphs import assert_same_graph, graph, needs_cuda
from tgx.datasets import Email, LongTailGraph
from tgx.nn import DeepWalk, MetaTailRefiner
from tgx.transforms import TailSplit

both_methods = pytest.mark.parametrize("build", [MetaTailRefiner, MetaTailRefiner.paper])


def hide_nodes(data, width=16):
    """The graph without every fifth node, and the whole graph with the rows learned from that."""
    is_new = torch.arange(data.num_nodes) % 5 == 0
    old = TailSplit(5)(data.subgraph(~is_new))
    old.z = DeepWalk(old.num_nodes, width).fit_embed(old)
    data.z = torch.full((data.num_nodes, width), torch.nan).index_put((~is_new,), old.z)
    return old, data, is_new


@pytest.fixture
def graphs(deterministic):
    return hide_nodes(LongTailGraph(600, num_classes=4, homophily=0.9, feature_noise=1)[0])


@pytest.mark.parametrize(("source", "floor"), [("links", 0.8), ("features", 0.9), ("both", 0.95)])
def test_a_classifier_of_old_heads_works_on_new_nodes(graphs, source, floor):
    old, data, is_new = graphs
    model = MetaTailRefiner(16).fit(old)
    if source == "links":
        data.x[is_new] = 0
    elif source == "features":
        data.edge_index = data.edge_index[:, ~is_new[data.edge_index].any(dim=0)]
    probe = LogisticRegression().fit(old.z[old.head_mask], old.y[old.head_mask])
    assert probe.score(model.embed_new(data, is_new), data.y[is_new]) > floor


def test_nodes_with_many_links_beat_their_neighbors_mean_on_email(real, deterministic):
    old, data, is_new = hide_nodes(real(Email), width=128)
    rows = MetaTailRefiner(128, epochs=1).fit(old).embed_new(data, is_new)
    links = to_dense_adj(data.edge_index)[0][is_new][:, ~is_new]
    has_many, probe = links.sum(dim=1) > 5, LogisticRegression(max_iter=1000)
    probe.fit(old.z[old.head_mask], old.y[old.head_mask])
    ours, mean = (
        probe.score(z[has_many], data.y[is_new][has_many])
        for z in (rows, F.normalize(links, p=1) @ old.z)
    )
    assert ours > mean + 0.1


@both_methods
def test_it_reads_no_new_row_and_changes_nothing(graphs, build):
    old, data, is_new = graphs
    model = build(16, 32, epochs=1).fit(old)
    data.z[is_new] = 1e6
    before, z = data.clone(), model.embed(old)
    rows = model.embed_new(data, is_new)
    assert rows.shape == (120, 16) and model.embed(old).equal(z)
    assert_same_graph(data, before)
    assert model.embed_new(data.update({"z": old.z}), is_new).equal(rows)
    loaded = build(16, 32)
    loaded.load_state_dict(model.state_dict())
    assert loaded.embed_new(data, is_new).equal(rows)


def test_nodes_with_nothing_to_go_by_get_the_centroid_and_are_listed(embedded):
    model, head = MetaTailRefiner(16, epochs=1).fit(embedded), int(embedded.head_mask.nonzero()[0])
    pairs = [*embedded.edge_index.t().tolist(), (600, head), (601, 600), (602, 603)]
    data = graph(pairs, 605, z=embedded.z, x=F.pad(embedded.x, (0, 0, 0, 5)))
    rows = model.embed_new(data, torch.arange(605) >= 600)
    center = embedded.z[embedded.head_mask].mean(dim=0)
    torch.testing.assert_close(rows[2:], center.expand(3, -1))
    assert (F.cosine_similarity(rows[:2] - center, embedded.z[head] - center) > 0.9).all()
    listed = [n_id.tolist() for n_id in model.report.unrefined.values()]
    assert (listed, model.report.num_refined) == ([[604], [602, 603]], 2)
    assert model.embed_new(embedded, torch.zeros(600).bool()).shape == (0, 16)


def test_a_node_that_no_row_reaches_is_listed(embedded):
    chain = [(599 + step, 600 + step) for step in range(13)]
    data = graph([*embedded.edge_index.t().tolist(), *chain], z=embedded.z)
    model = MetaTailRefiner(16, epochs=0).fit(embedded)
    model.embed_new(data, torch.arange(613) >= 600)
    assert [n_id.tolist() for n_id in model.report.unrefined.values()] == [[610, 611, 612]]


def test_bad_input_names_its_cause(graphs):
    old, data, is_new = graphs
    with pytest.raises(RuntimeError, match="not fitted"):
        MetaTailRefiner(16).embed_new(data, is_new)
    model = MetaTailRefiner(16, epochs=0).fit(old)
    for change, mask, message in [
        ({}, is_new.nonzero().flatten(), "index_to_mask"),
        ({}, ~is_new, "NaN.*row 0"),
        ({"z": 5 * old.z + 3}, is_new, "another scale or offset"),
        ({"z": old.z[1:]}, is_new, "one row a node"),
        ({"x": data.x[:, 1:]}, is_new, "fitted on 32"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.embed_new(data.clone().update(change), mask)


@needs_cuda
def test_it_runs_on_cuda(graphs):
    old, data, is_new = graphs
    model = MetaTailRefiner(16, epochs=1).fit(old)
    expected = model.embed_new(data, is_new)
    rows = model.cuda().embed_new(data.cuda(), is_new.cuda())
    assert rows.is_cuda and F.cosine_similarity(rows.cpu(), expected).mean() > 0.95
