"""Migrating from format version 1. `test_stored_data.py` checks that the result is whole."""

import json
import shutil
import tarfile
from itertools import count

import pytest
from support.helpers import ROOT, build_posts, fetch_rows
from support.kills import kill_at_write
from support.text_search import find_text_in_files

from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.storage.integrity import find_damage
from hashgraph_dagster.storage.warehouse import FORMAT_FILE, Warehouse

SELECTS = ("from posts", "from raw_posts", "from pair_counts", "from rejected_records")


@pytest.fixture
def root(tmp_path):
    with tarfile.open(ROOT / "tests" / "data" / "warehouses" / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "warehouse"


def fetch_tables(warehouse):
    return [fetch_rows(warehouse, f"{select} order by all") for select in SELECTS]


def migrate_until_killed(root, index):
    """Return whether it was killed."""
    with kill_at_write(index):
        Warehouse.open(root)
        return False
    return True


@pytest.mark.slow
def test_a_migration_that_is_killed_repeatedly_completes(root, tmp_path):
    expected = fetch_tables(Warehouse.open(shutil.copytree(root, tmp_path / "unkilled")))
    for index in count(step=25):  # until the commit
        assert migrate_until_killed(root, index)
        if json.loads((root / FORMAT_FILE).read_text())["format_version"] == 2:
            break
        assert not (root / "raw" / "manifest.json").exists()
    for index in (*range(12), 40, 80):
        migrate_until_killed(root, index)
    warehouse = Warehouse.open(root)
    assert fetch_tables(warehouse) == expected
    assert find_damage(warehouse, use_checksums=True) == {}
    assert json.loads((root / FORMAT_FILE).read_text()) == {"format_version": 2, "demo": False}
    assert not (root / "migration").exists()


def edit_readings(root, path_suffix, **changes):
    for index in root.glob("raw/*/readings.json"):
        readings = json.loads(index.read_text())
        index.write_text(json.dumps([r | changes if r["path"].endswith(path_suffix) else r for r in readings]))


def test_old_versions_are_corrected_and_circle_posts_erased_without_the_inputs(root):
    path = json.loads(min(root.glob("raw/*/readings.json")).read_text())[0]["path"]
    edit_readings(root, "second.csv", path=path)
    edit_readings(root, "stream.jsonl", path="/a.zip/data/twitter-circle-tweet.js", format="personal-archive")
    warehouse = Warehouse.open(root)
    [(post_count,)] = fetch_rows(warehouse, "select count(*) from posts")
    assert len(build_posts(warehouse)) == post_count - 1
    assert fetch_rows(warehouse, "select count(*) from raw_posts") == [(post_count - 1,)]
    assert find_text_in_files(root, "東京") == []


def test_a_damaged_raw_file_is_named_as_lost_until_its_input_is_read(root, tmp_path):
    min(root.glob("raw/*/posts/filed_under=2021-03-02/*")).write_bytes(b"PAR1")
    warehouse = Warehouse.open(root)
    assert (warehouse.raw / "posts" / "2021-03-02.parquet.damaged").exists()
    with pytest.raises(HashgraphError, match=r"Lost posts of 2021-03-02 from .*first.csv"):
        build_posts(warehouse)
    build_posts(warehouse, tmp_path / "inputs")
    assert list(warehouse.raw.glob("*/*.damaged")) == []
