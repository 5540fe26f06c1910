"""Kills, a full disk, two runs at once and open readers. `benchmarks/kills.py` does fifty kills."""

import errno
import itertools
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import dagster as dg
import pytest
from support.helpers import (
    HASHGRAPH,
    build_tables,
    dump_tables,
    fetch_rows,
    make_random_posts,
    make_warehouse,
    write_csv,
)

from hashgraph_dagster.cli.processes.launch import launch_refresh
from hashgraph_dagster.engine.snapshot import find_stale_partitions
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.storage.warehouse import Warehouse


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """A built warehouse, a file that is still to come, and the tables that the two must end as."""
    directory = tmp_path_factory.mktemp("scene")
    first = write_csv(directory / "first.csv", make_random_posts(1, range(1, 9)))
    second = write_csv(directory / "second.csv", make_random_posts(2, range(7, 11)))
    start, clean = (make_warehouse(directory / name, popular_min_posts=5) for name in ("start", "clean"))
    launch_refresh(start, [str(first)])
    build_tables(clean, first, second)
    return start, second, dump_tables(clean)


@pytest.fixture
def started(scene, tmp_path):
    return Warehouse.open(shutil.copytree(scene[0].root, tmp_path / "w"))


def start_run(warehouse, path, **options):
    command = [HASHGRAPH, "run", path, "--warehouse", warehouse.root]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


OTHER_STAGES = ("reading files", "pair_similarity")


@pytest.mark.parametrize("stage", ["posts", *(pytest.param(s, marks=pytest.mark.extended) for s in OTHER_STAGES)])
def test_a_killed_run_is_finished_by_the_next(scene, started, stage):
    _, second, expected = scene
    with start_run(started, second) as process:
        next(line for line in process.stderr if line.startswith(stage))
        time.sleep(random.Random(stage).uniform(0, 0.15))
        process.kill()
    assert all(dump_tables(started)[name] for name in ("posts", "pair_similarity"))
    launch_refresh(started, [str(second)])
    assert dump_tables(started) == expected
    with open_instance(started) as instance:
        assert [run.status.value for run in instance.get_runs()] == ["SUCCESS", "FAILURE", "SUCCESS"]
        assert len(instance.get_materialized_partitions(dg.AssetKey("graph_stats"))) == 10
    assert [path for path in (started.root / "scratch").iterdir() if path.is_dir()] == []


@pytest.mark.parametrize("failing", random.Random(1).sample(range(150), 5))
def test_a_disk_that_fills_at_any_write_corrupts_nothing(scene, started, monkeypatch, failing):
    _, second, expected = scene
    writes, fsync = itertools.count(), os.fsync

    def raise_disk_full(descriptor):
        if next(writes) >= failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", raise_disk_full)
        build_tables(started, second)
    assert fetch_rows(started, "select count(*) >= 240 from posts") == [(True,)]
    build_tables(started, second)
    assert dump_tables(started) == expected


def test_a_write_that_the_system_refuses_is_an_error_without_a_traceback(scene, started):
    resource = pytest.importorskip("resource")
    _, second, expected = scene
    with start_run(
        started, second, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    ) as process:
        output = process.stderr.read()
    assert (process.returncode, "error: " in output, "Traceback" in output) == (1, True, False), output
    launch_refresh(started, [str(second)])
    assert dump_tables(started) == expected


def test_an_interrupted_build_invalidates_its_old_record(started, monkeypatch):
    before, replace = dump_tables(started), Path.replace

    def stop_after_publishing(self, target):
        replace(self, target)
        if str(target).endswith("top_pairs/all.parquet"):
            raise KeyboardInterrupt

    started.update_settings({"top_pairs": 1})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", stop_after_publishing)
        build_tables(started)
    started.update_settings({"top_pairs": 1000})
    assert find_stale_partitions(started)[0].reason == "its last build was interrupted"
    build_tables(started)
    assert dump_tables(started) == before


def test_two_runs_at_once_with_a_reader_holding_the_catalog(scene, started):
    _, second, expected = scene
    header, *rows = second.read_text().splitlines(keepends=True)
    halves = [Path("even.csv"), Path("odd.csv")]
    for number, half in enumerate(halves):
        half.write_text("".join([header, *rows[number::2]]))
    with catalog.open_connection(started) as reader:
        processes = [start_run(started, half) for half in halves]
        while any(process.poll() is None for process in processes):
            assert reader.sql("select count(distinct text) from posts").fetchall()[0][0] >= 240
            time.sleep(0.2)
        assert [(process.returncode, "error" in process.communicate()[1]) for process in processes] == [(0, False)] * 2
        assert reader.sql("select count(*) from posts").fetchall() == [(360,)]
    assert dump_tables(started) == expected
    assert find_stale_partitions(started) == []
