import random
from dataclasses import asdict
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import naive
from support.helpers import build_tables, fetch_rows, make_random_posts, to_date, write_csv

from hashgraph_dagster.analysis.graph_metrics import GraphMetrics, compute_graph_metrics
from hashgraph_dagster.analysis.similarity import compute_similarities

EXACT = {"rel": 1e-9, "abs": 1e-9}
SHAPES = {
    "one edge": nx.path_graph(2),
    "path": nx.path_graph(30),
    "ring": nx.cycle_graph(31),
    "star": nx.star_graph(20),
    "clique": nx.complete_graph(12),
    "equal components": nx.disjoint_union(nx.complete_graph(4), nx.path_graph(4)),
    **{f"sparse {seed}": nx.gnm_random_graph(150, 170, seed) for seed in range(4)},
    **{f"clustered {seed}": nx.powerlaw_cluster_graph(200, 4, 0.6, seed) for seed in range(4)},
}


def to_arrays(edges):
    nodes, ends = np.unique(np.array(list(edges)), return_inverse=True)
    return ends[:, 0], ends[:, 1], len(nodes)


def assert_matches_reference(edges, seed):
    a, b, nodes = to_arrays(edges)
    pairs = list(zip(a.tolist(), b.tolist(), strict=True))
    rng = np.random.default_rng(seed)
    posts, weight = rng.integers(1, 50, len(a)), rng.uniform(0, 9, nodes)
    expected = naive.compute_similarities(dict(zip(pairs, posts, strict=True)), weight)
    assert np.column_stack(compute_similarities(a, b, posts, weight)) == pytest.approx(
        np.array([*expected.values()]), **EXACT
    )
    assert asdict(compute_graph_metrics(a, b, nodes)) == pytest.approx(
        naive.compute_graph_metrics(pairs) | {"diameter_exact": True}, **EXACT
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_kernel_and_metrics_match_networkx(shape):
    assert_matches_reference(SHAPES[shape].edges, seed=1)


@given(st.lists(st.sampled_from(list(combinations(range(11), 2))), min_size=1, unique=True), st.integers(0, 99))
def test_any_small_graph_matches_networkx(edges, seed):
    assert_matches_reference(edges, seed)


def test_empty_graph():
    none = np.zeros(0, int)
    assert compute_graph_metrics(none, none, 0) == GraphMetrics(nodes=0, edges=0)
    assert [len(scores) for scores in compute_similarities(none, none, none, np.zeros(0))] == [0, 0]


def test_order_of_edges_changes_no_bit():
    a, b, nodes = to_arrays(SHAPES["clustered 0"].edges)
    posts, weight = np.arange(len(a)) % 7 + 1, np.linspace(0, 5, nodes)
    order = np.random.default_rng(0).permutation(len(a))
    shuffled = compute_similarities(b[order], a[order], posts[order], weight)[1]
    assert shuffled.tolist() == compute_similarities(a, b, posts, weight)[1][order].tolist()


def test_large_component_gets_a_marked_lower_bound():
    ring = compute_graph_metrics(*to_arrays(nx.cycle_graph(6000).edges))
    assert (ring.diameter, ring.diameter_exact) == (3000, False)
    assert compute_graph_metrics(*to_arrays(nx.path_graph(6000).edges)).diameter == 5999


def make_constant_posts():
    return [
        (f"{n}-{i}", "a", f"{to_date(n)} 10:00", text) for n in range(1, 5) for i, text in enumerate(["#x #y #z", "#x"])
    ]


CORPORA = {
    "random with a gap": lambda: make_random_posts(3, [1, 2, 3, 5, 6], per_day=40, hashtags=25),
    "one day": lambda: make_random_posts(4, [1]),
    "one edge": lambda: [("1", "a", f"{to_date(1)} 10:00", "#x #y"), ("2", "a", f"{to_date(2)} 10:00", "#x")],
    "no hashtag": lambda: [("1", "a", f"{to_date(1)} 10:00", "hello")],
    "constant": make_constant_posts,
}


@pytest.mark.parametrize("corpus", CORPORA)
def test_tables_match_the_references(warehouse, corpus):
    rows = CORPORA[corpus]()
    random.Random(0).shuffle(rows)
    build_tables(warehouse, write_csv("posts.csv", rows))

    by_day = {}
    for _, _, time, text in rows:
        by_day.setdefault(time[:10], []).append({word[1:] for word in text.split() if word[0] == "#"})
    weight = naive.compute_term_weights([post for posts in by_day.values() for post in posts])
    counts = {date: naive.count_pairs(posts) for date, posts in by_day.items()}
    scores = {date: naive.compute_similarities(pairs, weight) for date, pairs in counts.items()}

    assert dict(fetch_rows(warehouse, "select hashtag, term_weight from term_weights")) == pytest.approx(
        weight, **EXACT
    )
    for date, pairs in counts.items():
        found = fetch_rows(
            warehouse,
            f"""select hashtag_a, hashtag_b, posts, direct_sim, indirect_sim
            from pair_counts natural full join pair_similarity where day = '{date}'""",
        )
        assert {(a, b): posts for a, b, posts, *_ in found} == pairs
        for a, b, _, *both in found:
            assert both == pytest.approx(scores[date][a, b], **EXACT)
        figures = (
            naive.compute_graph_metrics(pairs) if pairs else {"nodes": 0, "edges": 0, "count(diameter) over ()": 0}
        )
        [stats] = fetch_rows(warehouse, f"select {', '.join(figures)} from graph_stats where day = '{date}'")
        assert stats == pytest.approx(tuple(figures.values()), **EXACT)
    ranked = fetch_rows(warehouse, "select hashtag_a, hashtag_b, direct_variance, indirect_variance from pair_variance")
    assert {(a, b) for a, b, *_ in ranked} == {pair for pairs in counts.values() for pair in pairs}
    for a, b, *both in ranked:
        assert both == pytest.approx(naive.compute_variances((a, b), scores.values()), **EXACT)
