"""Ids that readers get wrong, and a graph's edges in terms of its ids."""

from hypothesis import strategies as st

AWKWARD = ["007", "7", "7.0", "NA", "nan", "null", "True", "1e5", "100000", "-0", "16777217"]
AWKWARD += ["12345678901234567890", "12345678901234567891", "Zoë", "東京", "=1+1", "O'Hara", "a#b"]
NEED_QUOTES = ["Doe, Jane", "a;b", 'say "hi"', '"', " padded ", "two  spaces", "tab\there", "#tag"]

_text = st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1, max_size=8)
any_ids = st.sampled_from(AWKWARD + NEED_QUOTES) | _text
unspaced_ids = any_ids.filter(lambda name: " " not in name and "\t" not in name)


def edges_of(data):
    names, pairs = data.node_names, data.edge_index.t().tolist()
    assert data.num_nodes == len(names) == len(set(names))
    if data.edge_weight is None:
        return [(names[u], names[v]) for u, v in pairs]
    weights = data.edge_weight.tolist()
    return [(names[u], names[v], w) for (u, v), w in zip(pairs, weights, strict=True)]
