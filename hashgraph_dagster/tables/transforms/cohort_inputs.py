"""Loading stored profiles as the arrays that `analysis.cohort` takes."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection
from threadpoolctl import threadpool_limits

from hashgraph_dagster.analysis.arrays import Integers
from hashgraph_dagster.analysis.cohort.baseline import (
    LOOKBACK_DAYS,
    MAX_PAST_POSTS,
    PAST_POSTS_PER_DAY,
    Background,
    compute_backgrounds,
)
from hashgraph_dagster.analysis.cohort.posts import HashtagPosts, ListArray, Profiles, embed_posts
from hashgraph_dagster.analysis.cohort.windows import MAX_WINDOW_DAYS, MIN_ESTABLISHED_POSTS, MIN_TEST_POSTS
from hashgraph_dagster.database import execute_sql, load_sql
from hashgraph_dagster.tables.transforms.embedding_model import EmbeddingModel
from hashgraph_dagster.tables.transforms.streaming import MAX_POSTS_IN_MEMORY, Result, iter_hashtag_batches

PARAMETERS = {
    "max_window_days": MAX_WINDOW_DAYS,
    "min_test_posts": MIN_TEST_POSTS,
    "min_established_posts": MIN_ESTABLISHED_POSTS,
    "lookback_days": LOOKBACK_DAYS,
    "past_posts_per_day": PAST_POSTS_PER_DAY,
    "max_past_posts": MAX_PAST_POSTS,
}


@dataclass(frozen=True)
class TestedHashtag:
    hashtag: str
    days: list[int]  # on which it is tested, counted from 1970
    backgrounds: dict[int, Background]
    posts: HashtagPosts
    rows: pl.DataFrame  # that `posts` was made from
    name_tokens: Integers


def map_tested_hashtags(
    con: DuckDBPyConnection, model: EmbeddingModel, function: Callable[[TestedHashtag], Result]
) -> Iterator[Result]:
    """Apply `function`, on all cores, to each hashtag that has enough posts on one of `built_days`."""
    execute_sql(
        con, f"create or replace temp table tested_days as {load_sql('cohort/tested_days')}", PARAMETERS
    ).fetchall()
    tested = con.sql("select hashtag, days from tested_days").pl().cast({"days": pl.List(pl.Int32)})
    if tested.is_empty():
        return
    name_tokens = _to_list_array(model.tokenize_words(tested["hashtag"]))
    index_by_hashtag = {hashtag: index for index, hashtag in enumerate(tested["hashtag"])}
    days = tested["days"].to_list()
    sample = to_profiles(con.sql(load_sql("cohort/background_profiles")).pl())
    backgrounds = compute_backgrounds(sample, model.embeddings, tested["days"].explode().unique().to_list())

    def map_batch(rows: pl.DataFrame) -> Iterator[Result]:
        profiles, in_episode = to_profiles(rows), rows["in_episode"].to_numpy(writable=True)

        def process_hashtag(hashtag: str, end: int, size: int) -> Result:
            index, start = index_by_hashtag[hashtag], end - size
            name = name_tokens.slice_rows(index, index + 1).values
            posts = embed_posts(profiles.slice_rows(start, end), name, model.embeddings, in_episode[start:end])
            return function(TestedHashtag(hashtag, days[index], backgrounds, posts, rows.slice(start, size), name))

        runs = rows["hashtag"].rle().struct.unnest()
        return pool.map(process_hashtag, runs["value"], runs["len"].cum_sum(), runs["len"])

    # Each hashtag has a thread, so BLAS must not start more.
    with threadpool_limits(1), ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        sorted_rows = con.sql(load_sql("cohort/tested_profiles"), params={"past_posts_per_day": PAST_POSTS_PER_DAY})
        for batch in iter_hashtag_batches(sorted_rows, MAX_POSTS_IN_MEMORY):
            yield from map_batch(batch)


def to_profiles(rows: pl.DataFrame) -> Profiles:
    columns = map(_to_array, rows["day", "rank", "day_post_count", "author_hash", "in_background"])
    return Profiles._make([*columns, _to_list_array(rows["tokens"]), _to_list_array(rows["companions"])])


def _to_array(values: pl.Series) -> Integers:
    """One type for all, since Numba compiles each combination of types again."""
    return values.cast(pl.Int64).to_numpy(writable=True)


def _to_list_array(lists: pl.Series) -> ListArray:
    return ListArray(np.append(0, _to_array(lists.list.len()).cumsum()), _to_array(lists.explode().drop_nulls()))
