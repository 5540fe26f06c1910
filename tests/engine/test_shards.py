"""Building the shards of a table apart, and the locks between them."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.helpers import (
    build_tables,
    dump_tables,
    fetch_rows,
    make_random_posts,
    make_spam,
    make_warehouse,
    write_csv,
)

from hashgraph_dagster.engine.build import build_table
from hashgraph_dagster.engine.request import BuildRequest
from hashgraph_dagster.engine.snapshot import find_stale_partitions
from hashgraph_dagster.storage.locks import WHOLE_TABLE, Shard, lock_table
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES


@pytest.fixture(scope="module")
def unsharded(tmp_path_factory):
    directory = tmp_path_factory.mktemp("unsharded")
    warehouse = make_warehouse(directory / "warehouse", popular_min_posts=5)
    build_tables(warehouse, write_csv(directory / "posts.csv", make_random_posts(1, range(1, 13)) + make_spam(9)))
    return warehouse


@pytest.fixture
def built(unsharded, tmp_path):
    return Warehouse.open(shutil.copytree(unsharded.root, tmp_path / "copy"))


@pytest.mark.parametrize(("name", "expected_counts"), [("daily_health", [4, 4, 4, 0]), ("topic_scores", [1, 1, 1, 0])])
def test_shards_build_each_partition_once_and_leave_none_to_the_last_step(unsharded, built, con, name, expected_counts):
    built.update_settings({"workers": 3})
    request = BuildRequest([name], force=True)
    keys_by_step = [
        [result.key for results in build_table(built, con, TABLES[name], request, shard=shard) for result in results]
        for shard in (Shard(1, 3), Shard(2, 3), Shard(3, 3), WHOLE_TABLE)
    ]
    assert [len(keys) for keys in keys_by_step] == expected_counts
    assert [stale for stale in find_stale_partitions(built) if stale.table.name == name] == []
    assert fetch_rows(built, f"from {name} order by all") == fetch_rows(unsharded, f"from {name} order by all") != []


def test_more_shards_than_hashtags_change_no_result(unsharded, built):
    [(popular_count,)] = fetch_rows(built, "select count(*) from trending_hashtags")
    built.update_settings({"workers": popular_count + 1})
    assert "posts" not in build_tables(built)
    assert dump_tables(built) == dump_tables(unsharded)


@pytest.mark.parametrize(
    ("held", "requested", "must_wait"),
    [
        (Shard(1, 2), Shard(2, 2), False),
        (Shard(1, 2), Shard(1, 2), True),
        (Shard(1, 2), Shard(2, 3), True),
        (Shard(1, 2), WHOLE_TABLE, True),
        (WHOLE_TABLE, Shard(2, 2), True),
    ],
)
def test_only_disjoint_shards_are_locked_at_once(warehouse, held, requested, must_wait):
    def acquire_lock():
        with lock_table(warehouse, "posts", requested):
            return True

    with ThreadPoolExecutor() as pool:
        with lock_table(warehouse, "posts", held):
            future = pool.submit(acquire_lock)
            if must_wait:
                with pytest.raises(TimeoutError):
                    future.result(0.2)
            else:
                assert future.result(30)
        assert future.result(30)
