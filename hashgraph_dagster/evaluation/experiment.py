"""The paper's experiment on a warehouse's own posts, with `cohort` and plain volume beside its methods."""

from dataclasses import dataclass
from functools import partial
from itertools import cycle, product
from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from hashgraph_dagster.analysis.detectors import DETECTORS, Detector, HashtagMatrices, get_detector_settings, volume
from hashgraph_dagster.analysis.roc import compute_auc, compute_auc_interval, compute_roc_curve
from hashgraph_dagster.engine.progress import Progress, ignore_progress
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.evaluation.corpus import find_popular_hashtags, load_complete_days, load_input_posts, load_posts
from hashgraph_dagster.evaluation.in_memory import add_topic_inputs, open_profiled_corpus
from hashgraph_dagster.evaluation.injection import Corpus, Injector, Scenario
from hashgraph_dagster.settings import Settings
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables.transforms import cohort_windows
from hashgraph_dagster.tables.transforms.topic_scores import map_hashtags

TOPICS, WINDOWS = (3, 4, 5), (1, 3, 5)
FALSE_ALARM_RATES = np.linspace(0, 1, 21)
MIN_HASHTAGS, MIN_POSTS, MIN_ACTIVE_DAYS = 6, 60, 12
# "minority" is the paper's hijack: a share of the hashtag's posts.
HIJACK_KINDS = ("minority", "majority", "flood")
WINDOW_DAYS, MAJORITY_RATIO, MIN_INJECTED, MAX_INJECTED = 3, 5, 20, 5000

Method = tuple[str, int | None, int | None]  # its name, topics and window
Scores = dict[Method, float | None]
COHORT: Method = ("cohort", None, None)


@dataclass(frozen=True)
class Result:
    """`auc`, its interval, `hijacked` and `roc` are for the paper's kind of hijack."""

    method: str
    topics: int | None
    window_days: int | None
    auc: float
    auc_low: float
    auc_high: float
    hijacked: int
    clean: int
    roc: list[float]  # the share of hijacks found at each of `FALSE_ALARM_RATES`
    auc_majority: float | None  # takeovers that outnumber the hashtag; null if none could be injected
    auc_flood: float | None


def run_experiment(
    warehouse: Warehouse,
    share: float,
    trials: int,
    seed: int,
    donor_path: str | None,
    progress: Progress = ignore_progress,
) -> list[Result]:
    """In each trial, half of the popular hashtags are hijacked, a sixth surge harmlessly, and the rest stay."""
    settings, days = warehouse.load_settings(), load_complete_days(warehouse)
    corpus = Corpus(load_posts(warehouse).filter(pl.col("hashtags").list.len() > 0))
    donors = Corpus(load_input_posts(donor_path)) if donor_path else None
    targets = _select_targets(corpus, settings.popular_min_posts)
    cases: list[tuple[str, str, Scores]] = []
    for trial in range(trials):
        progress("trials", trial, trials)
        injector = Injector(corpus, seed + trial)
        order = np.random.default_rng(seed + trial).permutation(targets).tolist()
        planned = zip(order, cycle(["minority", "surge", "majority", "untouched", "flood", "untouched"]))
        roles = {hashtag: _inject_role(injector, hashtag, role, share, donors) for hashtag, role in planned}
        with open_profiled_corpus(injector.get_posts(), settings.embedding_model_directory) as con:
            add_topic_inputs(con, targets, days, settings)
            scores = _score_hashtags(con, settings)
        cases += [(hashtag, role, scores.get(hashtag, {})) for hashtag, role in roles.items()]
    if not any(role == "minority" for _, role, _ in cases):
        raise HashgraphError("There are too few unrelated posts to plant. Name a file of them with --donors.")
    return [_measure_method(method, cases) for method in (COHORT, *_list_variants(settings))]


def _select_targets(corpus: Corpus, popular_min_posts: int) -> list[str]:
    targets = [
        hashtag
        for hashtag in sorted(find_popular_hashtags(corpus.posts, popular_min_posts) & corpus.rows.keys())
        if len(corpus.rows[hashtag]) >= MIN_POSTS and len(corpus.get_active_days(hashtag)) >= MIN_ACTIVE_DAYS
    ]
    if len(targets) < MIN_HASHTAGS:
        raise HashgraphError(
            f"The experiment needs {MIN_HASHTAGS} popular hashtags with {MIN_POSTS} posts on {MIN_ACTIVE_DAYS} "
            f"days, and there are {len(targets)}. A lower popular_min_posts may give more."
        )
    return targets


def _inject_role(injector: Injector, hashtag: str, role: str, share: float, donors: Corpus | None) -> str:
    """Change `hashtag` for its `role`. Return that role, or "untouched" if there were too few posts for it."""
    corpus, start_day = injector.corpus, injector.draw_start_day(hashtag)
    offsets = corpus.day[corpus.rows[hashtag]] - start_day
    share_count = max(3, round(share * len(offsets)))
    match role:
        case "surge":
            post_ids = injector.add_surge(hashtag, start_day, Scenario(share_count))
        case "minority":
            scenario = Scenario(share_count, "accounts" if donors else "scattered", disguised=True)
            post_ids = injector.add_hijack(hashtag, start_day, scenario, donors or corpus)
        case "majority":
            own_count = ((offsets >= 0) & (offsets < WINDOW_DAYS)).sum()
            post_count = int(np.clip(MAJORITY_RATIO * own_count, MIN_INJECTED, MAX_INJECTED))
            scenario = Scenario(post_count, "accounts" if donors else "burst", day_count=WINDOW_DAYS)
            post_ids = injector.add_hijack(hashtag, start_day, scenario, donors or corpus)
        case "flood":
            post_count = int(np.clip((offsets == 0).sum(), MIN_INJECTED, MAX_INJECTED))
            post_ids = injector.add_hijack(
                hashtag, start_day, Scenario(post_count, "copies", "one", 1), donors or corpus
            )
        case _:
            post_ids = []
    return role if post_ids else "untouched"


def _measure_method(method: Method, cases: list[tuple[str, str, Scores]]) -> Result:
    hashtags = np.unique([hashtag for hashtag, _, _ in cases], return_inverse=True)[1]
    roles = np.array([role for _, role, _ in cases])
    # A hashtag without a score ranks last.
    scores = np.nan_to_num(np.array([case_scores.get(method) for _, _, case_scores in cases], float), nan=-np.inf)
    is_clean = ~np.isin(roles, HIJACK_KINDS)

    def compute_kind_auc(kind: str) -> float | None:
        compared = is_clean | (roles == kind)
        return compute_auc(scores[compared], ~is_clean[compared]) if kind in roles else None

    compared = is_clean | (roles == "minority")
    score, label = scores[compared], ~is_clean[compared]
    return Result(
        *method,
        compute_auc(score, label),
        *compute_auc_interval(score, label, hashtags[compared]),
        hijacked=int(label.sum()),
        clean=int(is_clean.sum()),
        roc=compute_roc_curve(score, label, FALSE_ALARM_RATES).round(3).tolist(),
        auc_majority=compute_kind_auc("majority"),
        auc_flood=compute_kind_auc("flood"),
    )


def _list_variants(settings: Settings) -> dict[Method, Detector]:
    """Return each detector with each of `TOPICS` and `WINDOWS`, as far as it takes those settings."""
    variants: dict[Method, Detector] = {}
    for detector, window, topics in product((*DETECTORS, volume), WINDOWS, TOPICS):
        values: dict[str, Any] = settings.model_dump() | {"topics": topics, "window_days": window}
        arguments = {name: values[name] for name in get_detector_settings(detector)}
        variants[detector.__name__, arguments.get("topics"), arguments.get("window_days")] = partial(
            detector, **arguments
        )
    return variants


def _score_hashtags(con: DuckDBPyConnection, settings: Settings) -> dict[str, Scores]:
    variants = _list_variants(settings)

    def score_matrices(matrices: HashtagMatrices) -> tuple[str, Scores]:
        return matrices.hashtag, {method: detector(matrices).score for method, detector in variants.items()}

    scores = dict(map_hashtags(con, settings.terms, settings.max_posts_per_hashtag_day, score_matrices))
    windows = cohort_windows.compute_rows(con, settings.embedding_model_directory)
    for hashtag, score in windows.group_by("hashtag").agg(pl.col("score").max()).iter_rows():
        scores.setdefault(hashtag, {})[COHORT] = score
    return scores
