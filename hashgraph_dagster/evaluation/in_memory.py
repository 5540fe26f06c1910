"""A corpus with injected posts as the tables that the detectors read, without a warehouse."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import execute_sql, load_sql, prepare_connection
from hashgraph_dagster.evaluation.corpus import open_temp_database
from hashgraph_dagster.settings import Settings
from hashgraph_dagster.storage.views import apply_view
from hashgraph_dagster.tables.cohort import COHORT_WINDOWS, POST_PROFILES
from hashgraph_dagster.tables.detectors import SAMPLED_POSTS
from hashgraph_dagster.tables.transforms import post_profiles


@contextmanager
def open_profiled_corpus(posts: pl.DataFrame, embedding_model_directory: str) -> Iterator[DuckDBPyConnection]:
    """Yield a connection with the inputs of `cohort_windows`, for all days of `posts` (see `POST_SCHEMA`)."""
    with open_temp_database() as (con, _):
        prepare_connection(con).register("corpus", posts.to_arrow())
        con.execute(f"""
            create table posts as from corpus;
            create table post_hashtags as
            select day, post_id, author_id, unnest(hashtags) as hashtag, generate_subscripts(hashtags, 1) as position
            from posts;
            create table hashtag_counts as {load_sql("graph/hashtag_counts")};
            create table built_days as select distinct day from posts;
            create table cohort_windows as {COHORT_WINDOWS.select_empty()}
        """)
        con.register("profiles", post_profiles.compute_rows(con, embedding_model_directory).to_arrow())
        con.execute(f"create table post_profiles as {POST_PROFILES.select_typed('profiles')}")
        con.unregister("profiles")
        yield con


def add_topic_inputs(
    con: DuckDBPyConnection, hashtags: list[str], complete_days: pl.Series, settings: Settings
) -> None:
    """Add the inputs of the paper's methods, which are to test `hashtags`."""
    con.register("trending_hashtags", pl.DataFrame({"hashtag": hashtags, "active_days": len(complete_days)}).to_arrow())
    con.register("days", pl.DataFrame({"day": complete_days, "status": "complete"}).to_arrow())
    sampled_posts = apply_view(SAMPLED_POSTS, load_sql("detectors/sampled_posts"), {}, settings)
    execute_sql(con, f"create table sampled_posts as {sampled_posts}", settings.model_dump()).fetchall()
