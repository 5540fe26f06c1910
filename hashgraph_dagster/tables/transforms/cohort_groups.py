"""Listing all the posts of a suspect group, also where the hashtag's day was tested on a sample."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.analysis.arrays import Floats, Integers
from hashgraph_dagster.analysis.cohort.baseline import Background, select_baseline
from hashgraph_dagster.analysis.cohort.classifiers import Classifiers
from hashgraph_dagster.analysis.cohort.findings import Finding
from hashgraph_dagster.analysis.cohort.posts import embed_posts
from hashgraph_dagster.analysis.cohort.scan import classify_posts
from hashgraph_dagster.analysis.cohort.windows import SAMPLE_POSTS
from hashgraph_dagster.database import load_sql
from hashgraph_dagster.tables.transforms.cohort_inputs import TestedHashtag, to_profiles
from hashgraph_dagster.tables.transforms.embedding_model import EmbeddingModel
from hashgraph_dagster.tables.transforms.post_profiles import compute_profiles

POST_LIST = pl.List(pl.Struct({"day": pl.Date, "post_id": pl.String, "probability": pl.Float64}))
PostList = list[dict[str, object]]


@dataclass(frozen=True)
class SampledGroup:
    """A group found in a sample, with what it takes to classify the day's other posts."""

    hashtag: str
    finding: Finding
    known_posts: PostList
    accounts: pl.Series
    past: pl.DataFrame
    name_tokens: Integers
    background: Background

    @classmethod
    def from_finding(cls, tested: TestedHashtag, finding: Finding) -> "SampledGroup":
        start = int(tested.posts.day.searchsorted(finding.day))
        past_rows = np.sort(select_baseline(tested.posts, start, finding.day).past)
        return cls(
            tested.hashtag,
            finding,
            list_posts(tested.rows, finding.group_rows, finding.probabilities),
            tested.rows["author_hash"].gather(finding.group_rows),
            tested.rows[past_rows].with_columns(in_episode=tested.posts.in_episode[past_rows]),
            tested.name_tokens,
            tested.backgrounds[finding.day],
        )


def list_posts(rows: pl.DataFrame, indices: Integers, probabilities: Floats) -> PostList:
    if not len(indices):
        return []
    return rows["day", "post_id"][indices].with_columns(probability=probabilities.round(4)).to_dicts()


def complete_groups(
    con: DuckDBPyConnection, groups: list[SampledGroup], model: EmbeddingModel, classifiers: Classifiers
) -> pl.DataFrame:
    """Return `group_posts` for each of `groups`, with the members among the posts that were not sampled."""
    keys = pl.DataFrame(
        {"day": [group.finding.day for group in groups], "hashtag": [group.hashtag for group in groups]}
    )
    con.register("sampled_days", keys.cast({"day": pl.Date}).to_arrow())
    unsampled = compute_profiles(con, load_sql("cohort/unsampled_posts"), model)
    con.unregister("sampled_days")
    companions = pl.col("hashtag_hashes").list.set_difference(pl.concat_list("own_hash"))
    unsampled = unsampled.with_columns(day_number=pl.col("day").cast(pl.Int32), companions=companions).sort("rank")
    by_key = unsampled.partition_by("day_number", "hashtag", as_dict=True)
    members = [_find_members(group, by_key[group.finding.day, group.hashtag], model, classifiers) for group in groups]
    return keys.cast({"day": pl.Int32}).with_columns(
        kind=pl.Series([group.finding.kind for group in groups]), group_posts=pl.Series(members, dtype=POST_LIST)
    )


def _find_members(
    group: SampledGroup, unsampled: pl.DataFrame, model: EmbeddingModel, classifiers: Classifiers
) -> PostList:
    """Classify `unsampled` in random chunks of the sample's size, so that each is judged as the sample was."""
    members, start = group.known_posts.copy(), len(group.past)
    for offset in range(0, len(unsampled), SAMPLE_POSTS):
        # A short last chunk is filled up with posts that are already classified.
        first = max(0, min(offset, len(unsampled) - SAMPLE_POSTS))
        chunk = unsampled.slice(first, SAMPLE_POSTS).with_columns(in_episode=False)
        rows = pl.concat([group.past, chunk.select(group.past.columns)], how="vertical_relaxed")
        in_episode = rows["in_episode"].to_numpy(writable=True)
        posts = embed_posts(to_profiles(rows), group.name_tokens, model.embeddings, in_episode)
        by_account = chunk["author_hash"].is_in(group.accounts.implode()).to_numpy()
        probabilities = classify_posts(posts, start, group.finding, by_account, group.background, classifiers)
        chosen = np.flatnonzero((probabilities > 0.5) & (np.arange(len(chunk)) >= offset - first))
        members += list_posts(chunk, chosen, probabilities[chosen])
    return members
