"""A corrected file, corrected options, an edit, a restricted audience and a deletion notice leave no wrong text."""

import json
import shutil
from pathlib import Path

import pytest
from support.helpers import (
    POST_TABLES,
    build_posts,
    erase_data,
    fetch_rows,
    ingest_files,
    limit_commands_to,
    replace_files,
    to_date,
    write_csv,
    write_lines,
)
from support.text_search import find_text_in_files

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot

WIDE = ("id", "user", "who", "created_at", "text")
ID = 10**17


@pytest.fixture
def run_command(hashgraph, monkeypatch):
    limit_commands_to(monkeypatch, POST_TABLES)

    def run_command(*arguments):
        result = hashgraph("run", *arguments)
        assert result.status == 0, result.err
        return result.out + result.err

    return run_command


@pytest.mark.parametrize("is_forgotten_first", [False, True])
def test_an_author_read_from_the_wrong_column_leaves_every_file(warehouse, is_forgotten_first):
    rows = [("1", "ann", "x1", to_date(1), "zebrasecret"), ("2", "bob", "x2", to_date(1), "stays")]
    warehouse.update_settings({"columns": {"author_id": "who"}})
    build_posts(warehouse, path := write_csv("a.csv", rows, WIDE))
    if is_forgotten_first:
        erase_data(warehouse, authors=["ann"])
    warehouse.update_settings({"columns": {"author_id": "user"}})
    build_posts(warehouse, path)
    if not is_forgotten_first:
        erase_data(warehouse, authors=["ann"])
    assert find_text_in_files(warehouse.root, "zebrasecret", "x1") == []
    assert build_posts(warehouse, columns="author_id, text") == [("bob", "stays")]


@pytest.mark.parametrize(("post_id", "is_appended"), [("", True), ("1", False)])
def test_a_grown_file_with_a_corrected_date_order_has_each_post_on_one_day(warehouse, post_id, is_appended):
    rows = [(post_id, "ann", "03/04/2021 10:00", "old"), (post_id and post_id + "2", "bob", "03/05/2021 10:00", "new")]
    warehouse.update_settings({"date_order": "dmy", "watch": [str(write_csv("a.csv", rows[:1]))]})
    build_posts(warehouse)
    write_csv("a.csv", rows if is_appended else rows[::-1])
    warehouse.update_settings({"date_order": "mdy"})
    assert build_posts(warehouse, columns="day, text") == [(to_date(4), "old"), (to_date(5), "new")]
    assert len(list(warehouse.raw.glob("posts/2*"))) == 2


def test_new_options_apply_to_the_named_files_or_else_to_all_and_the_run_says_which(warehouse, run_command):
    british = write_csv("uk.csv", [("1", "ann", "02/03/2021", "uk")])
    american = write_csv("us.csv", [("1", "bob", "03/02/2021", "us")])
    run_command(british, "--set", "date_order=dmy")
    assert "do not apply to 1 file that this run does not name" in run_command(american, "--set", "date_order=mdy")
    write_csv(british, [("1", "ann", "02/03/2021", "uk"), ("2", "ann", "01/03/2021", "grown")])
    assert build_posts(warehouse, columns="day, text") == [
        (to_date(1), "grown"),
        (to_date(2), "uk"),
        (to_date(2), "us"),
    ]

    american.unlink()
    output = run_command("--column", "text=author_id")
    assert "apply to what was read from" in output and f"the input is gone or has changed: {american}" in output
    assert fetch_rows(warehouse, "select text from posts order by all") == [("ann",), ("ann",), ("us",)]


def test_options_that_make_a_file_unusable_keep_its_posts(warehouse):
    warehouse.update_settings({"watch": [str(write_csv("a.csv", [("1", "ann", "x", to_date(1), "stays")], WIDE))]})
    build_posts(warehouse)
    warehouse.update_settings({"columns": {"created_at": "who"}})
    assert [record.status for record in ingest_files(warehouse)[0]] == ["failed"]
    assert (ingest_files(warehouse)[0], build_posts(warehouse)) == ([], ["stays"])


def test_a_corrected_file_wins_and_its_other_posts_stay_until_it_is_replaced(warehouse, run_command):
    first = [
        (ID, "ann", to_date(1), "the old, longer text"),
        ("", "bob", to_date(1), "tpyo"),
        ("", "cy", to_date(2), "dropped"),
    ]
    run_command(path := write_csv("a.csv", first))
    write_csv(path, [(ID, "ann", to_date(1), "new"), ("", "bob", to_date(1), "typo")])
    output = run_command()
    assert "Kept 1 post that only earlier versions" in output and f"hashgraph run --replace {path}" in output
    assert fetch_rows(warehouse, "select text from raw_posts order by all") == [("dropped",), ("new",), ("typo",)]
    assert fetch_rows(warehouse, "select posts, superseded from source_files order by read_at") == [(3, 2), (2, 0)]
    assert find_text_in_files(warehouse.root, "longer", "tpyo") == []

    assert "Removed 1 post" in run_command("--replace", path)
    assert (build_posts(warehouse), find_text_in_files(warehouse.root, "dropped")) == (["new", "typo"], [])
    write_csv(path, first)
    assert build_posts(warehouse) == ["dropped", "the old, longer text", "tpyo"]


def test_replacing_by_an_unusable_file_or_by_none_removes_nothing(warehouse, hashgraph):
    build_posts(warehouse, path := write_csv("a.csv", [(ID, "ann", to_date(1), "stays")]))
    assert replace_files(warehouse, write_csv(path, [(ID, "ann", "soon", "no time")])) == 0
    assert (build_posts(warehouse), hashgraph("run", "--replace").status) == (["stays"], 2)


def test_a_correction_leaves_the_same_posts_of_another_file_and_readers_see_the_old_day_until_it_is_built(warehouse):
    rows = [(ID, "ann", to_date(1), "one"), (ID + 1, "ann", to_date(1), "two")]
    build_posts(warehouse, write_csv("a.csv", rows), write_csv("b.csv", rows[::-1]))
    ingest_files(
        warehouse, write_csv("a.csv", [(ID, "ann", to_date(1), "one, corrected")]), write_csv("b.csv", rows[1:])
    )
    assert fetch_rows(warehouse, "select text from posts order by all") == [("one",), ("two",)]
    assert build_posts(warehouse) == ["one, corrected", "two"]
    assert WarehouseSnapshot(warehouse).raw.count_unstored_copies() + len(fetch_rows(warehouse, "from raw_posts")) == 6


def create_status(number, text, time="2021-03-01T12:00:00Z", **fields):
    account = {"id": "1", "acct": "ann", "url": "https://m.example/@ann"}
    return {"uri": f"https://m.example/{number}", "account": account, "created_at": time, "content": text} | fields


def create_tweet(number, text, time="2021-03-01T12:00:00Z", **fields):
    return {"id_str": str(ID + number), "created_at": time, "user": {"id_str": "7"}, "text": text} | fields


def create_v2_tweet(number, text, time, **fields):
    revisions = [str(ID + revision) for revision in range(number + 1)]
    tweet = {"id": revisions[-1], "author_id": "7", "created_at": time, "text": text}
    return {"data": tweet | {"edit_history_tweet_ids": revisions}} | fields


def create_event(operation, text, hour):
    record = {"text": text, "createdAt": "2021-03-01T12:00:00Z"}
    commit = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": "k", "record": record}
    return {"did": "did:plc:a", "kind": "commit", "time_us": (1614556800 + hour * 3600) * 10**6, "commit": commit}


def create_archived(number, text, **fields):
    return {"tweet": {"id_str": str(ID + number), "created_at": "2021-03-01T12:00:00Z", "full_text": text} | fields}


OLD_STATUS = create_status(1, "my zebrasecret address")
EDITS = {
    "mastodon": (
        [OLD_STATUS, create_status(2, "", "2021-03-01T13:00:00Z", reblog=OLD_STATUS)],
        create_status(1, "fixed", edited_at="2021-03-01T14:00:00Z"),
    ),
    "v2 across midnight": (
        [create_v2_tweet(0, "my zebrasecret address", "2021-03-01T23:50:00Z")],
        create_v2_tweet(1, "fixed", "2021-03-02T00:10:00Z"),
    ),
    "v1": ([create_tweet(0, "zebrasecret")], create_tweet(1, "fixed", edit_history={"edit_tweet_ids": [str(ID)]})),
    "archive": (
        [create_archived(0, "zebrasecret")],
        create_archived(1, "fixed", edit_info={"edit": {"initialTweetId": str(ID)}}),
    ),
    "bluesky": ([create_event("create", "my zebrasecret address", 12)], create_event("update", "fixed", 90)),
}


@pytest.mark.parametrize(("name", "step"), list(zip(EDITS, [1, -1, 1, -1, 1], strict=True)))
def test_an_edited_post_has_only_its_latest_text_whichever_is_read_first(warehouse, name, step):
    originals, edit = EDITS[name]
    for path in [write_lines("originals.jsonl", originals), write_lines("edit.jsonl", [edit])][::step]:
        posts = ingest_files(warehouse, path)[1]
    assert [post["text"] for post in posts] == build_posts(warehouse) == ["fixed"] * len(originals)
    assert find_text_in_files(warehouse.root, "zebrasecret") == []


def test_forgetting_an_edited_post_keeps_its_earlier_revisions_out(warehouse):
    [original], edit = EDITS["v1"]
    ingest_files(warehouse, write_lines("edit.jsonl", [edit]))
    erase_data(warehouse, posts=[edit["id_str"]])
    assert ingest_files(warehouse, write_lines("original.jsonl", [original]))[1] == []


def test_posts_with_a_restricted_audience_are_notices(warehouse):
    private = create_status(2, "zebrasecret", visibility="private")
    web_tweet = {"rest_id": "5", "legacy": create_archived(5, "zebrasecret", user_id_str="7")["tweet"]}
    files = {
        "mastodon.jsonl": [
            create_status(1, "open", visibility="unlisted"),
            private,
            create_status(3, "", reblog=private),
        ],
        "v1.jsonl": [create_tweet(1, "zebrasecret", user={"id_str": "7", "protected": True})],
        "v2.jsonl": [
            create_v2_tweet(0, "zebrasecret", "2021-03-01", includes={"users": [{"id": "7", "protected": True}]})
        ],
        "web.jsonl": [{"source_platform": "x", "data": web_tweet | {"trusted_friends_info_result": {"id": "1"}}}],
        "twitter-circle-tweet.js": [create_archived(2, "zebrasecret")],
        "renamed.js": [f"window.YTD.twitter_circle_tweet.part0 = {json.dumps([create_archived(3, 'zebrasecret')])}"],
    }
    assert build_posts(warehouse, *(write_lines(name, records) for name, records in files.items())) == ["open"]
    assert fetch_rows(warehouse, "select sum(notices), sum(rejected) from source_files") == [(7, 0)]
    assert find_text_in_files(warehouse.root, "zebrasecret") == []


def test_a_post_that_a_newer_version_marks_as_restricted_is_removed(warehouse):
    build_posts(warehouse, path := write_lines("a.jsonl", [OLD_STATUS]))
    write_lines(path, [create_status(2, "open"), OLD_STATUS | {"visibility": "private"}])
    assert (build_posts(warehouse, path), find_text_in_files(warehouse.root, "zebrasecret")) == (["open"], [])


def test_a_moved_file_is_not_read_twice(warehouse):
    build_posts(warehouse, path := write_csv("a.csv", [(ID, "ann", to_date(1), "one")]))
    assert ingest_files(warehouse, Path(shutil.move(path, "b.csv")).resolve())[0] == []
