"""The same posts in every format, whole and damaged."""

import json
import random
import re
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.helpers import ROOT, SHARED, build_tables, fetch_rows, ingest_files, make_warehouse, needs_shared
from support.input_formats import EXPORTS, Post, encode_csv, encode_parquet, encode_workbook, to_rtweet, to_twint, to_v1

from hashgraph_dagster.ingestion.readers.format_detection import REQUIRED_FIELDS
from hashgraph_dagster.ingestion.readers.formats import OPTIONAL_FIELDS
from hashgraph_dagster.ingestion.readers.formats.flat import FLAT
from hashgraph_dagster.ingestion.readers.formats.nested import NESTED

WORDS = st.lists(st.sampled_from(['a, "b"; c', "x\ny", "R&D <3", "é🙂", "\t|", "12", "'"]), min_size=1, max_size=4)
TAGS = st.lists(st.sampled_from(["Rain", "wind", "München", "日本", "a_1"]), max_size=3, unique=True)
TIMES = st.datetimes(datetime(2011, 1, 1), datetime(2024, 1, 1), timezones=st.just(UTC))
TABLES = ["source_files", "raw_posts", "omitted_post_counts", "posts", "post_hashtags"]
MARCH = datetime(2021, 3, 15, 10, tzinfo=UTC)


@st.composite
def conversations(draw):
    posts = []
    for number in range(draw(st.integers(2, 5))):
        time, parent = draw(TIMES).replace(microsecond=0), draw(st.sampled_from([None, *posts]))
        words = " ".join(["so", *draw(WORDS), "on"])
        posts.append(Post(number, draw(st.integers(1, 3)), time, words, tuple(draw(TAGS)), parent, language="de"))
    return [*posts, posts[-1].make_repost(9, 4)]


def number_in(id):
    """Bluesky and Mastodon wrap our invented numbers in addresses."""
    return id and re.search(r"\d+$", id)[0]


def save_file(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content)
    return Path(name).resolve()


def test_every_format_has_a_writer_and_is_documented():
    names = {format.name for format in NESTED + FLAT}
    assert names == {format for format, _, _ in EXPORTS.values()}
    docs = (ROOT / "docs" / "inputs.md").read_text(encoding="utf-8")
    assert [name for name in names if f"`{name}`" not in docs] == []


def test_no_field_or_select_of_a_format_is_misspelled():
    selects = {path.read_text(encoding="utf-8") for path in ROOT.glob("sql/formats/*.sql")}
    assert selects < {format.select for format in NESTED + FLAT}
    for format in NESTED + FLAT:
        assert {OPTIONAL_FIELDS[name] for name in format.true_fields.split()} <= {"boolean"}
    for format in FLAT:
        assert set(format.fields) <= {*REQUIRED_FIELDS, *OPTIONAL_FIELDS, *re.findall(r"\w+", format.select)}


@pytest.mark.parametrize("way", EXPORTS)
def test_the_same_posts_in_any_format_give_the_same_rows(tmp_path, way):
    format, write, keeps = EXPORTS[way]
    numbers = count()

    @settings(max_examples=3)
    @given(conversations())
    def check_round_trip(posts):
        posts = [post for post in posts if "reposts" in keeps or not post.original]
        warehouse = make_warehouse(tmp_path / f"w{next(numbers)}", timezone="UTC" if "plain" in way else "Asia/Tokyo")
        [record], rows, rejects = ingest_files(warehouse, save_file("posts", write(posts)))
        assert (record.format, record.record_count, rejects) == (format, len(posts), [])
        by_id = {number_in(row["id"]): row for row in rows}
        for post in posts:
            row, tags = by_id[post.id], (post.original or post).tags
            assert (row["created_at"], row["text"], row["platform_id"]) == (post.time, post.text, True)
            assert [tag.lower() for tag in row["marked_hashtags"] or tags] == [tag.lower() for tag in tags]
            if "author" in keeps:
                assert number_in(row["author_id"]) == post.author
            if "language" in keeps:
                assert row["language"] == "de"
            if "replies" in keeps:
                assert row["reply_to_id"] == (post.parent and by_id[post.parent.id]["id"])
                assert row["kind"] == ("repost" if post.original else "reply" if post.parent else "post")
            if post.original:
                original = by_id[post.original.id]
                assert (row["repost_of_id"], row["repost_of_author_id"]) == (original["id"], original["author_id"])

    check_round_trip()


SAMPLE_POSTS = [Post(n, n, MARCH, 'a, "b"\nc', ("Rain", f"tag{n}")) for n in range(3)]


def test_copies_in_every_twitter_format_are_one_post(warehouse):
    for way, (_, write, _) in EXPORTS.items():
        if not re.search("bluesky|mastodon|activitypub|tiktok|instagram", way):
            save_file(f"all/{way}", write(SAMPLE_POSTS))
    build_tables(warehouse, Path("all").resolve(), tables=TABLES)
    assert fetch_rows(warehouse, "select count(*), sum(posts) from source_files") == [(25, 75)]
    counts = fetch_rows(warehouse, "select hashtag, count(*) from post_hashtags group by all order by all")
    assert counts == [("rain", 3), ("tag0", 1), ("tag1", 1), ("tag2", 1)]


def test_a_known_format_saved_again_stays_known(warehouse):
    renamed = [
        {name.upper().replace("_", " "): cell for name, cell in to_rtweet(post).items()} for post in SAMPLE_POSTS
    ]
    save_file("a/1", b"Tweets\r\n" + encode_csv(renamed, delimiter=";").decode().encode("cp1252"))
    save_file(
        "a/2",
        encode_workbook(tweets=[list(to_twint(SAMPLE_POSTS[0])), *(to_twint(post).values() for post in SAMPLE_POSTS)]),
    )
    save_file("a/3", encode_parquet(pl.DataFrame(list(map(to_v1, SAMPLE_POSTS)))))
    save_file("a/4", json.dumps({"statuses": list(map(to_v1, SAMPLE_POSTS)), "search_metadata": {}}).encode())
    records, rows, _ = ingest_files(warehouse, Path("a").resolve())
    assert [record.format for record in records] == ["rtweet", "twint", "twitter-v1", "twitter-v1"]
    assert [record.post_count for record in records] == [3] * 4
    assert {(row["id"], row["created_at"]) for row in rows} == {(post.id, MARCH) for post in SAMPLE_POSTS}


NOISE = [
    b"",
    b'"',
    b",",
    b"\n",
    b"\r",
    b"{",
    b"}",
    b"[",
    b"]",
    b"\\",
    b"\0",
    b"\xff",
    b"9" * 30,
    b"-",
    b"e9",
    b"\\ud83d",
]
WRONG_VALUES = [None, True, -1, 1e308, 10**30, "", "x", [], [None], [[]], {}, {"id": {}}, [{"tag": 1, "type": []}]]


def corrupt_bytes(content, rng):
    index = rng.randrange(len(content))
    return content[:index] + rng.choice(NOISE) + content[index + rng.choice([0, 1, 1, 40, len(content)]) :]


def corrupt_values(value, rng):
    if rng.random() < 0.03:
        return rng.choice(WRONG_VALUES)
    if isinstance(value, dict):
        return {key: corrupt_values(inner, rng) for key, inner in value.items()}
    return [corrupt_values(inner, rng) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("way", EXPORTS)
def test_corruption_never_crashes_a_reader_or_breaks_the_record_counts(warehouse, way, seed=1, files=80):
    rng = random.Random(seed)
    posts = [SAMPLE_POSTS[0], Post(5, 5, MARCH, "re", parent=SAMPLE_POSTS[0]), SAMPLE_POSTS[1].make_repost(6, 6)]
    content = EXPORTS[way][1](posts)
    for number in range(files):
        damaged = corrupt_bytes(content, rng)
        if number % 2 and content.startswith(b"{"):
            records = map(json.loads, content.splitlines())
            damaged = "\n".join(json.dumps(corrupt_values(record, rng)) for record in records).encode()
        save_file(f"a/{number}", damaged)
    records, rows, rejects = ingest_files(warehouse, Path("a").resolve())
    assert all(r.record_count == r.post_count + r.notice_count + r.rejected_count for r in records)
    assert all(r.error_message for r in records if r.status != "read")
    assert len(rejects) == sum(r.rejected_count for r in records)
    assert all(line >= 1 and reason for line, reason in rejects)
    assert all(row["author_id"] and row["text"] is not None and row["created_at"].year >= 2000 for row in rows)


@needs_shared
def test_real_exports(tmp_path):
    for number, expected in enumerate(json.loads((SHARED / "formats" / "expected.json").read_text(encoding="utf-8"))):
        warehouse = make_warehouse(tmp_path / f"w{number}")
        _, rows, _ = ingest_files(warehouse, SHARED / "formats" / expected["file"])
        days = sorted(row["day"].isoformat() for row in rows)
        found = len({row["id"] for row in rows}), days[0], days[-1]
        assert found == (expected["posts"], expected["first_day"], expected["last_day"]), expected["file"]
