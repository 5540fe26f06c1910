"""Rows in, rows out, for the SQL of each table. `test_sql_ingestion.py` does the same for the readers'."""

import math
from datetime import UTC, datetime

from support.helpers import to_date
from support.rows import assert_query_rows, create_table

from hashgraph_dagster.database import load_sql

NOON, EVENING = datetime(2021, 3, 1, 12, tzinfo=UTC), datetime(2021, 3, 1, 20, tzinfo=UTC)
ALL_COUNT = {"count_reposts": True, "blocked_authors": []}


def test_source_files_and_rejected_records(con):
    con.execute("""
        create table ingestion_records as select 'a.csv' as path, 'c0' as content_hash, 'plain' as format,
            'read' as status, null as error_message, 3 as record_count, 2 as post_count, 0 as notice_count,
            1 as rejected_count, now() as read_at, 0 as deletion_count, 0 as forgotten_count, 0 as superseded_count,
            'utf-8' as encoding, null as warning, ['s0', 's1'] as segments;
        create table raw_rejects as from (values ('s1', 4, 'no time'), ('s2', 9, 'x')) t(segment_hash, line, reason)
    """)
    assert_query_rows(con, "sources/source_files", "path, records, posts, rejected", [("a.csv", 3, 2, 1)])
    assert_query_rows(con, "sources/rejected_records", "path, line, reason", [("a.csv", 4, "no time")])


def create_raw_rows(con, columns, rows):
    create_table(
        con, "raw_posts", columns, rows, day=to_date(1), created_at=NOON, kind="post", author_id="a", platform_id=True
    )


def test_omitted_post_counts(con):
    create_raw_rows(con, "id, author_name, kind, day", [
        ("1", "ann", "post", to_date(1)), ("1", "ann", "post", to_date(1)), ("1", "ann", "post", to_date(1)),
        ("2", "Spammer", "post", to_date(1)), ("2", None, "post", to_date(1)), ("3", "ann", "repost", to_date(1)),
        ("1", "ann", "post", to_date(2)), ("4", "ann", "repost", to_date(3)),
    ])  # fmt: skip
    expected = [(to_date(1), 3, 2), (to_date(2), 0, 0), (to_date(3), 0, 1)]
    columns = "day, duplicate_count, excluded_count"
    assert_query_rows(
        con, "posts/omitted_post_counts", columns, expected, count_reposts=False, blocked_authors=["spammer"]
    )


def test_post_hashtags(con):
    create_table(con, "posts", "post_id, text, marked_hashtags", [
        ("1", "#Rain #spamfest #RAIN #Fußball", None), ("2", "#ignored", ["Wind"]),
        ("3", "#ignored", []), ("4", "", None),
    ])  # fmt: skip
    expected = [("1", "rain", "Rain", 1, 2), ("1", "fussball", "Fußball", 2, 2), ("2", "wind", "Wind", 1, 1)]
    columns = "post_id, hashtag, spelling, position, hashtags_in_post"
    assert_query_rows(con, "posts/post_hashtags", columns, expected, blocked_hashtags=["spam*"])


def create_uses(con):
    create_table(con, "post_hashtags", "day, post_id, author_id, hashtag, spelling, position, hashtags_in_post", [
        (to_date(1), "1", "a", "z", "Z", 1, 2), (to_date(1), "1", "a", "é", "é", 2, 2),
        (to_date(1), "2", "a", "é", "é", 1, 2), (to_date(1), "2", "a", "z", "z", 2, 2),
        (to_date(2), "1", "b", "z", "z", 1, 3), (to_date(2), "1", "b", "p", "p", 2, 3),
        (to_date(2), "1", "b", "q", "q", 3, 3),
    ])  # fmt: skip


def test_daily_totals(con):
    create_uses(con)
    create_table(con, "posts", "day", [(to_date(1),)] * 3 + [(to_date(2),), (to_date(3),)])
    expected = [(to_date(1), 3, 2, 0), (to_date(2), 1, 1, 1), (to_date(3), 1, 0, 0)]
    assert_query_rows(con, "coverage/daily_totals", "*", expected, max_hashtags_per_post=2)


def test_hashtag_counts_and_spellings(con):
    create_uses(con)
    expected = [(to_date(1), "z", 2, 1), (to_date(1), "é", 2, 1), *((to_date(2), tag, 1, 1) for tag in "zpq")]
    assert_query_rows(con, "graph/hashtag_counts", "*", expected)
    expected = [("Z", 1), ("z", 1), ("é", 2), ("z", 1), ("p", 1), ("q", 1)]
    assert_query_rows(con, "graph/hashtag_spellings", "spelling, posts", expected)


def test_pair_posts_order_by_code_point_and_skip_stuffed_posts(con):
    create_uses(con)
    create_table(con, "posts", "day", [])
    columns, kinds = "day, hashtag_a, hashtag_b, author_id", ["cooccurrence"]
    assert_query_rows(
        con, "graph/pair_posts", columns, [(to_date(1), "z", "é", "a")] * 2, max_hashtags_per_post=2, edge_kinds=kinds
    )
    assert_query_rows(con, "graph/pair_posts", "count(*)", [(5,)], max_hashtags_per_post=3, edge_kinds=kinds)


def test_replies_and_next_posts_reach_back_one_day(con):
    posts = [
        (to_date(1), "1", "ann", None, "ab"), (to_date(2), "2", "bob", "1", "ab"), (to_date(2), "3", "ann", "1", "c"),
        (to_date(3), "4", "cat", "1", "d"), (to_date(2), "5", "bob", None, ""), (to_date(3), "6", "bob", None, "e"),
        (to_date(4), "7", "ann", None, "f"),
    ]  # fmt: skip
    rows = [(*post[:4], f"{post[0]} 0{post[1]}:00") for post in posts]
    create_table(con, "posts", "day, post_id, author_id, reply_to_id, created_at", rows)
    rows = [(*post[:3], tag, len(post[4])) for post in posts for tag in post[4]]
    create_table(con, "post_hashtags", "day, post_id, author_id, hashtag, hashtags_in_post", rows)
    expected = [(to_date(2), "ab", "reply"), (to_date(2), "ac", "consecutive"), (to_date(2), "bc", "consecutive")]
    settings = {"max_hashtags_per_post": 9, "edge_kinds": ["reply", "consecutive"]}
    assert_query_rows(con, "graph/pair_posts", "day, hashtag_a || hashtag_b, kind", expected, **settings)


def test_pair_counts_keep_each_kind_beside_their_sum(con):
    rows = [("cooccurrence", "a"), ("cooccurrence", "a"), ("reply", "b")]
    create_table(con, "pair_posts", "kind, author_id", rows, day=to_date(1), hashtag_a="x", hashtag_b="y")
    assert_query_rows(con, "graph/pair_counts", "*", [(to_date(1), "x", "y", 3, 2, 2, 1, 0)])


def test_copies_share_a_text_hash_whatever_their_links_and_mentions(con):
    texts = ["@ann Buy #a #b https://t.co/1", "RT @bob: Buy #a #b http://t.co/2", "Buy #a #b", "Sell #a #b", "#a"]
    create_table(con, "posts", "text", [(text,) for text in texts])
    assert_query_rows(
        con, "posts/post_hashtags", "count(distinct text_hash), count(text_hash)", [(2, 8)], blocked_hashtags=[]
    )


def test_hashtags_show_the_most_common_spelling(con):
    create_table(con, "hashtag_spellings", "day, hashtag, spelling, posts", [
        (to_date(1), "nhs", "nhs", 3), (to_date(1), "nhs", "NHS", 2), (to_date(4), "nhs", "NHS", 2),
        (to_date(1), "x", "x", 1), (to_date(1), "x", "X", 1),
    ])  # fmt: skip
    assert_query_rows(
        con, "graph/hashtags", "*", [("nhs", "NHS", 7, to_date(1), to_date(4)), ("x", "X", 2, to_date(1), to_date(1))]
    )


def test_daily_health(con):
    create_table(
        con,
        "daily_totals",
        "day, posts, tagged_posts",
        [(to_date(1), 100, 50), (to_date(2), 25, 25), (to_date(5), 15, 0)],
    )
    expected = [(None, None, False, 0), (100, 0.5, False, 0), (62.5, 0.75, True, 2)]
    assert_query_rows(con, "coverage/daily_health", "usual_posts, usual_tagged_share, partial, gap_before", expected)


def create_outages(con, rows):
    con.execute("create table outages (started_at varchar, ended_at varchar)")
    for row in rows:
        con.execute("insert into outages values (?, ?)", row)


def test_days(con):
    rows = [(to_date(1), 9, False), (to_date(60), 9, False), (to_date(61), 1, True), (to_date(63), 9, False)]
    create_table(con, "daily_health", "day, posts, partial", rows)
    create_outages(con, [])
    expected = [(to_date(1), "partial"), (to_date(60), "complete"), (to_date(61), "partial"), (to_date(63), "complete")]
    assert_query_rows(con, "coverage/days", "day, status", expected, where="posts is not null", timezone="UTC")
    assert_query_rows(
        con, "coverage/days", "count(*)", [(59,)], where="status = 'gap' and posts is null", timezone="UTC"
    )


def test_monthly_samples_are_not_stray_days(con):
    create_table(con, "daily_health", "day, posts, partial", [(to_date(n), 9, False) for n in (1, 40, 80, 120)])
    create_outages(con, [])
    assert_query_rows(con, "coverage/days", "count(*)", [(4,)], where="status = 'complete'", timezone="UTC")


def test_overlapping_outages_count_once_in_the_hours_of_local_days(con):
    create_table(con, "daily_health", "day, posts, partial", [(to_date(n), 9, False) for n in (1, 2, 4)])
    outages = [("2021-03-01T22:30Z", "2021-03-02T02:00Z"), ("2021-03-02T01:00Z", "2021-03-02T04:00Z")]
    create_outages(con, [*outages, ("2021-03-02T23:00Z", "2021-03-03T23:00Z")])
    expected = [("complete", 0.5), ("partial", 5), ("gap", 24), ("complete", 0)]
    expected = [(to_date(number), *row) for number, row in enumerate(expected, 1)]
    assert_query_rows(con, "coverage/days", "day, status, missing_hours", expected, timezone="Europe/Berlin")


def test_term_weights(con):
    create_table(
        con,
        "hashtag_counts",
        "day, hashtag, posts",
        [(to_date(1), "a", 6), (to_date(1), "b", 1), (to_date(40), "a", 2)],
    )
    expected = [("all", "a", 8, 0), ("all", "b", 1, math.log(8))]
    assert_query_rows(con, "similarity/term_weights", "*", expected, term_weight_span="all")
    expected = [("2021-03", "a", 6, 0), ("2021-03", "b", 1, math.log(6)), ("2021-04", "a", 2, 0)]
    assert_query_rows(con, "similarity/term_weights", "*", expected, term_weight_span="month")


def test_words(con):
    text = "@Ann's Straße isn't a 4x4 &amp; it’s 2021 é #COVID19 https://t.co/abc pic.example.org/xyz"
    con.execute("create table texts as select ? as text", [text]).fetchall()
    assert_query_rows(con, "shared/words", "*", [(["strasse", "4x4", "it", "#covid19"],)])
    con.execute("update texts set text = '今日は雨 rain ＃天気予報'")
    assert_query_rows(con, "shared/words", "*", [(["今日", "日は", "は雨", "rain", "#天気予報"],)])


def test_popular_series(con):
    rows = [
        (to_date(2), "a", 5),
        (to_date(1), "a", 1),
        (to_date(3), "a", 5),
        (to_date(1), "b", 4),
        (to_date(2), "b", 4),
    ]
    create_table(con, "hashtag_counts", "day, hashtag, posts", rows)
    columns = "hashtag, peak_posts, peak_day, posts, len(day_numbers)"
    assert_query_rows(
        con, "detectors/popular_series", columns, [("a", 5, to_date(2), [1, 5, 5], 3)], popular_min_posts=5
    )


def test_the_sample_has_the_lowest_hashes(con):
    create_table(con, "trending_hashtags", "hashtag, active_days", [("big", 3), ("small", 3), ("brief", 2)])
    con.execute(f"""
        create table posts as
        select date '{to_date(1)}' as day, n::varchar as post_id, 'a' as author_id, 'some words' as text,
            case when n < 22000 then 'big' when n < 22005 then 'small' else 'brief' end as hashtag, 1 as position
        from range(25000) t(n);
        create view post_hashtags as from posts;
        create view hashtag_counts as {load_sql("graph/hashtag_counts")}
    """)
    lowest = "select post_id from posts where {} order by hash(day, post_id) limit {}".format
    for where, expected in {
        "hashtag = 'big'": lowest("hashtag = 'big'", 400),
        "hashtag = 'small'": lowest("hashtag = 'small'", 400),
        "hashtag = 'brief'": lowest("false", 0),
    }.items():
        listed = con.sql(f"select list(post_id order by post_id) from ({expected})").fetchall()
        assert_query_rows(
            con, "shared/sampled_uses", "list(post_id order by post_id)", listed, where, max_posts_per_hashtag_day=400
        )


def test_sampled_posts_store_only_the_words_that_lower_case_would_get_wrong(con):
    create_table(con, "posts", "post_id, text", [("1", "Some Wörds…"), ("2", "Straße")], day=to_date(1))
    create_table(con, "post_hashtags", "post_id", [("1",), ("2",)], day=to_date(1), hashtag="a")
    create_table(con, "hashtag_counts", "posts", [(2,)], day=to_date(1), hashtag="a")
    create_table(con, "trending_hashtags", "hashtag, active_days", [("a", 3)])
    con.execute(f"create table stored_rows as {load_sql('detectors/sampled_posts')}", {"max_posts_per_hashtag_day": 9})
    assert_query_rows(con, "detectors/sampled_posts", "words", [(None,), (["strasse"],)], max_posts_per_hashtag_day=9)
    con.execute("create or replace macro fold(spelling) as lower(spelling)")
    assert_query_rows(con, "views/sampled_posts", "words", [(["some", "wörds"],), (["strasse"],)])


def test_topic_posts(con):
    create_table(con, "trending_hashtags", "hashtag", [("ferry",)])
    rows = [(to_date(1), "ferry", 1), (to_date(1), "ferry", 2), (to_date(1), "ferry", 3)]
    rows += [(to_date(2), "ferry", 1), (to_date(1), "of another shard", 1)]
    create_table(con, "sampled_posts", "day, hashtag, place", rows, words=["ferry", "#ferry"])
    create_table(con, "days", "day, status", [(to_date(1), "complete"), (to_date(2), "partial")])
    expected = [("ferry", to_date(1), True)] * 2
    assert_query_rows(
        con,
        "detectors/topic_posts",
        "hashtag, day, words = [own_word, own_word]",
        expected,
        max_posts_per_hashtag_day=2,
    )


def test_corpus(con):
    create_table(con, "posts", "post_id", [("1",), ("2",)], day=to_date(1), text="Word")
    create_table(con, "post_hashtags", "post_id, hashtag, position", [("1", "a", 2), ("1", "b", 1)], day=to_date(1))
    con.execute("create view all_post_hashtags as from post_hashtags")
    assert_query_rows(
        con, "evaluation/corpus", "post_id, text, hashtags", [("1", "Word", ["b", "a"]), ("2", "Word", [])]
    )
