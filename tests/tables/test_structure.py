"""The fits recover what generated the data; other edge kinds, hours and windows agree with plain loops."""

import random
from collections import Counter, defaultdict
from datetime import timedelta
from itertools import pairwise, product

import networkx as nx
import numpy as np
import pytest
from support import naive
from support.helpers import (
    HEADER,
    build_tables,
    dump_tables,
    fetch_rows,
    make_random_posts,
    make_warehouse,
    to_date,
    write_csv,
)
from support.rows import create_table

from hashgraph_dagster.analysis.communities import detect_communities
from hashgraph_dagster.analysis.power_law import Fit, fit_power_law
from hashgraph_dagster.tables.transforms import preferential_attachment


@pytest.mark.parametrize("exponent", [1.6, 2.1, 3.0])
def test_the_likelihood_fit_recovers_an_exponent_and_its_cutoff(exponent):
    rng = np.random.default_rng(1)
    drawn = rng.zipf(exponent, 3_000_000)
    tail = drawn[drawn >= 6][:20_000]
    fit = fit_power_law(*np.unique(np.concatenate([tail, rng.integers(0, 6, 9000)]), return_counts=True))
    assert fit.exponent == pytest.approx(exponent, abs=0.05)
    assert 6 <= fit.cutoff <= 20


def test_the_least_squares_fit_recovers_a_slope():
    values = np.arange(1, 200)
    fit = fit_power_law(values, (1e9 * values**-1.2).astype(int))
    assert (fit.slope, fit.intercept) == pytest.approx((1.2, np.log(1e9)))


def test_one_value_makes_no_fit():
    assert fit_power_law(np.array([0, 3]), np.array([5, 5])) == Fit()


@pytest.mark.parametrize("exponent", [0, 0.5, 1])
def test_preferential_attachment_recovers_its_exponent(con, exponent):
    rng = np.random.default_rng(2)
    edges = [(node, node + 1, 0) for node in range(0, 400, 2)]
    for number in range(1, 30):
        pull = np.bincount([end for edge in edges for end in edge[:2]]) ** float(exponent)
        chosen = rng.choice(len(pull), 400, p=pull / pull.sum())
        edges += [(int(old), len(pull) + index, number) for index, old in enumerate(chosen)]
    columns = "unnest(?)::varchar hashtag_a, unnest(?)::varchar hashtag_b, date '2021-01-01' + unnest(?)::int first_day"
    con.execute(f"create table pair_totals as select {columns}", list(map(list, zip(*edges, strict=True)))).fetchall()
    [found] = preferential_attachment.compute_rows(con).to_dicts()
    assert found["links"] == 29 * 400
    assert abs(found["exponent"] - exponent) < 3 * found["standard_error"] < 0.06
    first, second = found["rates"][:2]
    assert second["rate"] / first["rate"] == pytest.approx(second["degree"] ** exponent, rel=0.1)


def test_attachment_is_unknown_where_all_degrees_are_equal(con):
    create_table(
        con, "pair_totals", "hashtag_a, hashtag_b, first_day", [("a", "b", to_date(1)), ("a", "c", to_date(2))]
    )
    assert preferential_attachment.compute_rows(con).select("links", "exponent").row(0) == (1, None)


def test_communities_are_the_planted_ones_largest_first():
    graph = nx.random_partition_graph([20, 40, 30], 0.6, 0.01, seed=1)
    a, b = np.array(graph.edges).T
    assert detect_communities(a, b, np.ones(len(a)), 90).tolist() == [3] * 20 + [1] * 40 + [2] * 30


SETTINGS = {"edge_kinds": ["cooccurrence", "reply", "consecutive"], "hourly_similarity": True, "sliding_days": 3}


@pytest.fixture(scope="module")
def conversations(tmp_path_factory):
    """Posts that answer one another, on both sides of a month's end and a gap, and a clean build of them."""
    rng, directory = random.Random(1), tmp_path_factory.mktemp("conversations")
    posts = sorted(make_random_posts(1, [29, 30, 31, 32, 34, 35], per_day=50), key=lambda post: post[2])
    posts = [(*post, rng.choice(posts[max(0, n - 120) : n + 1])[0]) for n, post in enumerate(posts)]
    warehouse = make_warehouse(directory / "clean", **SETTINGS)
    build_tables(warehouse, write_csv(directory / "all.csv", posts, (*HEADER, "reply_to_id")))
    return posts, warehouse


def get_hashtags(post):
    return {word[1:] for word in post[3].split() if word[0] == "#"}


def test_reply_and_consecutive_edges_match_plain_loops(conversations):
    posts, warehouse = conversations
    by_id, by_author, expected = {post[0]: post for post in posts}, defaultdict(list), Counter()
    for post in posts:
        by_author[post[1]].append(post)
    links = [("reply", by_id[post[4]], post) for post in posts if by_id[post[4]][1] != post[1]]
    links += [("consecutive", *both) for own in by_author.values() for both in pairwise(own)]
    for kind, earlier, later in links:
        if np.datetime64(later[2][:10]) - np.datetime64(earlier[2][:10]) <= 1:
            pairs = {
                tuple(sorted(pair))
                for pair in product(get_hashtags(earlier), get_hashtags(later))
                if pair[0] != pair[1]
            }
            expected.update((later[2][:10], *pair, kind) for pair in pairs)
    for kind in ("reply", "consecutive"):
        found = fetch_rows(
            warehouse, f"select day::varchar, hashtag_a, hashtag_b, {kind}_posts n from pair_counts where n > 0"
        )
        assert len(found) > 50
        assert {(*row[:3], kind): row[3] for row in found} == {k: n for k, n in expected.items() if k[3] == kind}


def test_hours_and_windows_match_plain_loops(conversations):
    posts, warehouse = conversations
    weights = naive.compute_term_weights([get_hashtags(post) for post in posts])
    uses = fetch_rows(warehouse, "select day, hour(created_at), hashtag_a, hashtag_b from pair_posts")
    graphs = {
        f"window_similarity where day = '{to_date(34)}'": [
            u for u in uses if to_date(34) - timedelta(2) <= u[0] <= to_date(34)
        ],
        f"hourly_similarity where hour = '{uses[0][0]} {uses[0][1]}:00'": [u for u in uses if u[:2] == uses[0][:2]],
    }
    for source, its_uses in graphs.items():
        expected = naive.compute_similarities(Counter(use[2:] for use in its_uses), weights)
        found = fetch_rows(warehouse, f"select hashtag_a, hashtag_b, direct_sim, indirect_sim from {source}")
        assert {row[:2]: pytest.approx(row[2:]) for row in found} == expected


def test_days_that_look_back_are_right_whatever_order_they_arrive_in(conversations, tmp_path):
    posts, clean = conversations
    warehouse = make_warehouse(tmp_path / "piecemeal", **SETTINGS)
    for numbers in ([30, 32, 35], [34, 31, 29]):
        chosen = [post for post in posts if post[2][:10] in {str(to_date(n)) for n in numbers}]
        build_tables(warehouse, write_csv(f"{numbers[0]}.csv", chosen, (*HEADER, "reply_to_id")))
    assert dump_tables(warehouse) == dump_tables(clean)
    warehouse.update_settings({"sliding_days": 0, "term_weight_span": "month"})
    build_tables(warehouse)
    assert fetch_rows(warehouse, "select count(*) from window_similarity") == [(0,)]
