"""The trending filter, on the complete days of each popular hashtag."""

from dataclasses import asdict

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.analysis.trending import classify_trend
from hashgraph_dagster.database import load_sql


def compute_rows(con: DuckDBPyConnection, popular_min_posts: int) -> pl.DataFrame:
    complete = con.sql("select day from days where status = 'complete'").pl()["day"].cast(pl.Int32).to_numpy()
    popular = con.sql(load_sql("detectors/popular_series"), params={"popular_min_posts": popular_min_posts}).pl()
    first = complete.min() if len(complete) else 0
    rows = []
    for row in popular.iter_rows(named=True):
        used, posts = np.array(row.pop("day_numbers")), np.array(row.pop("posts"))
        counts = np.full(complete.max(initial=-1) - first + 1, np.nan)
        counts[complete - first] = 0
        counted = np.isin(used, complete)
        counts[used[counted] - first] = posts[counted]
        rows.append(row | asdict(classify_trend(counts)))
    return pl.DataFrame(rows, infer_schema_length=None)
