"""The report's queries."""

import pytest
from support.helpers import to_date
from support.rows import assert_query_rows, create_table

from hashgraph_dagster.database import execute_sql, load_sql


def create_intermediate(con, file, **parameters):
    """A table that later queries read."""
    execute_sql(con, f"create table {file.removeprefix('report/')} as {load_sql(file)}", parameters).fetchall()


@pytest.fixture
def con(con):
    """Three days with a gap, and hashtags that are shown in capitals."""
    days = [
        (to_date(1), 50, "complete"),
        (to_date(2), None, "gap"),
        (to_date(3), 60, "complete"),
        (to_date(4), 2, "partial"),
    ]
    create_table(con, "days", "day, posts, status", days)
    create_table(con, "graph_stats", "day, nodes", [(to_date(1), 4), (to_date(3), 8)])
    create_table(con, "graph_turnover", "day, nodes_entered", [(to_date(3), 6)])
    create_intermediate(con, "report/calendar", days=9)
    con.execute("create table names as select unnest(['a', 'b', 'c', 'd']) as hashtag, upper(hashtag) as name")
    return con


@pytest.fixture
def chosen(con):
    """`c` bursts more sharply than `b`, and `a` is not popular."""
    create_table(con, "hashtags", "hashtag, posts", [("a", 90), ("b", 80), ("c", 20), ("d", 1)])
    trends = [("b", 30, True, False), ("c", 20, True, False)]
    create_table(con, "trending_hashtags", "hashtag, peak_posts, trending, cyclic", trends)
    con.execute("create table shown_episodes as select 'b' as hashtag")
    neighbours = [("a", 1, "d", 1, 0.126), ("a", 2, "b", 5, 0.1)]
    create_table(
        con, "affinity_sets", "hashtag, rank, neighbour, posts, direct_sim", neighbours, indirect_sim=0, label="event"
    )
    create_intermediate(con, "report/chosen_hashtags", bursts=1, cycles=1)
    return con


def test_calendar_and_interruptions(con):
    columns = "slot, day, partial, entered"
    assert_query_rows(
        con, "report/calendar", columns, [(0, to_date(1), False, None), (1, to_date(3), False, 0.75)], days=2
    )
    create_table(con, "days", "day, status", [(to_date(n), "gap") for n in (2, 3, 5)] + [(to_date(4), "partial")])
    runs = [("gap", to_date(2), to_date(3)), ("partial", to_date(4), to_date(4)), ("gap", to_date(5), to_date(5))]
    assert_query_rows(con, "report/interruptions", "status, first_day, last_day", runs)


def test_charted_hashtags_come_first(chosen):
    assert chosen.sql("select hashtag from chosen_hashtags order by priority").fetchall() == [("c",), ("b",), ("a",)]
    assert_query_rows(chosen, "report/popular", "name, charted", [("C", True), ("B", False)], popular=5)
    assert_query_rows(chosen, "report/popular", "name", [("C",)], popular=1)


def test_hashtags_with_their_series_and_affinity_sets(chosen):
    create_table(
        chosen,
        "hashtag_counts",
        "day, hashtag, posts",
        [(to_date(3), "a", 60), (to_date(1), "a", 30), (to_date(3), "c", 20)],
    )
    a, c = ("A", [0, 1], [30, 60], [("D", 1, 0.13, 0, "event", None)]), ("C", [1], [20], [])
    for room, expected in ((3, [a, c]), (2, [c])):
        limits = {"hashtags": 9, "affinities": 1, "hashtag_days": room}
        assert_query_rows(chosen, "report/hashtags", "name, slots, counts, nearest", expected, **limits)


def test_daily_networks_keep_the_strongest_links_of_whole_hashtags(chosen):
    chosen.execute("update chosen_hashtags set priority = list_position(['c', 'a', 'b'], hashtag)")
    edges = [(to_date(1), "a", "b", 2), (to_date(1), "a", "c", 2), (to_date(1), "a", "d", 3), (to_date(3), "a", "b", 1)]
    create_table(chosen, "pair_counts", "day, hashtag_a, hashtag_b, posts", edges)
    limits = {"hashtags": 2, "neighbours": 2, "links": 9, "min_link_posts": 1}
    assert_query_rows(chosen, "report/daily_neighbours", "priority, neighbour", [(1, "a")], **limits | {"links": 3})
    assert_query_rows(
        chosen, "report/daily_neighbours", "priority, neighbour", [(2, "d")], **limits | {"min_link_posts": 3}
    )
    create_intermediate(chosen, "report/daily_neighbours", **limits)
    networks = [("C", ["A"], [0, 0, 2]), ("A", ["B", "D"], [0, 1, 3, 0, 0, 2, 1, 0, 1])]
    assert_query_rows(chosen, "report/networks", "name, neighbours, links", networks)


def test_names_are_the_usual_spellings_cut_short(chosen):
    create_table(chosen, "hashtags", "hashtag, spelling", [("a", "A" * 99), ("d", "D"), ("e", "E"), ("unused", "U")])
    chosen.execute("create table chosen_pairs as select 'a' as hashtag_a, 'e' as hashtag_b")
    chosen.execute("create table daily_neighbours as select 'a' as neighbour")
    assert_query_rows(chosen, "report/names", "hashtag, name", [("a", "A" * 59 + "…"), ("d", "D"), ("e", "E")])


def test_a_marked_pair_has_no_rank(con):
    pairs = [("b", 30, 9, "lasting", "few_accounts"), ("c", 20, 5, "lasting", None), ("d", 10, 1, "event", None)]
    create_table(
        con,
        "pair_variance",
        "hashtag_b, posts, indirect_variance, label, rests_on",
        pairs,
        hashtag_a="a",
        active_days=2,
    )
    create_table(con, "top_pairs", "rank", [])
    ranks = [("b", None, None, None, None, 1), ("c", 1, 1, 1, None, None), ("d", None, 2, 2, 1, None)]
    assert_query_rows(
        con, "report/chosen_pairs", "hashtag_b, lowest, highest, commonest, events, suspect", ranks, listed=1, pairs=9
    )

    create_intermediate(con, "report/chosen_pairs", listed=1, pairs=2)
    scores = [(to_date(3), "b", 20, 2.001), (to_date(1), "b", 10, 1), (to_date(1), "c", 20, 1)]
    create_table(con, "pair_similarity", "day, hashtag_b, posts, direct_sim", scores, hashtag_a="a")
    series = [("B", to_date(3), [0, 1], [1, 2]), ("C", None, None, None)]
    assert_query_rows(con, "report/pairs", "b, peak_day, slots, direct", series, pair_days=3)

    create_table(con, "source_files", "status, records", [("read", 7), ("failed", 0)])
    create_table(con, "trending_hashtags", "trending", [(True,), (None,)])
    create_table(con, "hijack_scores", "method, score", [("cohort", 5), ("cohort", None), ("nmf_hotelling", 2)])
    create_table(con, "hijack_episodes", "hashtag, verdict", [("a", "hijacked"), ("a", "hijacked"), ("b", "clean")])
    columns = "failed_files, records, popular, judged, tested, few_accounts, lasting, events"
    assert_query_rows(con, "report/totals", columns, [(1, 7, 2, 1, 1, 1, 1, 1)])
    assert_query_rows(con, "report/totals", "hijacked, flagged_episodes", [(1, 2)])


def test_each_flagged_episode_has_its_own_evidence(con):
    episodes = [
        ("a1", "a", "hijacked", 6, to_date(3)),
        ("a2", "a", "hijacked", 5, to_date(1)),
        ("b1", "b", "clean", 2, to_date(3)),
        ("c1", "c", "clean", 1, to_date(3)),
    ]
    create_table(con, "hijack_episodes", "episode_id, hashtag, verdict, score, window_start", episodes)
    con.execute("update hijack_episodes set window_end = window_start")
    create_table(
        con, "hijack_days", "hashtag, day, posts", [("a", to_date(1), 10), ("a", to_date(3), 20), ("b", to_date(3), 5)]
    )
    posts = [
        ("a1", 1, to_date(3), "buy"),
        ("a1", 2, to_date(3), "cheap"),
        ("a2", 1, to_date(1), "vote"),
        ("b1", 1, to_date(3), "hi"),
    ]
    create_table(con, "hijack_posts", "episode_id, rank, day, text", posts, side="group")
    create_table(con, "hijack_words", "rank, word", [(1, "pills"), (9, "offer")], episode_id="a1", is_hashtag=False)
    create_table(con, "hijack_accounts", "author_id, posts", [("y", 1), ("x", 2)], episode_id="a1")
    create_table(con, "hijack_alerts", "day", [(to_date(1),), (to_date(4),)], hashtag="a")
    create_intermediate(con, "report/shown_episodes", hijacks=5, listed=1)
    create_intermediate(con, "report/example_posts", examples=3)
    columns = "name, unusual, [e.text for e in examples], len(words), members[1].id, alert_day"
    expected = [
        ("A", [0, 2], ["buy", "cheap"], 1, "x", to_date(4)),
        ("A", [1, 0], ["vote"], None, None, to_date(1)),
        ("B", *[None] * 5),
    ]
    assert_query_rows(con, "report/episodes", columns, expected, listed=1, days_around=9)


def test_example_posts_differ_in_text_and_prefer_different_accounts(con):
    con.execute("create table shown_episodes as select 'a1' as episode_id")
    posts = [(1, "x", "buy"), (2, "x", "now"), (3, "y", "RT @x: buy @z http://a.b"), (4, "z", "cheap"), (5, "x", "go")]
    create_table(con, "hijack_posts", "rank, author_id, text", posts, episode_id="a1", side="group")
    assert_query_rows(
        con, "report/example_posts", "example_number, text", [(1, "buy"), (2, "cheap"), (3, "now")], examples=3
    )


def test_distributions_drop_zero_and_points_that_would_coincide(con):
    histogram = [(0, 5), (1, 90), (10_000, 1), (10_001, 1)]
    create_table(con, "distributions", "value, frequency", histogram, distribution="degree")
    create_table(con, "distribution_fits", "distribution, slope", [("degree", 1.2)])
    assert_query_rows(
        con, "report/distributions", "points, total, zeros, ones, slope", [([[1, 90], [10_000, 1]], 97, 5, 90, 1.2)]
    )
