"""Reducing a day's sampled posts to token ids and hashes, so that no later day needs their text."""

import numpy as np
import polars as pl
import pyarrow as pa
from duckdb import DuckDBPyConnection

from hashgraph_dagster.analysis.cohort.windows import SAMPLE_POSTS
from hashgraph_dagster.database import load_sql
from hashgraph_dagster.tables.transforms.embedding_model import EmbeddingModel, load_embedding_model

MAX_WORDS = 100  # of a post


def compute_rows(con: DuckDBPyConnection, embedding_model_directory: str) -> pl.DataFrame:
    model = load_embedding_model(embedding_model_directory)
    return compute_profiles(con, load_sql("cohort/sampled_ranks"), model)


def compute_profiles(con: DuckDBPyConnection, select: str, model: EmbeddingModel) -> pl.DataFrame:
    """Add tokens and hashes to the rows of `select`, which has at least `day` and `post_id`."""
    with_words = f"with selected_posts as ({select}) from ({load_sql('cohort/selected_words')})"
    posts = con.sql(with_words, params={"sample_posts": SAMPLE_POSTS, "max_words": MAX_WORDS}).pl()
    # Tokenizing each distinct word once is several times faster than tokenizing each post.
    uses = posts.select("words").with_row_index().explode("words").drop_nulls()
    words = uses["words"].unique()
    vocabulary = pl.DataFrame({"words": words, "tokens": model.tokenize_words(words)})
    token_uses = uses.join(vocabulary, on="words").select("index", "tokens").explode("tokens").drop_nulls()
    return posts.drop("words").with_columns(tokens=_collect_tokens(token_uses, len(posts)))


def _collect_tokens(token_uses: pl.DataFrame, post_count: int) -> pl.Series:
    """Return each post's distinct tokens, sorted. One sort of packed keys is far faster than sorting each list."""
    keys = np.sort(token_uses["index"].to_numpy().astype(np.int64) << 32 | token_uses["tokens"].to_numpy())
    keys = keys[np.diff(keys, prepend=-1) > 0]
    offsets = keys.searchsorted(np.arange(post_count + 1) << 32)
    return pl.Series(pa.LargeListArray.from_arrays(offsets, keys.astype(np.int32)))
