"""Both scores in each hour's graph."""

import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import load_sql
from hashgraph_dagster.tables.transforms.scoring import fetch_summed_edges, score_graphs


def compute_rows(con: DuckDBPyConnection, timezone: str) -> pl.DataFrame:
    return score_graphs(con, fetch_summed_edges(con, load_sql("shared/hourly_edges"), timezone=timezone), "hour")
