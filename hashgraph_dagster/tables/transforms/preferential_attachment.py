"""How strongly new hashtags favour well-connected ones."""

from dataclasses import asdict

import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.analysis.attachment import fit_attachment
from hashgraph_dagster.database import load_sql


def compute_rows(con: DuckDBPyConnection) -> pl.DataFrame:
    growth = con.sql(load_sql("structure/degree_growth")).pl().cast(pl.Int64)
    return pl.DataFrame([asdict(fit_attachment(*(column.to_numpy() for column in growth)))])
