"""Testing each hashtag on each of the built days, against its stored profiles."""

from functools import partial

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.analysis.cohort.calibration import calibrate_scores
from hashgraph_dagster.analysis.cohort.classifiers import Classifiers, load_classifiers
from hashgraph_dagster.analysis.cohort.scan import scan_hashtag
from hashgraph_dagster.tables.transforms.cohort_groups import POST_LIST, SampledGroup, complete_groups, list_posts
from hashgraph_dagster.tables.transforms.cohort_inputs import TestedHashtag, map_tested_hashtags
from hashgraph_dagster.tables.transforms.embedding_model import load_embedding_model

FINDING_SCHEMA = pl.Schema(
    {
        "day": pl.Int32(),
        "hashtag": pl.String(),
        "kind": pl.String(),
        "test": pl.String(),
        "window_start": pl.Int32(),
        "raw_score": pl.Float64(),
        "group_posts": POST_LIST,
        "baseline_posts": POST_LIST,
    }
)


def compute_rows(con: DuckDBPyConnection, embedding_model_directory: str) -> pl.DataFrame:
    model, classifiers = load_embedding_model(embedding_model_directory), load_classifiers()
    rows, sampled_groups = [], []
    for its_rows, its_groups in map_tested_hashtags(con, model, partial(_collect_findings, classifiers=classifiers)):
        rows += its_rows
        sampled_groups += its_groups
    windows = pl.DataFrame(rows, FINDING_SCHEMA, orient="row")
    if sampled_groups:
        windows = windows.update(
            complete_groups(con, sampled_groups, model, classifiers), on=["day", "hashtag", "kind"]
        )
    windows = windows.cast({"day": pl.Date, "window_start": pl.Date})
    return _add_calibrated_scores(con, windows.with_columns(post_count=pl.col("group_posts").list.len().cast(pl.Int64)))


def _collect_findings(
    tested: TestedHashtag, classifiers: Classifiers
) -> tuple[list[tuple[object, ...]], list[SampledGroup]]:
    rows: list[tuple[object, ...]] = []
    sampled_groups = []
    for finding in scan_hashtag(tested.posts, tested.days, tested.backgrounds, classifiers):
        group = list_posts(tested.rows, finding.group_rows, finding.probabilities)
        baseline = list_posts(tested.rows, finding.baseline_rows, np.zeros(len(finding.baseline_rows)))
        test = "repetition" if finding.is_repetition else "subject"
        rows.append(
            (finding.day, tested.hashtag, finding.kind, test, finding.first_day, finding.score, group, baseline)
        )
        if finding.is_sampled:
            sampled_groups.append(SampledGroup.from_finding(tested, finding))
    return rows, sampled_groups


def _add_calibrated_scores(con: DuckDBPyConnection, windows: pl.DataFrame) -> pl.DataFrame:
    """Add `score`, `p_value` and `q_value`, which rest on the corpus's other tests of that day and earlier ones."""
    columns = ["day", "hashtag", "test", "raw_score"]
    earlier, windows = con.sql(f"select {', '.join(columns)} from cohort_windows").pl(), windows.sort("day")
    tests = pl.concat([earlier.sort("day"), windows[columns]])
    calibrated = calibrate_scores(
        day=tests["day"].cast(pl.Int32).to_numpy(),
        hashtag=tests["hashtag"].rank("dense").to_numpy(),
        is_subject_test=(tests["test"] == "subject").to_numpy(),
        raw_score=tests["raw_score"].to_numpy(),
        first_row=len(earlier),
    )
    return windows.with_columns(**calibrated._asdict())
