"""Loading a corpus as one frame of posts with their hashtags."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import connect_in_memory, load_sql, prepare_connection
from hashgraph_dagster.engine.request import BuildRequest
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.pipeline.stages import execute_build
from hashgraph_dagster.storage.warehouse import Warehouse

MAX_POSTS = 2_000_000


@contextmanager
def open_temp_database() -> Iterator[tuple[DuckDBPyConnection, Path]]:
    with (
        tempfile.TemporaryDirectory() as directory,
        connect_in_memory(temp_directory=f"{directory}/spill") as con,
    ):
        yield con, Path(directory)


def load_posts(warehouse: Warehouse) -> pl.DataFrame:
    """Return all posts, tagged or not, or a fixed sample of `MAX_POSTS` of them."""
    snapshot = WarehouseSnapshot(warehouse)
    with open_temp_database() as (con, _):
        prepare_connection(con)
        for name in ("posts", "post_hashtags"):
            con.execute(f"create view all_{name} as {snapshot.select_partitions(name)}")
        con.execute(f"create table posts as from all_posts order by hash(day, post_id) limit {MAX_POSTS}")
        return con.sql(load_sql("evaluation/corpus")).pl()


def load_complete_days(warehouse: Warehouse) -> pl.Series:
    with open_temp_database() as (con, _):
        return con.sql(
            f"select day from ({WarehouseSnapshot(warehouse).select_partitions('days')}) where status = 'complete'"
        ).pl()["day"]


def load_input_posts(path: str) -> pl.DataFrame:
    """Return the posts of the input at `path`, read through a temporary warehouse."""
    with open_temp_database() as (con, directory):
        warehouse = Warehouse.open_or_create(directory / "warehouse")
        request = BuildRequest(
            ("source_files", "raw_posts", "omitted_post_counts", "posts", "post_hashtags"), paths=[path]
        )
        list(execute_build(warehouse, con, directory, request))
        records = WarehouseSnapshot(warehouse).raw.records
        problems = [f"{record.path}: {record.error_message}" for record in records if record.status == "failed"]
        if problems or not any(record.post_count for record in records):
            raise HashgraphError("\n".join(problems) or f"There are no posts in {path}.")
        return load_posts(warehouse)


def find_popular_hashtags(posts: pl.DataFrame, min_posts: int) -> set[str]:
    daily = posts.select("day", "hashtags").explode("hashtags").drop_nulls().group_by("day", "hashtags").len()
    return set(daily.filter(pl.col("len") >= min_posts)["hashtags"])
