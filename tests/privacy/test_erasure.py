"""After `forget` the tables equal a clean build, no file has a trace, and nothing else is lost."""

import io
import os
import shutil
import sys
from itertools import takewhile
from pathlib import Path

import dagster as dg
import pytest
from support.helpers import (
    POST_TABLES,
    build_tables,
    dump_tables,
    erase_data,
    fetch_rows,
    ingest_files,
    make_random_posts,
    make_spam,
    make_warehouse,
    to_date,
    write_csv,
    write_lines,
)
from support.text_search import find_text_in_files

from hashgraph_dagster.api import Hashgraph
from hashgraph_dagster.engine.snapshot import find_stale_partitions
from hashgraph_dagster.errors import HashgraphError, UsageError
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.privacy import derived
from hashgraph_dagster.storage.secret_key import KEY_FILE
from hashgraph_dagster.storage.warehouse import UNFINISHED_FORGET
from hashgraph_dagster.tables import TABLES

WIDE = ("id", "author_id", "created_at", "text", "username", "repost_of_id")
QUOTING_TABLES = ("raw_posts", "posts", "sampled_posts", "hijack_posts", "hijack_words", "hijack_episodes")
AUTHOR_ID, AUTHOR_POST_ID = "77001122", "900000000000000001"


def fetch_texts(warehouse, *paths):
    return sorted(post["text"] for post in ingest_files(warehouse, *paths)[1])


def make_post(number, author, text, on=1, handle="", original=""):
    return (str(9 * 10**17 + number), author, f"{to_date(on)}T00:00:{number:02}Z", text, handle, original)


AUTHOR_POSTS = [
    make_post(1, AUTHOR_ID, "a zebrasecret #tag0 #onlyhers", handle="Zelda_Q"),
    make_post(2, AUTHOR_ID, "buy cheap pills now zebrasecret #pharma #tag0", on=8, handle="zelda_renamed"),
    make_post(3, "", "by handle alone zebrasecret #tag1", on=2, handle="zelda_q"),
    make_post(4, "fan", "RT @zelda_q: a zebrasecret #tag0", on=2),
    make_post(5, "fan", "a zebrasecret #tag0 #onlyhers", on=3, original=AUTHOR_POST_ID),
    make_post(6, AUTHOR_ID, "zebrasecret on a day of her own", on=12),
    (str(9 * 10**17 + 7), AUTHOR_ID, "zebrasecret for a time", "x", "", ""),
]
AUTHOR_STRINGS = (AUTHOR_ID, AUTHOR_POST_ID, "zelda", "zebrasecret", "onlyhers")


@pytest.mark.slow
def test_an_author_is_erased_from_every_file_and_stays_suppressed(hashgraph, tmp_path):
    others = [(*row, "", "") for row in make_random_posts(1, range(1, 10), per_day=60) + make_spam(8)]
    others += [("", "user1", "no time", "set aside", "", "")]
    warehouse = make_warehouse(tmp_path / "warehouse", popular_min_posts=10, blocked_authors=["zelda_renamed", "x"])
    given = write_csv(warehouse.inbox / "posts.csv", AUTHOR_POSTS + others, WIDE).read_bytes()
    assert hashgraph("run").status == 0
    (warehouse.root / "scratch" / "run-killed").mkdir()
    (warehouse.root / "scratch" / "run-killed" / "spill").write_text("zebrasecret")
    (warehouse.root / f".report.html.{'0' * 32}").write_text("zebrasecret")
    holders = {path.split("/")[0] for path, _ in find_text_in_files(warehouse.root, *AUTHOR_STRINGS)}
    assert holders >= {"raw", "tables", "inbox", "scratch", "hashgraph.toml", "report.html"}

    result = hashgraph("forget", "--author", AUTHOR_ID, "--yes")
    assert (result.status, "6 posts, reposts included, and 1 rejected record" in result.out) == (0, True), result
    assert find_text_in_files(warehouse.root, *AUTHOR_STRINGS) == []
    assert (warehouse.root / "report.html").exists()
    clean = make_warehouse(tmp_path / "clean", popular_min_posts=10)
    build_tables(clean, write_csv("others.csv", others, WIDE))
    assert dump_tables(warehouse) == dump_tables(clean)
    assert fetch_rows(warehouse, "select reason from rejected_records") == [("unreadable time: no time",)]
    assert find_stale_partitions(warehouse) == [] and not (warehouse.root / UNFINISHED_FORGET).exists()
    assert [path.read_bytes() for path in tmp_path.glob("warehouse-inputs/*/posts.csv")] == [given]
    with open_instance(warehouse) as instance:  # The history is whole, and an untouched day keeps its metadata.
        assert len(instance.get_runs()) == 2
        [old] = instance.fetch_materializations(
            dg.AssetRecordsFilter(dg.AssetKey("raw_posts"), [str(to_date(5))]), 9
        ).records
        assert old.asset_materialization.metadata["dagster/partition_row_count"].value > 0

    again = hashgraph("run", write_csv("again.csv", others + AUTHOR_POSTS, WIDE))
    assert (again.status, "7 forgotten records kept out" in again.out) == (0, True)
    assert find_text_in_files(warehouse.root, *AUTHOR_STRINGS) == []
    assert dump_tables(warehouse) == dump_tables(clean)


@pytest.mark.slow
def test_a_source_is_erased_from_the_settings_and_the_history_too(hashgraph, warehouse, tmp_path):
    kept, leaked = write_csv("kept.csv", make_random_posts(1, [1, 2])), write_csv("leaked.csv", AUTHOR_POSTS, WIDE)
    hashgraph("run", kept, leaked)
    assert hashgraph("forget", "--source", "leaked.csv", "--yes").status == 0
    assert find_text_in_files(warehouse.root, "leaked", *AUTHOR_STRINGS) == []
    build_tables(clean := make_warehouse(tmp_path / "clean"), kept)
    again = hashgraph("run", leaked)
    assert (again.status, "kept out" in again.err) == (0, True)
    assert dump_tables(warehouse) == dump_tables(clean)


@pytest.mark.slow
def test_the_next_command_finishes_an_interrupted_forget(hashgraph, warehouse, monkeypatch):
    hashgraph("run", write_csv("a.csv", [*AUTHOR_POSTS, make_post(9, "bob", "stays")], WIDE))
    with monkeypatch.context() as patch:
        patch.setattr(derived, "drop_stale_partitions", lambda _: sys.exit(9))
        assert hashgraph("forget", "--author", "@Zelda_Q", "--yes").status == 9
    with pytest.raises(HashgraphError, match="erasure has not finished"):
        Hashgraph(warehouse.root).sql("from posts")
    (warehouse.root / UNFINISHED_FORGET).unlink()  # as if a run had been killed while it honoured deletions
    assert hashgraph("sql", "select text from posts", "--format", "csv").out == "text\nstays\n"
    assert find_text_in_files(warehouse.root, *AUTHOR_STRINGS) == []


def test_forget_prompts_on_a_terminal_and_a_dry_run_changes_nothing(hashgraph, warehouse, monkeypatch):
    before = fetch_texts(warehouse, write_csv("Zelda_Q-timeline.csv", AUTHOR_POSTS, WIDE))
    dry = hashgraph("forget", "--author", "zelda_q", "--dry-run")
    assert "6 posts" in dry.out and "Zelda_Q-timeline.csv. Only --source" in dry.err
    terminal, keyboard = os.openpty()
    os.write(terminal, b"n\n")
    with os.fdopen(keyboard) as stdin, os.fdopen(terminal):
        monkeypatch.setattr(sys, "stdin", stdin)
        refused = hashgraph("forget", "--author", "zelda_q")
    assert (refused.status, "Go on?" in refused.err) == (1, True)
    assert fetch_texts(warehouse) == before
    for wrong in ([], ["--author", "@"], ["--source", ""], ["--source", "never-read.csv"]):
        assert hashgraph("forget", *wrong, "--yes").status == 2


def test_stale_days_are_deleted_at_once_and_are_rebuilt_as_if_the_author_had_never_been_read(tmp_path):
    rows, tables = make_random_posts(2, [1, 2, 3]), list(takewhile(lambda name: name != "graph_stats", TABLES))
    rows += [("", "loner", f"{to_date(number)}", "#alone #tag0") for number in (3, 5)]
    erased, clean = (make_warehouse(tmp_path / name, edge_kinds=["cooccurrence", "consecutive"]) for name in "ab")
    build_tables(erased, write_csv("all.csv", rows), tables=tables)
    erase_data(erased, authors=["loner"])
    assert find_text_in_files(erased.root, "loner", "alone") == []
    assert build_tables(erased, tables=tables)["pair_counts"] == {str(to_date(3))}
    build_tables(clean, write_csv("rest.csv", rows[:-2]), tables=tables)
    assert dump_tables(erased) == dump_tables(clean)


def test_erasing_a_post_erases_its_copies_and_reposts_but_not_its_author(warehouse):
    without_id = ("", *AUTHOR_POSTS[0][1:])
    cut_repost = make_post(8, "fan", "RT @Zelda_Q: a zebrasecret #tag0 #onlyhers")
    rows = [
        AUTHOR_POSTS[0],
        without_id,
        cut_repost,
        AUTHOR_POSTS[4],
        make_post(9, AUTHOR_ID, "another"),
        make_post(10, "fan", "RT @zelda_q: another"),
    ]
    ingest_files(warehouse, write_csv("a.csv", rows, WIDE))
    erase_data(warehouse, posts=[AUTHOR_POST_ID])
    assert fetch_texts(warehouse) == ["RT @zelda_q: another", "another"]
    assert set(fetch_texts(warehouse, write_csv("b.csv", rows[::-1], WIDE))) == {"RT @zelda_q: another", "another"}
    assert find_text_in_files(warehouse.root, AUTHOR_POST_ID, "zebrasecret") == []


def test_a_row_number_that_two_posts_have_is_refused_with_their_full_ids(tmp_path):
    warehouse = make_warehouse(tmp_path / "w", timezone="Asia/Tokyo")
    ingest_files(
        warehouse, write_csv("a.csv", [("1", "ann", "2021-03-01 10:00", "a"), ("1", "bob", "2021-03-01 11:00", "b")])
    )
    with pytest.raises(UsageError, match="2 different posts") as refusal:
        erase_data(warehouse, posts=["1"])
    erase_data(warehouse, posts=[line.split()[0] for line in str(refusal.value).splitlines() if "(ann," in line])
    assert fetch_texts(warehouse) == ["b"]


def make_grown_file(warehouse):
    """Two records in two batches. The second has no rows of its own for the first day."""
    first = [make_post(1, "ann", "ann 1"), make_post(2, "bob", "bob 1")]
    ingest_files(warehouse, write_csv("old.csv", first, WIDE))
    ingest_files(
        warehouse,
        write_csv("new.csv", [*first, make_post(3, "ann", "ann 2", on=2), make_post(4, "bob", "bob 2", on=2)], WIDE),
    )


def test_a_kept_file_keeps_the_days_that_it_shared_with_an_erased_one(warehouse):
    make_grown_file(warehouse)
    erase_data(warehouse, sources=["old.csv"])
    assert fetch_texts(warehouse) == ["ann 1", "ann 2", "bob 1", "bob 2"]
    erase_data(warehouse, sources=["new.csv"])
    assert (fetch_texts(warehouse), find_text_in_files(warehouse.root, "ann 1", "bob 2", "old.csv")) == ([], [])


def test_a_forgotten_file_stays_suppressed_when_copied_or_grown_until_it_is_named_with_other_content(
    warehouse, tmp_path
):
    file = write_csv("data/a.csv", [make_post(1, "ann", "one")], WIDE)
    warehouse.update_settings({"watch": [str(file.parent)]})
    ingest_files(warehouse)
    erase_data(warehouse, sources=[file])
    shutil.copy(file, "data/copy.csv")
    assert fetch_texts(warehouse, file) == []
    write_csv(file, [make_post(2, "ann", "two")], WIDE)
    assert (fetch_texts(warehouse), fetch_texts(warehouse, file)) == ([], ["two"])
    write_csv(file, [make_post(3, "ann", "three")], WIDE)
    assert fetch_texts(warehouse) == ["three", "two"]


def test_without_its_key_the_warehouse_reads_nothing(warehouse):
    erase_data(warehouse, authors=["ann"])
    (warehouse.root / KEY_FILE).unlink()
    with pytest.raises(HashgraphError, match="Restore"):
        ingest_files(warehouse, write_csv("a.csv", [make_post(1, "ann", "back")], WIDE))


def make_tweet(number, text, **more):
    return {"id_str": str(number), "created_at": f"{to_date(1)}", "user": {"id_str": "7"}, "text": text, **more}


def test_deletions_are_counted_and_under_the_setting_honoured_in_any_order(warehouse):
    def make_notice(number):
        return {"delete": {"status": {"id_str": str(number)}}}

    def build_post_texts(*paths):
        build_tables(warehouse, *paths, tables=POST_TABLES)
        return [text for (text,) in fetch_rows(warehouse, "select text from posts order by 1")]

    first = [
        make_tweet(1, "gone1"),
        make_tweet(2, "gone2"),
        make_tweet(3, "stays"),
        make_notice(1),
        make_notice(4),
        {"limit": {"track": 1}},
    ]
    assert build_post_texts(write_lines("a.jsonl", first)) == ["gone1", "gone2", "stays"]
    assert fetch_rows(warehouse, "select notices, deletions from source_files") == [(3, 2)]
    warehouse.update_settings({"honour_deletions": True})
    assert "source_files" in {stale.table.name for stale in find_stale_partitions(warehouse)}
    assert build_post_texts() == ["gone2", "stays"]
    second = [make_tweet(4, "gone4"), make_notice(2), make_tweet(5, "RT", retweeted_status=make_tweet(2, "gone2"))]
    assert build_post_texts(write_lines("b.jsonl", second)) == ["stays"]
    assert find_text_in_files(warehouse.root, "gone") == []


def test_forget_without_a_terminal_requires_yes_and_changes_nothing(hashgraph, warehouse, monkeypatch):
    expected_texts = fetch_texts(warehouse, write_csv("a.csv", AUTHOR_POSTS, WIDE))
    inbox_file = write_csv(warehouse.inbox / "b.csv", [make_post(9, "bob", "not read yet")], WIDE)
    for answer in ("n\n", "y\n", ""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        result = hashgraph("forget", "--author", "zelda_q")
        assert (result.status, "--yes" in result.err) == (2, True)
    assert inbox_file.exists()
    inbox_file.unlink()
    assert fetch_texts(warehouse) == expected_texts


@pytest.mark.slow
def test_a_deleted_post_counts_but_is_quoted_nowhere(warehouse, hashgraph):
    warehouse.update_settings({"popular_min_posts": 10})
    spam_rows = [(f"{8 * 10**17 + n}", *row[1:3], f"zebrasecret {row[3]}") for n, row in enumerate(make_spam(8))]
    repost = ("", "fan", to_date(8), spam_rows[0][3], "", spam_rows[0][0])
    rows = [(*row, "", "") for row in make_random_posts(1, range(1, 10), per_day=60) + spam_rows]
    build_tables(warehouse, write_csv("a.csv", [*rows, repost], WIDE))
    assert "zebrasecret" in hashgraph("explain", "tag0").out
    expected_counts = fetch_rows(warehouse, "from hashtag_counts order by all")

    notices = write_lines("notices.jsonl", [{"delete": {"status": {"id_str": row[0]}}} for row in spam_rows])
    assert "posts" not in build_tables(warehouse, notices)
    assert fetch_rows(warehouse, "from hashtag_counts order by all") == expected_counts
    assert fetch_rows(warehouse, "select count(*) > 50, count(text) from hijack_posts where author_id like 'bot%'") == [
        (True, 0)
    ]
    commands = [["export", "table", name, "--out", f"out/{name}.csv"] for name in QUOTING_TABLES]
    results = [hashgraph(*command) for command in [*commands, ["report", "--out", "out/r.html"], ["explain", "tag0"]]]
    assert [(result.status, "zebrasecret" in result.out) for result in results] == [(0, False)] * len(results)
    assert find_text_in_files(Path("out"), "zebrasecret") == []
    assert len(find_text_in_files(Path("out"), "word1")) >= 4
