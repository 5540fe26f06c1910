"""Every table and column, once. Casts, checks, fingerprints, Dagster's assets and the docs all follow from this."""

from hashgraph_dagster.tables import (
    cohort,
    detectors,
    evidence,
    graph,
    hijacks,
    pairs,
    posts,
    scores,
    similarity,
    sources,
    structure,
)
from hashgraph_dagster.tables.model import RAW_ROWS, UNPARTITIONED_KEY, Check, Column, Partitioning, Table

__all__ = ["RAW_ROWS", "TABLES", "UNPARTITIONED_KEY", "Check", "Column", "Partitioning", "Table"]

# In the order of building: a table is declared after those it reads.
TABLES = {
    table.name: table
    for module in (sources, posts, graph, similarity, pairs, structure, detectors, cohort, scores, evidence, hijacks)
    for table in vars(module).values()
    if isinstance(table, Table)
}
