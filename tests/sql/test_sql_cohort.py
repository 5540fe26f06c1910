"""Rows in, rows out, for the SQL of the `cohort` detector, its scores and its alerts."""

from support.helpers import to_date
from support.rows import assert_query_rows, create_table

from hashgraph_dagster.database import load_sql

SIZES = {"max_window_days": 3, "min_test_posts": 10, "past_posts_per_day": 2, "max_past_posts": 4}
SIZES |= {"min_established_posts": 100, "lookback_days": 9}


def create_windows(con, rows, **constants):
    """Each of `rows` is (first day, last day, score) of a window whose group has one post on each of those two days."""
    windows = [
        (
            to_date(first),
            to_date(last),
            score,
            [{"day": to_date(n), "post_id": str(n), "probability": 1} for n in {first, last}],
        )
        for first, last, score in rows
    ]
    defaults = {"hashtag": "a", "kind": "takeover", "post_count": 9, "q_value": 0.01, "p_value": 0.0}
    create_table(con, "cohort_windows", "window_start, day, score, group_posts", windows, **defaults | constants)


def create_uses(con):
    """Five posts with #big, of which posts 0 and 1 have #small too."""
    rows = [(str(n), "big", 1) for n in range(5)] + [("0", "small", 2), ("1", "small", 2)]
    create_table(con, "post_hashtags", "post_id, hashtag, position", rows, day=to_date(1))
    return [
        post_id
        for (post_id,) in con.sql(
            "select post_id from post_hashtags where position = 1 order by hash(day, post_id)"
        ).fetchall()
    ]


def test_sampled_and_unsampled_posts_are_complementary(con):
    order = create_uses(con)
    for hashtag in ("big", ""):
        rank = f"[entry.rank for entry in samples if entry.hashtag = '{hashtag}']"
        expected = [(post_id, [index + 1]) for index, post_id in enumerate(order[:3])]
        assert_query_rows(con, "cohort/sampled_ranks", f"post_id, {rank}", expected, f"{rank} != []", sample_posts=3)
    in_small = "list_contains([entry.hashtag for entry in samples], 'small')"
    assert_query_rows(con, "cohort/sampled_ranks", "post_id", [("0",), ("1",)], in_small, sample_posts=3)
    con.execute(f"create table sampled_days as select date '{to_date(1)}' as day, 'big' as hashtag")
    expected = [(order[3], 4, 5), (order[4], 5, 5)]
    assert_query_rows(con, "cohort/unsampled_posts", "post_id, rank, day_post_count", expected, sample_posts=3)


def test_word_runs_keep_unspaced_scripts_whole(con):
    con.execute("create table texts as select '@me 台風が接近 #Iota 2020 https://t.co/x' as text")
    assert_query_rows(con, "shared/word_runs", "runs, unspaced", [(["台風が接近", "#iota"], True)])


def test_selected_words_are_distinct_and_limited(con):
    create_table(
        con, "posts", "post_id, text", [("1", "Rain rain #Storm wind late"), ("2", "not selected")], day=to_date(1)
    )
    con.execute("create table selected_posts as select day, post_id from posts where post_id = '1'")
    columns = "list_sort(words), hashtag_hashes = [(hash('storm') >> 33)::int]"
    assert_query_rows(con, "cohort/selected_words", columns, [(["#storm", "rain", "wind"], True)], max_words=4)


def test_tested_days_need_enough_posts_in_a_window_and_bound_the_past(con):
    rows = [("a", to_date(n), posts) for n, posts in {1: 9, 2: 9, 3: 1, 4: 9, 8: 4, 9: 4, 10: 2, 11: 1}.items()]
    rows += [("thin", to_date(10), 9), ("earlier", to_date(9), 50), ("new", to_date(10), 200)]
    rows += [("established", to_date(1), 99), ("established", to_date(10), 1), ("established", to_date(11), 1)]
    create_table(con, "hashtag_counts", "hashtag, day, posts", rows)
    con.execute("create table built_days as select unnest(?) as day", [[to_date(10), to_date(11)]]).fetchall()
    expected = [("a", [to_date(10)], to_date(8), to_date(2)), ("established", [to_date(10)], to_date(8), to_date(1))]
    assert_query_rows(con, "cohort/tested_days", "hashtag, days, first_window_day, first_past_day", expected, **SIZES)


def test_tested_profiles_thin_the_past_and_mark_earlier_episodes(con):
    con.execute(f"""create table tested_days as
        select 'a' as hashtag, date '{to_date(2)}' as first_past_day, date '{to_date(3)}' as first_window_day""")
    create_table(con, "hashtag_counts", "day", [(to_date(n),) for n in (1, 2, 3)], hashtag="a", posts=3)
    [(own_hash,)] = con.sql("select (hash('a') >> 33)::int").fetchall()
    rows = [
        (to_date(n), f"{n}-{rank}", [{"hashtag": "", "rank": 1}] * (rank == 1) + [{"hashtag": "a", "rank": rank}])
        for n in (1, 2, 3)
        for rank in (1, 2, 3)
    ]
    create_table(con, "post_profiles", "day, post_id, samples", rows, hashtag_hashes=[own_hash, 7])
    groups = [
        (score, [{"day": to_date(2), "post_id": post_id, "probability": 1}])
        for score, post_id in ((1, "2-1"), (-1, "2-2"))
    ]
    create_table(con, "cohort_windows", "raw_score, group_posts", groups, hashtag="a", kind="flood")
    expected = [("2-1", True), ("2-2", False), ("3-1", False), ("3-2", False), ("3-3", False)]
    assert_query_rows(con, "cohort/tested_profiles", "post_id, in_episode", expected, **SIZES)
    assert_query_rows(con, "cohort/tested_profiles", "distinct rank, companions", [(1, [7])], "in_background", **SIZES)
    con.execute(f"update cohort_windows set kind = 'takeover', window_start = '{to_date(1)}', day = '{to_date(2)}'")
    assert_query_rows(con, "cohort/tested_profiles", "post_id", [("2-1",), ("2-2",)], "in_episode", **SIZES)
    assert_query_rows(con, "cohort/background_profiles", "day, rank", [(to_date(n), 1) for n in (1, 2, 3)])


def test_strong_windows_continue_an_episode_across_a_pause_of_one_day(con):
    create_windows(con, [(1, 1, 3), (1, 2, 5), (4, 4, 2), (7, 7, 4)])
    assert_query_rows(con, "shared/suspect_windows", "opening_day", [(to_date(1),)] * 3 + [(to_date(7),)])
    expected = [(to_date(1), to_date(4), 5, 3), (to_date(7), to_date(7), 4, 1)]
    assert_query_rows(con, "cohort/cohort_episodes", "window_start, window_end, score, len(group_posts)", expected)


def test_the_aftermath_of_a_takeover_is_an_episode_of_its_own(con):
    create_windows(con, [(n, n, 5) for n in range(1, 6)])
    con.execute("update cohort_windows set post_count = [9, 400, 30, 9, 9][day(day)]")
    assert_query_rows(
        con, "cohort/cohort_episodes", "window_start, window_end", [(to_date(1), to_date(3)), (to_date(4), to_date(5))]
    )


def test_a_weak_window_stands_only_where_no_stronger_one_overlaps_it(con):
    create_windows(con, [(1, 3, -2), (3, 4, -1), (5, 5, -3), (9, 9, 4), (9, 11, -1)])
    expected = [(to_date(3), to_date(4), -1), (to_date(5), to_date(5), -3), (to_date(9), to_date(9), 4)]
    assert_query_rows(con, "cohort/cohort_episodes", "window_start, window_end, score", expected)


def test_an_episode_keeps_its_id_as_it_grows(con):
    def fetch_ids(rows):
        create_windows(con, rows)
        return con.sql(
            f"select episode_id from ({load_sql('cohort/cohort_episodes')}) order by window_start"
        ).fetchall()

    [first_id] = fetch_ids([(2, 2, 1)])
    grown_id, later_id = fetch_ids([(2, 2, 1), (1, 3, 6), (20, 20, 2)])
    assert first_id == grown_id != later_id


def test_hijack_scores_have_a_cohort_row_for_each_popular_or_tested_hashtag(con):
    create_table(con, "trending_hashtags", "hashtag", [("brief",)])
    create_table(con, "topic_scores", "hashtag, method, score", [("brief", "nmf_hotelling", 2)])
    create_windows(con, [(1, 1, -6), (2, 3, 4)], p_value=0.5)
    expected = [
        ("a", "cohort", 4, 0.75, to_date(2), to_date(3)),
        ("brief", "cohort", None, None, None, None),
        ("brief", "nmf_hotelling", 2, None, None, None),
    ]
    assert_query_rows(
        con, "hijacks/hijack_scores", "hashtag, method, score, p_value, window_start, window_end", expected
    )


def test_an_episode_alerts_once_on_the_first_day_that_passes_both_rates(con):
    create_windows(con, [(1, 1, 1), (1, 2, 3), (3, 3, 5), (30, 30, 4), (40, 40, 2)])
    con.execute("update cohort_windows set q_value = if(score = 1, 0.3, q_value), p_value = if(score = 2, 0.1, 0)")
    expected = [(to_date(2), to_date(1)), (to_date(30), to_date(30))]
    assert_query_rows(
        con, "hijacks/hijack_alerts", "day, window_start", expected, false_discovery_rate=0.1, false_alert_rate=0.01
    )
