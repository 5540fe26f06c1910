"""Both power-law fits of each distribution."""

from dataclasses import asdict

import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.analysis.power_law import fit_power_law
from hashgraph_dagster.tables.structure import DISTRIBUTION


def compute_rows(con: DuckDBPyConnection) -> pl.DataFrame:
    histograms = con.sql("from distributions").pl().sort("value")
    rows = []
    for name in DISTRIBUTION.values:
        histogram = histograms.filter(distribution=name)
        fit = fit_power_law(histogram["value"].to_numpy(), histogram["frequency"].to_numpy())
        rows.append({"distribution": name} | asdict(fit))
    return pl.DataFrame(rows)
