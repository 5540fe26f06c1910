"""The detectors that score a hashtag from its terms and authors by day. Verdicts come from `cohort` instead.

Each takes a `HashtagMatrices`, then the settings that it needs by name. Those in `DETECTORS` get rows in
`hijack_scores` and in the output of `hashgraph evaluate`, with the function's name as `method`.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hashgraph_dagster.analysis.arrays import Integers
from hashgraph_dagster.analysis.hotelling import find_strongest_change, is_testable
from hashgraph_dagster.analysis.log_ratio import compute_log_ratio
from hashgraph_dagster.analysis.nmf import Topics, fit_joint_nmf


@dataclass(frozen=True)
class HashtagMatrices:
    """One hashtag's posts, as the hijack paper's two matrices. Columns are its active days."""

    hashtag: str
    days: Any  # as `datetime64`
    terms: csr_array
    authors: csr_array
    daily_posts: Integers
    _models: dict[tuple[int, float], Topics] = field(default_factory=dict)

    def fit_topics(self, topics: int, alpha: float) -> Topics:
        """Each model is fitted once, and shared by all detectors."""
        if (topics, alpha) not in self._models:
            self._models[topics, alpha] = fit_joint_nmf(self.terms, self.authors, topics, alpha)
        return self._models[topics, alpha]


@dataclass(frozen=True)
class DetectorResult:
    score: float | None = None
    p_value: float | None = None
    window_start: date | None = None
    window_end: date | None = None


Detector = Callable[..., DetectorResult]


def nmf_hotelling(matrices: HashtagMatrices, topics: int, alpha: float, window_days: int) -> DetectorResult:
    if not is_testable(len(matrices.days), topics, window_days):
        return DetectorResult()
    change = find_strongest_change(matrices.fit_topics(topics, alpha).days, window_days)
    window = matrices.days[change.first_row :][:window_days]
    return DetectorResult(change.score, change.p_value, window[0].item(), window[-1].item())


def log_ratio_terms(matrices: HashtagMatrices, topics: int, alpha: float) -> DetectorResult:
    return DetectorResult(compute_log_ratio(matrices.fit_topics(topics, alpha).terms, matrices.daily_posts.sum()))


def log_ratio_users(matrices: HashtagMatrices, topics: int, alpha: float) -> DetectorResult:
    return DetectorResult(
        compute_log_ratio(matrices.fit_topics(topics, alpha).authors, matrices.daily_posts.sum(), step=1)
    )


DETECTORS: tuple[Detector, ...] = (nmf_hotelling, log_ratio_terms, log_ratio_users)


def volume(matrices: HashtagMatrices) -> DetectorResult:
    """The baseline for `evaluate`: the posts of the busiest three days over the daily median."""
    return DetectorResult(np.convolve(matrices.daily_posts, np.ones(3)).max() / np.median(matrices.daily_posts))


def get_detector_settings(detector: Detector) -> list[str]:
    return list(inspect.signature(detector).parameters)[1:]
