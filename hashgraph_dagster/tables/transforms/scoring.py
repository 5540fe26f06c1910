"""Both similarity scores for every edge of the graphs of days, hours or windows."""

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.analysis.arrays import Floats
from hashgraph_dagster.analysis.similarity import compute_similarities
from hashgraph_dagster.database import load_sql
from hashgraph_dagster.tables.transforms.edges import NumberedGraph, number_nodes


def score_graphs(con: DuckDBPyConnection, edges: pl.DataFrame, period: str) -> pl.DataFrame:
    """`edges` has `day`, both hashtags and `posts`. Each value of the column `period` is one graph."""
    if edges.is_empty():
        return pl.DataFrame()
    periods = edges.partition_by(period)
    graphs = list(map(number_nodes, periods))
    nodes = pl.concat(
        graph.hashtags.to_frame().with_columns(day=pairs["day"][0])
        for graph, pairs in zip(graphs, periods, strict=True)
    )
    con.register("nodes", nodes.with_row_index("node").to_arrow())
    weights = con.sql(f"select term_weight from ({load_sql('shared/node_weights')}) order by node").pl()["term_weight"]
    con.unregister("nodes")
    by_graph = np.split(weights.to_numpy(), np.cumsum([len(graph.hashtags) for graph in graphs])[:-1])
    return pl.concat(map(_score_edges, periods, graphs, by_graph))


def _score_edges(pairs: pl.DataFrame, graph: NumberedGraph, weight: Floats) -> pl.DataFrame:
    direct, indirect = compute_similarities(graph.a, graph.b, pairs["posts"].to_numpy(), weight)
    return pairs.with_columns(direct_sim=direct, indirect_sim=indirect)


def fetch_summed_edges(con: DuckDBPyConnection, select: str, **parameters: object) -> pl.DataFrame:
    """Return one row for each edge of `select`, with the sum of its `posts`."""
    return con.sql(
        f"select * replace (sum(posts)::bigint as posts) from ({select}) group by all", params=parameters
    ).pl()
