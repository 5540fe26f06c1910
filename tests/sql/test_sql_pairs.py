"""Rows in, rows out, for the SQL of similarity, pairs and the graph's structure."""

import math
from datetime import datetime

from support.helpers import to_date
from support.rows import assert_query_rows, create_table

from hashgraph_dagster.database import load_sql


def set_built_days(con, *numbers):
    con.execute(
        "create or replace table built_days as select unnest(?) as day", [[to_date(n) for n in numbers]]
    ).fetchall()


def test_node_weights(con):
    con.execute(f"create table nodes as select date '{to_date(40)}' as day, unnest(['a', 'b', 'old']) as hashtag")
    rows = [("2021-03", "a", 1, 9), ("2021-03", "old", 1, 9), ("2021-04", "a", 8, 0), ("2021-04", "b", 1, 2)]
    create_table(con, "term_weights", "span, hashtag, posts, term_weight", rows)
    assert_query_rows(con, "shared/node_weights", "hashtag, term_weight", [("a", 0), ("b", 2), ("old", math.log(8))])


def test_hours_follow_the_zone(con):
    times = [(f"2021-03-01 {clock}Z",) for clock in ("10:29", "10:31", "11:29")]
    create_table(con, "pair_posts", "created_at", times, day=to_date(1), hashtag_a="a", hashtag_b="b")
    set_built_days(con, 1)
    expected = [(datetime(2021, 3, 1, hour), 1) for hour in (15, 16, 16)]
    assert_query_rows(con, "shared/hourly_edges", "hour, posts", expected, timezone="Asia/Kolkata")


def test_windows_are_of_calendar_days(con):
    create_table(
        con,
        "pair_counts",
        "day, posts",
        [(to_date(1), 1), (to_date(2), 2), (to_date(4), 4)],
        hashtag_a="a",
        hashtag_b="b",
    )
    set_built_days(con, 2, 4)
    assert_query_rows(
        con,
        "shared/window_edges",
        "day, posts",
        [(to_date(2), 1), (to_date(2), 2), (to_date(4), 2), (to_date(4), 4)],
        sliding_days=3,
    )


def create_pairs(con, series, days):
    create_table(con, "days", "day, posts, status", days)
    edges = [(to_date(n), name, "~", posts, posts) for name, by_day in series.items() for n, posts in by_day.items()]
    create_table(con, "pair_similarity", "day, hashtag_a, hashtag_b, posts, direct_sim", edges, indirect_sim=2)
    create_table(con, "top_pairs", "hashtag_a", [(name,) for name in series], hashtag_b="~")
    con.execute(
        f"create table pair_totals as {load_sql('pairs/pair_totals')}; create view chosen_pairs as from top_pairs"
    )


WITH_A_GAP = [(to_date(1), 9, "complete"), (to_date(2), None, "gap"), (to_date(3), 1, "partial")]


def test_totals_and_variances_have_zeros_for_absence_but_not_for_gaps(con):
    create_pairs(con, {"a": {1: 4}, "b": {1: 3, 3: 1}}, WITH_A_GAP)
    expected = [("a", "~", 4, 1, to_date(1), to_date(1), 2, 1), ("b", "~", 4, 2, to_date(1), to_date(3), 2, 2)]
    assert_query_rows(con, "shared/summed_pairs", "*", expected)
    assert_query_rows(con, "pairs/pair_totals", "*", expected)
    columns = "hashtag_a, posts, direct_variance, indirect_variance, relative_variance, label"
    assert_query_rows(con, "pairs/pair_variance", columns, [("a", 4, 4, 1, 1, "unknown"), ("b", 4, 1, 0, 0, "unknown")])


def test_pair_labels_go_by_shares_of_complete_days(con):
    days = [(to_date(n), 10_000 if n > 35 else 100, "complete") for n in range(1, 41)] + [(to_date(41), 2, "partial")]
    series = {
        "grew with the corpus": {n: 500 if n > 35 else 5 for n in range(1, 41)},
        "burst": {10: 30, 11: 20, 30: 5},
        "weekly": dict.fromkeys(range(1, 36, 7), 5),
        "weekly, and in an outage": dict.fromkeys(range(1, 36, 7), 1) | {41: 2},
    }
    create_pairs(con, series, days)
    expected = list(zip(series, ["lasting", "event", "recurring", "recurring"], strict=True))
    assert_query_rows(con, "shared/pair_profiles", "hashtag_a, label", expected)


def test_a_week_is_a_quarter_of_short_data(con):
    series = {"two days": {3: 9, 4: 9}, "three days": {2: 9, 3: 1, 4: 9}}
    create_pairs(con, series, [(to_date(n), 99, "complete") for n in range(1, 9)])
    assert_query_rows(
        con, "shared/pair_profiles", "hashtag_a, label", [("two days", "event"), ("three days", "recurring")]
    )


def test_top_pairs_flag_concentrated_support(con):
    uses = {
        "bots and passers-by": [("bot", n) for n in range(14)] + [(str(n), 20 + n) for n in range(6)],
        "copied": [(str(n), 7) for n in range(10)],
        "crowd": [(str(n), None) for n in range(10)],
        "rare": [("a", 1)],
    }
    create_pairs(con, {name: {1: len(posts)} for name, posts in uses.items()}, WITH_A_GAP)
    rows = [(name, *use) for name, posts in uses.items() for use in posts]
    create_table(con, "pair_posts", "hashtag_a, author_id, text_hash", rows, hashtag_b="~")
    expected = [(1, 7, 0.8, 0.05, "few_accounts"), (2, 10, 0.3, 1, "copied_text"), (3, 10, 0.3, 0.1, None)]
    assert_query_rows(
        con, "pairs/top_pairs", "rank, accounts, top_accounts_share, top_text_share, rests_on", expected, top_pairs=3
    )
    assert_query_rows(con, "shared/pair_support", "rests_on", [(None,)], where="hashtag_a = 'rare'")


def test_affinity_sets_break_ties_by_posts_then_name(con):
    create_pairs(con, {"a": {1: 1}, "b": {1: 3}, "c": {1: 1}}, WITH_A_GAP)
    create_table(con, "pair_posts", "hashtag_a", [("a",), ("b",), ("c",)], hashtag_b="~", author_id="x")
    create_table(con, "hashtags", "hashtag, posts", [("~", 5), ("b", 3), ("a", 1)])
    expected = [("~", 1, "b"), ("~", 2, "a"), ("b", 1, "~")]
    settings = {"affinity_hashtags": 2, "neighbours": 2}
    assert_query_rows(con, "pairs/affinity_sets", "hashtag, rank, neighbour", expected, ranking="direct", **settings)
    con.execute(
        "update pair_totals set indirect_sim = 9 where hashtag_a = 'c'; create table centres as select '~' hashtag"
    )
    assert_query_rows(con, "shared/affinities", "rank, neighbour", [(1, "c"), (2, "b")], ranking="indirect", **settings)


def test_changes_are_since_the_last_day_with_posts(con):
    create_table(con, "daily_totals", "day", [(to_date(1),), (to_date(3),), (to_date(4),)])
    rows = [
        (to_date(1), "a", 2),
        (to_date(1), "b", 1),
        (to_date(1), "c", 1),
        (to_date(3), "a", 2),
        (to_date(3), "b", 1),
        (to_date(3), "d", 1),
    ]
    create_table(con, "graph_nodes", "day, hashtag, degree", rows)
    create_table(
        con, "pair_counts", "day, hashtag_b", [(when, tag) for when, tag, _ in rows if tag != "a"], hashtag_a="a"
    )
    create_table(con, "graph_stats", "day, edges", [(to_date(1), 2), (to_date(3), 2), (to_date(4), 0)])
    set_built_days(con, 1, 3)
    assert_query_rows(con, "shared/previous_days", "*", [(to_date(1), None), (to_date(3), to_date(1))])
    assert_query_rows(
        con, "structure/graph_changes", "*", [(to_date(3), "c", "left", 1), (to_date(3), "d", "entered", 1)]
    )
    set_built_days(con, 1, 3, 4)
    con.execute(f"create table graph_changes as {load_sql('structure/graph_changes')}")
    assert_query_rows(
        con,
        "structure/graph_turnover",
        "*",
        [(to_date(3), to_date(1), 1, 1, 1, 1), (to_date(4), to_date(3), 0, 3, 0, 2)],
    )


def create_star(con):
    rows = [("a", "b", 2, to_date(1)), ("a", "c", 1, to_date(2)), ("c", "d", 1, to_date(2))]
    create_table(con, "pair_totals", "hashtag_a, hashtag_b, posts, first_day", rows)
    create_table(con, "hashtags", "hashtag, posts", [("a", 3), ("b", 2), ("c", 2)])
    create_table(con, "daily_totals", "day, posts, tagged_posts", [(to_date(1), 5, 2), (to_date(4), 1, 1)])


def test_distributions(con):
    create_star(con)
    create_table(con, "post_hashtags", "position, hashtags_in_post", [(1, 2), (2, 2), (1, 1), (1, 1)])
    histograms = {
        "posts_per_hashtag": {3: 1, 2: 2},
        "hashtags_per_post": {0: 3, 1: 2, 2: 1},
        "degree": {1: 2, 2: 2},
        "posts_per_pair": {1: 2, 2: 1},
    }
    assert_query_rows(
        con, "structure/distributions", "*", [(name, *bar) for name, bars in histograms.items() for bar in bars.items()]
    )


def test_degree_growth(con):
    create_star(con)
    expected = [(to_date(1), 0, 1, 2, 2), (to_date(2), 1, 2, 1, 1), (to_date(2), 0, 2, 1, 1), (to_date(2), 0, 1, 1, 1)]
    assert_query_rows(con, "structure/degree_growth", "*", expected)


def test_dataset_summary(con):
    create_star(con)
    create_table(con, "posts", "author_id", [("a",), ("a",), ("b",)])
    create_table(con, "pair_variance", "posts, indirect_variance", [(1, 1), (2, 4), (3, 100)])
    columns = "days, gaps, posts, tagged_posts, authors, hashtags, hashtag_uses, pairs, variance_rank_correlation"
    assert_query_rows(
        con,
        "structure/dataset_summary",
        f"{columns}, round(variance_correlation, 2)",
        [(2, 2, 6, 3, 2, 3, 7, 3, 1, 0.88)],
    )
    con.execute("update pair_variance set indirect_variance = 0")
    assert_query_rows(con, "structure/dataset_summary", "variance_correlation", [(None,)])


def test_related_scores_the_chosen_days_and_labels_all(con):
    create_pairs(
        con,
        {"a": dict.fromkeys(range(1, 9), 1), "b": {1: 9, 8: 2}},
        [(to_date(n), 99, "complete") for n in range(1, 9)],
    )
    create_table(con, "pair_posts", "hashtag_a", [("a",), ("b",)], hashtag_b="~", author_id="x", day=to_date(8))
    create_table(con, "hashtags", "hashtag, spelling", [("a", "A"), ("b", "B")])
    requested = {"key": "~", "first": to_date(7), "last": to_date(8), "ranking": "direct", "neighbours": 9}
    assert_query_rows(
        con, "queries/related", "*", [("A", 2, 1, 2, "lasting", None), ("B", 2, 1, 1, "event", None)], **requested
    )
    names = {"a": "b", "b": "~", "a_spelling": "B", "b_spelling": "~"}
    assert_query_rows(
        con, "queries/pair_summary", "hashtag_a, posts, accounts, label", [("B", 11, 1, "event")], **names
    )


def test_common_neighbours_count_only_where_the_pair_has_an_edge(con):
    rows = ", ".join(
        f"(date '{to_date(int(n))}', '{a}', '{b}')" for n, a, b in ("1ab", "1an", "1bn", "1ax", "2an", "2bn")
    )
    con.execute(f"""create table incident_edges as
        select *, day::timestamp as period, if(hashtag_a = 'b', 3, 1) as posts
        from (values {rows}) t(day, hashtag_a, hashtag_b)""")
    create_table(con, "term_weights", "hashtag, term_weight", [("a", 1), ("b", 2), ("n", 5)], span="all")
    expected = [("n", 0, 0, 5 * (1 + math.log(2)) / (1 + math.log(4)))]
    expected += [(None, 1, math.log(2), 0), (None, 0, 2 * math.log(2), 0)]
    assert_query_rows(con, "queries/common_neighbours", "* exclude (period)", expected, a="a", b="b")
    con.execute(f"create table terms as {load_sql('queries/common_neighbours')}", {"a": "a", "b": "b"}).fetchall()
    set_built_days(con, 1, 2)
    assert_query_rows(con, "queries/pair_series", "day, posts", [(to_date(1), 1), (to_date(2), 0)], hourly=False)
    assert_query_rows(con, "queries/pair_series", "count(*)", [(48,)], hourly=True)


def test_pairs_with_concentrated_support_come_last(con):
    rows = [("a", "lasting", 9, 0, "few_accounts"), ("b", "lasting", 9, 2, None), ("c", "lasting", 1, 1, None)]
    rows += [("d", "event", 1, 9, None), ("e", "event", 2, 1, None)]
    create_table(con, "pair_variance", "hashtag_a, label, posts, relative_variance, rests_on", rows, hashtag_b="~")
    create_table(con, "hashtags", "hashtag, spelling", [(name, name) for name in "abcde~"])
    assert_query_rows(con, "queries/pairs", "hashtag_a", [("c",), ("b",)], labels=["lasting"], max_rank=2)
    assert_query_rows(con, "queries/pairs", "hashtag_a", [("c",), ("e",)], labels=["lasting", "event"], max_rank=1)
