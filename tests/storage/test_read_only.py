"""Querying a warehouse without write permission."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import duckdb
import pytest
from support.helpers import HASHGRAPH, POST_TABLES, build_tables, make_random_posts, make_warehouse, write_csv

from hashgraph_dagster.storage.warehouse import Warehouse

# Root ignores file modes unless it drops this capability.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []


def run_unprivileged(*command):
    return subprocess.run([*UNPRIVILEGED, *command], capture_output=True, text=True, timeout=120)


def get_output(*command):
    result = run_unprivileged(*command)
    assert result.returncode == 0, result.stderr
    return result.stdout


def make_read_only(root):
    subprocess.run(["chmod", "-R", "a-w", root], check=True)
    assert run_unprivileged("touch", root / "probe").returncode != 0


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    directory = tmp_path_factory.mktemp("original")
    warehouse = make_warehouse(directory / "warehouse", memory_limit="500MB")
    build_tables(warehouse, write_csv(directory / "posts.csv", make_random_posts(1, [1, 2])))
    return warehouse.root


@pytest.fixture
def copy(original, tmp_path):
    """At the default path, and still writable."""
    root = shutil.copytree(original, tmp_path / "warehouse")
    yield root
    subprocess.run(["chmod", "-R", "u+w", root], check=True)


@pytest.mark.parametrize("command", [["pair", "tag0", "tag1"], ["status"], ["sql", "from raw_posts order by all"]])
def test_a_read_only_copy_answers_like_the_original(hashgraph, original, copy, command):
    make_read_only(copy)
    expected = hashgraph(*command, "--format", "json", "--warehouse", original).out
    # Parallel sums differ in their last digits.
    parse_json = partial(json.loads, parse_float=lambda digits: round(float(digits), 9))
    assert parse_json(get_output(HASHGRAPH, *command, "--format", "json")) == parse_json(expected)


def test_the_api_exports_and_the_report_read_the_files_of_the_copy(copy):
    catalog_files = {name: (copy / name).read_bytes() for name in ("hashgraph.duckdb", "catalog.json")}
    build_tables(Warehouse.open(copy), write_csv("more.csv", make_random_posts(2, [3])), tables=POST_TABLES)
    for name, original_bytes in catalog_files.items():
        (copy / name).write_bytes(original_bytes)
    make_read_only(copy)
    program = "from hashgraph_dagster.api import Hashgraph; print(len(Hashgraph().sql('from posts')))"
    assert get_output(sys.executable, "-c", program) == "90\n"
    get_output(HASHGRAPH, "export", "table", "posts", "--out", "posts.parquet")
    assert duckdb.sql("from 'posts.parquet'").shape[0] == 90
    get_output(HASHGRAPH, "report", "--out", "report.html")
    assert "What the data covers" in Path("report.html").read_text(encoding="utf-8")


def test_a_copy_from_a_release_with_fewer_tables_and_columns_is_queried(copy):
    shutil.rmtree(copy / "tables" / "graph_stats")
    for path in (copy / "tables" / "post_hashtags").glob("*.parquet"):
        duckdb.sql(f"select * exclude (spelling) from '{path}'").pl().write_parquet(path)
    make_read_only(copy)
    select = """select count(*) > 60 as has_rows, count(spelling) as spellings,
        (select count(*) from graph_stats) as days from post_hashtags"""
    output = get_output(HASHGRAPH, "sql", select, "--format", "json")
    assert json.loads(output) == [{"has_rows": True, "spellings": 0, "days": 0}]


def test_a_warehouse_made_read_only_in_place_spills_to_the_temp_directory(hashgraph, copy, tmp_path, monkeypatch):
    assert hashgraph("status").status == 0  # Points the catalog at the copy.
    make_read_only(copy)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    output = get_output(HASHGRAPH, "sql", "select current_setting('temp_directory')", "--format", "csv")
    spill_directory = Path(output.splitlines()[1])
    assert (spill_directory.parent, spill_directory.exists()) == (tmp_path, False)


def test_a_command_that_writes_fails_without_a_traceback(copy):
    make_read_only(copy)
    result = run_unprivileged(HASHGRAPH, "run", "--set", "topics=3")
    assert (result.returncode, "Permission denied" in result.stderr, "Traceback" in result.stderr) == (1, True, False)
