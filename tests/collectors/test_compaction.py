import gzip
import json
from itertools import count

import pytest
from support.collecting import read_inbox
from support.helpers import POST_TABLES, build_posts, build_tables, make_warehouse
from support.kills import kill_at_write

from hashgraph_dagster.collectors.compaction import merge_fragments, remove_merged_fragments
from hashgraph_dagster.collectors.writer import InboxWriter
from hashgraph_dagster.ingestion.ingest import read_inputs
from hashgraph_dagster.ingestion.scanner import InputScanner
from hashgraph_dagster.storage.raw import open_raw_store
from hashgraph_dagster.storage.raw_manifest import RowKind

PAST_DAY, CURRENT_DAY = "2020-01-01", "2999-01-01"


@pytest.fixture
def warehouse(tmp_path):
    return create_warehouse(tmp_path / "warehouse")


def create_warehouse(root):
    warehouse = make_warehouse(root)
    (root / "collectors").mkdir()
    InboxWriter(warehouse, "bluesky", 1, print).commit()
    return warehouse


def write_fragment(warehouse, directory_name, number, day=1):
    post = {
        "id": str(10**17 + number),
        "author_id": "ann",
        "created_at": f"2021-03-0{day}T12:00Z",
        "text": f"p{number}",
    }
    path = warehouse.inbox / "bluesky" / directory_name / f"{number:06}-000000.jsonl.gz"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(json.dumps(post).encode() + b"\n"))
    return path


def list_inbox(warehouse):
    return sorted(path.name for path in (warehouse.inbox / "bluesky").rglob("*"))


def test_a_new_file_builds_only_its_day_and_an_ended_day_leaves_one_file(warehouse):
    for number, day in enumerate((1, 1, 2, 2)):
        directory = write_fragment(warehouse, CURRENT_DAY, number, day).parent
        assert build_tables(warehouse, tables=POST_TABLES)["posts"] == {f"2021-03-0{day}"}
    records = read_inbox(warehouse)
    directory.rename(directory.with_name(PAST_DAY))
    assert build_posts(warehouse) == ["p0", "p1", "p2", "p3"]
    assert list_inbox(warehouse) == [f"{PAST_DAY}.jsonl.gz"] and read_inbox(warehouse) == records
    raw = open_raw_store(warehouse)
    assert (len(raw.records), len(raw.get_files(RowKind.POSTS))) == (1, 2)
    assert build_tables(warehouse, tables=POST_TABLES) == {}


def test_posts_that_the_merged_file_lacks_are_kept(warehouse):
    paths = [write_fragment(warehouse, CURRENT_DAY, number) for number in range(3)]
    build_posts(warehouse)
    paths[0].unlink()
    paths[0].parent.rename(paths[0].parent.with_name(PAST_DAY))
    merge_fragments(warehouse)
    late_path = write_fragment(warehouse, PAST_DAY, 3)
    assert build_posts(warehouse) == ["p0", "p1", "p2", "p3"]
    assert list_inbox(warehouse) == [late_path.name, PAST_DAY, f"{PAST_DAY}.jsonl.gz"]


def test_fragments_stay_until_the_merged_file_is_ingested(warehouse, con):
    paths = [write_fragment(warehouse, PAST_DAY, number) for number in range(2)]
    merge_fragments(warehouse)
    remove_merged_fragments(warehouse, con)
    assert all(path.exists() for path in paths)


def test_a_kill_at_any_write_loses_no_post(tmp_path, con):
    def ingest_inbox():
        merge_fragments(warehouse)
        read_inputs(warehouse, con)
        remove_merged_fragments(warehouse, con)

    for index in count(0, 3):
        warehouse, is_finished = create_warehouse(tmp_path / str(index)), False
        for number in range(2):
            write_fragment(warehouse, PAST_DAY, number)
        with kill_at_write(index):
            ingest_inbox()
            is_finished = True
        ingest_inbox()
        assert [record.post_count for record in open_raw_store(warehouse).records] == [2]
        assert len(read_inbox(warehouse)) == 2
        assert InputScanner(warehouse, warehouse.load_settings()).find_pending_files() == []
        if is_finished:
            break
