"""Rows in, rows out, for the SQL that indexes and corrects the raw store."""

from datetime import UTC, datetime

import pytest
from support.helpers import to_date
from support.rows import assert_query_rows

from hashgraph_dagster.database import execute_sql, load_sql
from hashgraph_dagster.storage.raw import select_no_rows
from hashgraph_dagster.storage.raw_manifest import RowKind

NOON, EVENING = datetime(2021, 3, 1, 12), datetime(2021, 3, 1, 20)
DEFAULTS = {"file_id": 1, "segment_hash": "s", "zoned": True, "time": NOON, "kind": "post", "author_id": "a"}


def create_raw_rows(con, columns, rows, **constants):
    con.execute(f"create table raw_rows as select *, 0 as file_row_number from ({select_no_rows(RowKind.POSTS)})")
    for number, row in enumerate(rows):
        values = DEFAULTS | {"platform_id": True} | constants | dict(zip(columns.split(", "), row, strict=True))
        insert = f"insert into raw_rows ({', '.join(values)}, file_row_number) values ({'?, ' * len(values)} ?)"
        con.execute(insert, [*values.values(), number]).fetchall()
    con.execute("update raw_rows set content_id = content_id(author_id, time, text) where id is null")


def index_rows(con, timezone="UTC", count_reposts=True, blocked_authors=()):
    """Leave the index of `posts` in `stored_rows`, whose ranges also make it an index of `raw_posts`."""
    parameters = {"timezone": timezone, "count_reposts": count_reposts, "blocked_authors": list(blocked_authors)}
    for table, select in (
        ("raw_index", load_sql("sources/raw_posts")),
        ("stored_rows", "from raw_index"),
        ("indexed_rows", load_sql("shared/indexed_rows")),
        ("stored_rows", load_sql("posts/posts")),
    ):
        execute_sql(con, f"create or replace table {table} as {select}", parameters).fetchall()


def test_raw_posts_have_the_day_and_instant_of_the_zone_across_a_change_of_offset(con):
    """In 2010 the clocks of St. John's went back from 00:01 to 23:01, so November 6 came twice."""
    utc_times = [datetime(2010, 11, 7, 2, minute, 30) for minute in (29, 30, 31)] + [datetime(2010, 11, 7, 3, 30)]
    local_times = [datetime(2010, 11, 6, 12), datetime(2010, 11, 7, 12)]
    create_raw_rows(con, "time, zoned", [(time, time in utc_times) for time in utc_times + local_times], text="")
    index_rows(con, "America/St_Johns")
    instants = [*utc_times, datetime(2010, 11, 6, 14, 30), datetime(2010, 11, 7, 15, 30)]
    expected = [(number, time.replace(tzinfo=UTC)) for number, time in zip([6, 7, 6, 7, 6, 7], instants, strict=True)]
    assert_query_rows(con, "views/raw_posts", "day(day), created_at", expected)
    assert_query_rows(con, "views/posts", "count_if(post_id = content_id(author_id, created_at, text))", [(6,)])


def test_posts_keep_the_longest_copy_of_a_platform_id(con):
    next_day = datetime(2021, 3, 2)
    create_raw_rows(con, "id, author_id, text, time", [
        ("1", "a", "cut…", NOON), ("1", "b", "the whole text", NOON), ("1", "a", "next day", next_day),
        ("2", "a", "same b", NOON), ("2", "a", "same a", NOON), ("3", "a", "alone", NOON),
    ])  # fmt: skip
    index_rows(con)
    assert_query_rows(con, "views/posts", "day, post_id, author_id, text", [
        (to_date(1), "1", "b", "the whole text"), (to_date(2), "1", "a", "next day"), (to_date(1), "2", "a", "same a"),
        (to_date(1), "3", "a", "alone"),
    ])  # fmt: skip
    assert con.sql("select count(file_row_number) from stored_rows").fetchall() == [(2,)]


def test_posts_with_row_numbers_or_no_id(con):
    create_raw_rows(con, "id, author_id, time, text", [
        ("1", "a", NOON, "x"), ("1", "a", NOON, "x, longer"), ("1", "b", NOON, "y"),
        ("2", "a", NOON, "z"), ("2", "a", NOON, "z"),
        (None, "a", NOON, "p"), (None, "a", NOON, "p"), (None, "a", EVENING, "p"),
    ], platform_id=False)  # fmt: skip
    index_rows(con)
    assert_query_rows(
        con, "views/posts", "text, length(post_id)", [("x, longer", 26), ("y", 26), ("z", 1), ("p", 24), ("p", 24)]
    )
    assert_query_rows(con, "views/posts", "count(distinct post_id)", [(5,)])


def test_posts_omit_reposts_and_blocked_authors(con):
    create_raw_rows(con, "id, author_id, author_name, kind, text", [
        ("1", "7", "Spammer", "post", "a"), ("1", "7", None, "post", "a longer copy without the handle"),
        ("2", "8", None, "post", "b"), ("3", "9", None, "repost", "c"), ("4", "9", None, "post", "d"),
    ])  # fmt: skip
    index_rows(con, count_reposts=False, blocked_authors=["spammer", "8"])
    assert_query_rows(con, "views/posts", "post_id", [("4",)])


def test_edited_posts(con):
    create_raw_rows(con, "id, text, edited_at, replaced_ids, repost_of_id, time", [
        ("m", "first", None, None, None, NOON), ("m", "second", NOON, None, None, NOON),
        ("m", "third", EVENING, None, None, NOON),
        ("before", "first", None, None, "m", NOON), ("after", "fourth", None, None, "m", EVENING),
        ("1", "one", None, None, None, NOON), ("2", "two", None, ["1"], None, NOON),
        ("3", "three", None, ["1", "2"], None, NOON), ("9", "one", None, None, "1", EVENING),
    ])  # fmt: skip
    removed = [(number, None, False) for number in (0, 1, 5, 6)]
    assert_query_rows(
        con,
        "store/edited_posts",
        "file_row_number, text, is_replaced",
        [*removed, (3, "third", True), (8, "three", True)],
    )


LONG_ID = "9" * 18
# The rows of the older and the newer version as id, author, hour and text, and the older rows that are superseded.
CORRECTIONS = {
    "platform id": ([(LONG_ID, "a", 1, "x")], [(LONG_ID, "b", 30, "y")], [0]),
    "other platform id": ([(LONG_ID, "a", 1, "x")], [("8" * 18, "a", 1, "x")], []),
    "short id, new text": ([("1", "a", 1, "x")], [("1", "a", 1, "y")], [0]),
    "short id, new time": ([("1", "a", 1, "x"), ("2", "a", 2, "y")], [("1", "a", 8, "x"), ("2", "b", 2, "y")], [0, 1]),
    "rotated row numbers": ([("1", "a", 1, "x"), ("2", "a", 2, "y")], [("1", "a", 8, "x"), ("2", "a", 9, "z")], []),
    "rotated flood": ([("1", "a", 1, "x"), ("2", "a", 2, "x")], [("1", "a", 8, "x"), ("2", "a", 9, "x")], []),
    "no id, new text": ([(None, "a", 1, "x"), (None, "a", 2, "x")], [(None, "a", 1, "y")], [0]),
    "ids since ruined": ([(LONG_ID, "a", 1, "x")], [(None, "a", 1, "y")], [0]),
    "fewer posts of one time": ([(None, "a", 1, "x"), (None, "a", 1, "y")], [(None, "a", 1, "y")], [1]),
    "no id, new author": ([(None, "a", 1, "x")], [(None, "b", 1, "x")], []),
    "reparsed": ([(None, "a", 1, "x"), (None, "a", 2, "y")], [(None, "b", 1, "x"), (None, "a", 9, "y")], [0, 1]),
}


@pytest.mark.parametrize("name", CORRECTIONS)
def test_corrected_posts(con, name):
    older, newer, expected = CORRECTIONS[name]
    con.execute("create table versions (n int, is_newer bool, id varchar, author_id varchar, hour int, text varchar)")
    rows = [(number, number >= len(older), *row) for number, row in enumerate(older + newer)]
    con.executemany("insert into versions values (?, ?, ?, ?, ?, ?)", rows)
    con.execute(f"""create view compared_posts as select *, n as file_row_number, '' as scope, '' as segment_hash,
        coalesce(len(id) > 14, false) as platform_id, timestamp '2021-03-01' + to_hours(hour) as time,
        {name == "reparsed"} as is_reparsed from versions""")
    assert_query_rows(con, "store/corrected_posts", "file_row_number", [(number,) for number in expected])
