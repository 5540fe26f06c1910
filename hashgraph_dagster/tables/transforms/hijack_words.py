"""The distinctive words of each episode. Python supplies the stop words and segments scripts without spaces."""

import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import load_sql
from hashgraph_dagster.tables.transforms.segmentation import segment_run
from hashgraph_dagster.tables.transforms.stop_words import load_stop_words

MAX_POSTS_PER_SIDE = 100


def compute_rows(con: DuckDBPyConnection) -> pl.DataFrame:
    sample = load_sql("evidence/sampled_runs")
    con.execute(f"create or replace temp table sampled_runs as {sample}", {"max_posts": MAX_POSTS_PER_SIDE})
    runs = con.sql("select distinct unnest(runs) as run from sampled_runs where unspaced").pl()
    segments = runs.filter(~pl.col("run").str.starts_with("#")).with_columns(
        words=pl.col("run").map_elements(segment_run, pl.List(pl.String))
    )
    stop_words = [(language, word) for language, words in load_stop_words().items() for word in words]
    con.register("segmented_runs", segments)
    con.register("stop_words", pl.DataFrame(stop_words, ["language", "word"], orient="row"))
    telling_words = con.sql(load_sql("evidence/hijack_words")).pl()
    con.execute("drop table sampled_runs; drop view segmented_runs; drop view stop_words")
    return telling_words
