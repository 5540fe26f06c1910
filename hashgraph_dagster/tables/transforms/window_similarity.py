"""Both scores in the graph of each sliding window of days."""

import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import load_sql
from hashgraph_dagster.tables.transforms.scoring import fetch_summed_edges, score_graphs


def compute_rows(con: DuckDBPyConnection, sliding_days: int) -> pl.DataFrame:
    return score_graphs(con, fetch_summed_edges(con, load_sql("shared/window_edges"), sliding_days=sliding_days), "day")
