"""The metrics of each day's graph."""

from dataclasses import asdict

import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.analysis.graph_metrics import compute_graph_metrics
from hashgraph_dagster.tables.transforms.edges import number_nodes


def compute_rows(con: DuckDBPyConnection) -> pl.DataFrame:
    pairs = con.sql("select day, hashtag_a, hashtag_b from pair_counts").pl()
    rows = []
    for (day,) in con.sql("select day from daily_totals").fetchall():
        graph = number_nodes(pairs.filter(day=day))
        rows.append({"day": day} | asdict(compute_graph_metrics(graph.a, graph.b, len(graph.hashtags))))
    return pl.DataFrame(rows, infer_schema_length=None)
