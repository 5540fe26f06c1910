"""The small days of a month share a file, and each is still built, checked and deleted on its own."""

import shutil
from itertools import count

import pytest
from support.helpers import POST_TABLES, build_tables, erase_data, fetch_rows, make_random_posts, to_date, write_csv
from support.kills import kill_at_write
from support.text_search import find_text_in_files

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.storage.integrity import find_damage
from hashgraph_dagster.storage.partition_manifest import PartitionManifest, PartitionRecord, Provenance
from hashgraph_dagster.storage.table_files import publish_partitions, retain_partitions
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES

TABLE = TABLES["omitted_post_counts"]
BUILT_TABLES = (*POST_TABLES, "post_hashtags")
MONTH, DAYS = "2021-03", ["2021-03-01", "2021-03-02", "2021-03-03"]


def publish_days(con, warehouse, version, file_keys, failed_days=()):
    """Publish a row for each day of `file_keys`, with `version` as its `duplicate_count` and its code version."""
    warehouse.get_table_directory(TABLE).mkdir(parents=True, exist_ok=True)
    paths = {file_key: warehouse.root.with_name(f"{file_key}.parquet") for file_key in file_keys.values()}
    for file_key, path in paths.items():
        days = [day for day in file_keys if file_keys[day] == file_key]
        rows = f"(select unnest({days}) as day, {version} as duplicate_count, 0 as excluded_count)"
        con.sql(TABLE.select_typed(rows)).write_parquet(str(path))
    passed = {day: PartitionRecord(Provenance(str(version), {}, {}), 1, key) for day, key in file_keys.items()}
    failed = {day: passed.pop(day) for day in failed_days}
    with publish_partitions(con, PartitionManifest(warehouse, TABLE), passed, failed, paths):
        pass


def fetch_versions(warehouse):
    return fetch_rows(warehouse, f"select day::varchar, duplicate_count from {TABLE.name} order by all")


def list_files(warehouse, name):
    return sorted(PartitionManifest(warehouse, TABLES[name]).list_file_keys())


def test_a_failed_day_keeps_its_rows_while_the_others_in_its_file_are_replaced(con, warehouse):
    publish_days(con, warehouse, 1, dict.fromkeys(DAYS[:2], MONTH))
    publish_days(con, warehouse, 2, dict.fromkeys(DAYS, MONTH), failed_days=DAYS[1:])
    assert fetch_versions(warehouse) == [(DAYS[0], 2), (DAYS[1], 1)]
    assert list(PartitionManifest(warehouse, TABLE).failed) == DAYS[1:]


@pytest.mark.parametrize(("old_key", "new_key"), [(MONTH, MONTH), (MONTH, DAYS[1]), (DAYS[1], MONTH)])
def test_a_kill_leaves_no_day_twice_and_no_record_of_other_rows(con, warehouse, tmp_path, old_key, new_key):
    publish_days(con, warehouse, 1, {DAYS[0]: MONTH, DAYS[1]: old_key})
    for kill_index in count():
        copy = Warehouse.open(shutil.copytree(warehouse.root, tmp_path / str(kill_index)))
        with kill_at_write(kill_index):
            publish_days(con, copy, 2, {DAYS[1]: new_key, DAYS[2]: MONTH})
        manifest = PartitionManifest(copy, TABLE)
        select = f"select day::varchar, duplicate_count::varchar from '{manifest.path.parent}/*.parquet'"
        rows = con.sql(select).fetchall()
        recorded = {(day, record.provenance.code) for day, record in manifest.published.items()}
        assert len(dict(rows)) == len(rows)
        assert {(DAYS[0], "1")} <= recorded <= {*rows, (DAYS[1], "unfinished")}
        assert not manifest.damaged
        if (DAYS[2], "2") in recorded:
            break
        retain_partitions(con, manifest, DAYS[:1])
        assert con.sql(select).fetchall() == [(DAYS[0], "1")]
    assert kill_index > 2


def test_damaged_rows_are_never_copied(con, warehouse):
    publish_days(con, warehouse, 1, dict.fromkeys(DAYS[:2], MONTH))
    data = (path := warehouse.get_partition_path(TABLE, MONTH)).read_bytes()
    path.write_bytes(data[:9] + bytes([data[9] ^ 1]) + data[10:])
    with pytest.raises(HashgraphError, match="does not match its checksum"):
        publish_days(con, warehouse, 2, {DAYS[2]: MONTH})
    retain_partitions(con, manifest := PartitionManifest(warehouse, TABLE), DAYS[:1])
    assert (manifest.published, path.exists()) == ({}, False)


def test_a_day_leaves_its_month_file_when_it_grows_and_returns_when_it_shrinks(warehouse, monkeypatch):
    monkeypatch.setattr("hashgraph_dagster.storage.table_files.MAX_SMALL_DAY_POSTS", 10)
    build_tables(warehouse, write_csv("a.csv", make_random_posts(1, [1, 2, 32], per_day=10)), tables=BUILT_TABLES)
    rows = fetch_rows(warehouse, "from post_hashtags order by all")
    assert list_files(warehouse, "post_hashtags") == [MONTH, "2021-04"]

    late = write_csv("b.csv", [("1", "zelda", to_date(2), "#zebrasecret")])
    assert build_tables(warehouse, late, tables=BUILT_TABLES)["post_hashtags"] == {DAYS[1]}
    assert list_files(warehouse, "post_hashtags") == [MONTH, DAYS[1], "2021-04"]
    assert fetch_rows(warehouse, "from post_hashtags where author_id != 'zelda' order by all") == rows

    erase_data(warehouse, authors=["zelda"])
    assert find_text_in_files(warehouse.root, "zebrasecret") == []
    assert build_tables(warehouse, tables=BUILT_TABLES)["post_hashtags"] == {DAYS[1]}
    assert list_files(warehouse, "post_hashtags") == [MONTH, "2021-04"]
    assert fetch_rows(warehouse, "from post_hashtags order by all") == rows
    assert find_damage(warehouse, use_checksums=True) == {}


def test_a_select_of_some_days_leaves_out_the_others_in_their_file(con, warehouse):
    publish_days(con, warehouse, 1, dict.fromkeys(DAYS, MONTH))
    for days in (DAYS[1:], DAYS[::2]):
        select = WarehouseSnapshot(warehouse).select_partitions(TABLE.name, days)
        assert con.sql(f"select list(day::varchar order by day) from ({select})").fetchall() == [(days,)]
