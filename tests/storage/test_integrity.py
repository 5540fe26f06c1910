"""A missing or damaged file is noticed by every run and question, and is rebuilt, read again, or named as lost."""

import shutil

import pytest
from support.helpers import (
    POST_TABLES,
    build_posts,
    build_tables,
    dump_tables,
    erase_data,
    fetch_rows,
    limit_commands_to,
    make_random_posts,
    make_warehouse,
    to_date,
    write_csv,
)
from support.text_search import find_text_in_files

from hashgraph_dagster.api import Hashgraph
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.pipeline.pending import find_pending_work
from hashgraph_dagster.storage.warehouse import Warehouse

TABLES = (*POST_TABLES, "post_hashtags", "hashtag_counts")
ROWS = [
    *make_random_posts(1, [1, 2], per_day=5),
    ("1", "zelda", to_date(1), "zebrasecret"),
    ("2", "ann", "soon", "rejected"),
]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    warehouse = make_warehouse(tmp_path_factory.mktemp("template") / "warehouse")
    write_csv(warehouse.inbox / "a.csv", ROWS)
    build_tables(warehouse, tables=TABLES)
    return warehouse, dump_tables(warehouse)


@pytest.fixture
def built(template, tmp_path, monkeypatch):
    """A copy at the default path, whose commands build only `TABLES`."""
    limit_commands_to(monkeypatch, TABLES)
    return Warehouse.open(shutil.copytree(template[0].root, tmp_path / "warehouse"))


def find_file(warehouse, pattern):
    return min(warehouse.root.glob(pattern))


def truncate_file(path):
    path.write_bytes(path.read_bytes()[:-20])


def test_questions_warn_of_a_missing_file_and_fail_clearly_on_a_truncated_one(built, hashgraph):
    assert hashgraph("sql", "from hashtag_counts").err == ""
    find_file(built, "tables/hashtag_counts/2*").unlink()
    with pytest.warns(UserWarning) as warnings:
        Hashgraph().sql("select sum(posts) from hashtag_counts")
    assert "Missing or damaged: tables/hashtag_counts/2021-03.parquet" in str(warnings[0].message)
    truncate_file(find_file(built, "raw/posts/2*"))
    for command in (["sql", "from posts"], ["export", "table", "posts", "--out", "posts.csv"]):
        result = hashgraph(*command)
        assert (result.status, "The tables cannot be read. Missing or damaged: raw/posts/" in result.err) == (1, True)
    assert "Damaged files:" in hashgraph("status").out


def test_a_run_repairs_every_kind_of_file(built, template, hashgraph):
    truncated = ("raw/posts/*03-02*", "raw/manifest.json", "tables/post_hashtags/2*", "tables/posts/manifest*")
    for pattern in (*truncated, "seen-files.json", "hashgraph.duckdb", "tables/days/_schema.parquet"):
        truncate_file(find_file(built, pattern))
    for pattern in ("raw/posts/*03-01*", "tables/posts/2*", "raw/rejects/*"):
        find_file(built, pattern).unlink()
    assert hashgraph("run").status == 0
    assert dump_tables(built) == template[1]
    assert fetch_rows(built, "select count(*) from rejected_records") == [(1,)]
    assert (hashgraph("verify").status, find_pending_work(built).invalid_paths) == (0, [])


def test_only_verify_notices_a_changed_byte_and_it_repairs_it(built, template, hashgraph):
    for path in (find_file(built, "raw/posts/2*"), find_file(built, "tables/hashtag_counts/2*")):
        data = path.read_bytes()
        path.write_bytes(data[:30] + bytes([data[30] ^ 1]) + data[31:])
    result = hashgraph("verify")
    assert (result.status, result.out.count("wrong checksum"), "--repair" in result.err) == (1, 2, True)
    assert hashgraph("verify", "--repair").status == 0
    assert dump_tables(built) == template[1]


def test_without_its_input_a_lost_day_is_named_and_keeps_its_counts_until_it_is_discarded(built, hashgraph):
    counts = fetch_rows(built, "from hashtag_counts order by all")
    (built.inbox / "a.csv").unlink()
    backup = (path := find_file(built, "raw/posts/*03-01*")).read_bytes()
    truncate_file(path)
    result = hashgraph("run")
    assert (result.status, "Lost posts of 2021-03-01 from " in result.err, "a.csv: 6," in result.err) == (1, True, True)
    assert fetch_rows(built, "from hashtag_counts order by all") == counts

    path.write_bytes(backup)
    assert (hashgraph("run").status, fetch_rows(built, "select count(*) from posts")) == (0, [(11,)])

    path.unlink()
    assert hashgraph("verify", "--repair").status == 1
    assert hashgraph("verify", "--repair", "--discard-lost").status == 0
    assert fetch_rows(built, "select distinct day from hashtag_counts") == [(to_date(2),)]
    assert fetch_rows(built, "select posts from source_files") == [(5,)]


def test_an_erasure_reaches_a_damaged_file_and_refuses_its_backup(built):
    (built.inbox / "a.csv").unlink()
    backup = (path := find_file(built, "raw/posts/*03-01*")).read_bytes()
    path.write_bytes(backup + b"zebrasecret")
    erase_data(built, authors=["zelda"])
    assert find_text_in_files(built.root, "zebrasecret") == []
    path.write_bytes(backup)
    with pytest.raises(HashgraphError, match="Lost posts of 2021-03-01"):
        build_posts(built)
    assert find_text_in_files(built.root, "zebrasecret") == []

    truncate_file(built.root / "forgotten" / "records.parquet")
    write_csv(built.inbox / "a.csv", ROWS)
    with pytest.raises(HashgraphError, match="lists what was forgotten"):
        build_posts(built)


def test_without_either_manifest_nothing_is_deleted(built, hashgraph):
    paths = list(built.raw.glob("posts/*"))
    (built.raw / "manifest.json").unlink()
    (built.root / "raw-manifest-backup.json").unlink()
    result = hashgraph("run")
    assert (result.status, "both missing or damaged" in result.err) == (1, True)
    assert all(path.exists() for path in paths)
