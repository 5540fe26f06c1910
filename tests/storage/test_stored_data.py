"""A warehouse of every format version opens whole. `warehouses/make.py` wrote each, once and for all."""

import json
import tarfile
import tomllib
from pathlib import Path

import duckdb
import pytest
from support.helpers import ROOT, build_tables, dump_tables, fetch_rows, ingest_files, make_warehouse

from hashgraph_dagster.engine.snapshot import find_stale_partitions
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.storage.warehouse import FORMAT_FILE, FORMAT_VERSION, Warehouse
from hashgraph_dagster.tables import TABLES


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def old(request, tmp_path):
    with tarfile.open(ROOT / "tests" / "data" / "warehouses" / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "warehouse"


def test_every_stored_row_setting_and_run_is_there_before_any_rebuild(old, hashgraph):
    settings = tomllib.loads((old / "hashgraph.toml").read_text())
    stored, version = {}, json.loads((old / FORMAT_FILE).read_text())["format_version"]
    view_names = {name for name, table in TABLES.items() if table.stored_columns or table.may_be_virtual}
    for table in {path.parent for path in old.glob("tables/*/*.parquet")}:
        if version > 1 and table.name in view_names:
            continue
        rows = duckdb.sql(f"from '{table}/*.parquet' order by all")
        stored[f"select {', '.join(rows.columns)} from {table.name} order by all"] = rows.fetchall()
    assert sum(map(bool, stored.values())) > 25

    warehouse = Warehouse.open(old)
    assert {select: fetch_rows(warehouse, select) for select in stored} == stored
    for view, table in (("posts", "days"), ("pair_posts", "pair_counts")):
        assert fetch_rows(warehouse, f"select count(*) from {view}") == fetch_rows(
            warehouse, f"select sum(posts) from {table}"
        )
    assert all(fetch_rows(warehouse, f"from {name}") for name in view_names)
    assert warehouse.load_settings().get_values(tuple(settings)) == settings
    with open_instance(warehouse) as instance:
        assert {run.status.value for run in instance.get_runs()} == {"SUCCESS"}
    assert hashgraph("status").status == 0
    assert json.loads(hashgraph("related", "tag0", "--format", "json").out)


def test_it_rebuilds_without_its_inputs_and_still_keeps_out_what_was_forgotten(old, hashgraph):
    assert hashgraph("run").status == 0
    warehouse = Warehouse.open(old)
    build_tables(warehouse, force=True)
    assert find_stale_partitions(warehouse) == []
    assert {path.name for path in old.glob("tables/*")} == TABLES.keys()
    assert fetch_rows(warehouse, "select line from rejected_records") == [(102,)]

    settings = warehouse.load_settings().get_values(("popular_min_posts", "timezone", "blocked_hashtags"))
    clean = make_warehouse(Path("clean").resolve(), blocked_authors=["user3"], **settings)
    build_tables(clean, Path("inputs").resolve())
    assert dump_tables(warehouse) == dump_tables(clean)

    with Path("inputs/first.csv").open("a") as grown:
        grown.write("2,user3,2021-03-02,back again #tag0\n")
    assert [
        record.forgotten_count > 1 for record in ingest_files(warehouse, Path("inputs/first.csv").resolve())[0]
    ] == [True]
    assert fetch_rows(warehouse, "from raw_posts where author_id = 'user3'") == []
