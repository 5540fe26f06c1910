"""The degree and community of each node of each day's graph."""

import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.analysis.communities import detect_communities
from hashgraph_dagster.analysis.triangles import compute_degrees
from hashgraph_dagster.tables.transforms.edges import number_nodes


def compute_rows(con: DuckDBPyConnection) -> pl.DataFrame:
    days = con.sql("select day, hashtag_a, hashtag_b, posts from pair_counts").pl().partition_by("day")
    return pl.concat(map(_compute_nodes, days)) if days else pl.DataFrame()


def _compute_nodes(pairs: pl.DataFrame) -> pl.DataFrame:
    graph = number_nodes(pairs)
    nodes = len(graph.hashtags)
    return graph.hashtags.to_frame().with_columns(
        day=pairs["day"][0],
        degree=compute_degrees(graph.a, graph.b, nodes),
        community=detect_communities(graph.a, graph.b, pairs["posts"].to_numpy(), nodes),
    )
