"""The score of each popular hashtag by each of `analysis.detectors`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection
from scipy.sparse import csr_array

from hashgraph_dagster.analysis.arrays import Integers
from hashgraph_dagster.analysis.detectors import DETECTORS, DetectorResult, HashtagMatrices, get_detector_settings
from hashgraph_dagster.analysis.hotelling import is_testable
from hashgraph_dagster.database import load_sql
from hashgraph_dagster.tables.transforms.nouns import load_non_nouns
from hashgraph_dagster.tables.transforms.streaming import (
    MAX_POSTS_IN_MEMORY,
    Result,
    iter_hashtag_groups,
    map_in_parallel,
)


def compute_rows(con: DuckDBPyConnection, terms: str, max_posts_per_hashtag_day: int, **settings: Any) -> pl.DataFrame:
    """A hashtag with too few active days for the paper's method gets null scores from every detector."""
    has_enough_days = partial(is_testable, topics=settings["topics"], window=settings["window_days"])
    detectors = {
        d.__name__: partial(d, **{name: settings[name] for name in get_detector_settings(d)}) for d in DETECTORS
    }

    def run_detectors(matrices: HashtagMatrices) -> tuple[str, dict[str, DetectorResult]]:
        if not has_enough_days(len(matrices.days)):
            return matrices.hashtag, {}
        return matrices.hashtag, {name: detector(matrices) for name, detector in detectors.items()}

    [(days,)] = con.sql("select count(*) from days where status = 'complete'").fetchall()
    results = dict(map_hashtags(con, terms, max_posts_per_hashtag_day, run_detectors)) if has_enough_days(days) else {}
    rows = [
        {"hashtag": hashtag, "method": method} | vars(results.get(hashtag, {}).get(method, DetectorResult()))
        for (hashtag,) in con.sql("select hashtag from trending_hashtags").fetchall()
        for method in detectors
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def map_hashtags(
    con: DuckDBPyConnection, terms: str, max_posts: int, function: Callable[[HashtagMatrices], Result]
) -> list[Result]:
    ignored = load_non_nouns() if terms == "nouns" else pl.DataFrame(schema={"word": pl.String})
    ignored_hashes = con.register("ignored", ignored.to_arrow()).sql("select hash(word) from ignored").pl().to_series()
    as_matrices = partial(build_matrices, ignored=ignored_hashes.sort().to_numpy())
    posts = con.sql(load_sql("detectors/topic_posts"), params={"max_posts_per_hashtag_day": max_posts})
    return map_in_parallel(lambda rows: function(as_matrices(rows)), iter_hashtag_groups(posts, MAX_POSTS_IN_MEMORY))


def build_matrices(posts: pl.DataFrame, ignored: Integers) -> HashtagMatrices:
    """Return the paper's term-day and author-day matrices for one hashtag. `ignored` has sorted word hashes."""
    days, column, daily_posts = np.unique(posts["day"].to_numpy(), return_inverse=True, return_counts=True)

    def count_by_day(items: pl.Series, columns: Integers) -> tuple[Integers, csr_array]:
        distinct, row = np.unique(items.to_numpy(), return_inverse=True)
        return distinct, csr_array((np.ones(len(row)), (row, columns)), shape=(len(distinct), len(days)))

    words, terms = count_by_day(posts["words"].explode().drop_nulls(), np.repeat(column, posts["words"].list.len()))
    listed = np.searchsorted(ignored, words, "right") > np.searchsorted(ignored, words)
    terms = terms[~listed & (words != posts["own_word"][0])]
    _, authors = count_by_day(posts["author"], column)
    terms.data /= daily_posts[terms.indices]
    authors.data /= np.bincount(authors.indices)[authors.indices]
    return HashtagMatrices(posts["hashtag"][0], days, terms, authors, daily_posts)
