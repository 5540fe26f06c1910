"""Both scores in each day's graph."""

import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.tables.transforms.scoring import score_graphs


def compute_rows(con: DuckDBPyConnection) -> pl.DataFrame:
    return score_graphs(con, con.sql("select day, hashtag_a, hashtag_b, posts from pair_counts").pl(), "day")
