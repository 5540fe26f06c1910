"""Calibrating scores on the corpus's own tests of the same day and the days before it."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from hashgraph_dagster.analysis.arrays import Flags, Floats, Integers
from hashgraph_dagster.analysis.cohort.baseline import LOOKBACK_DAYS

NULL_TAIL = 0.003  # At most this share of tests score above 0 in the corpora used for fitting.
SHIFT_PER_LOG_RATIO = 2.0  # On a corpus that was left out of fitting, e times the share meant about 2 points more.
OVERCONFIDENCE = 0.15  # Without it, over a fifth of the calls on real posts were wrong, most of them at the threshold.
CLEAR_SCORE = 4.0  # A hashtag with such a test does not count, or the hijacks of a small corpus would hide each other.
PRIOR_TESTS = 2000  # With fewer tests than this, `NULL_TAIL` counts for more than the corpus's own share.


class Calibration(NamedTuple):
    score: Floats
    p_value: Floats
    q_value: Floats


def calibrate_scores(
    day: Integers, hashtag: Integers, is_subject_test: Flags, raw_score: Floats, first_row: int
) -> Calibration:
    """Calibrate the tests from `first_row` on. All arrays have an entry for each test, in the order of `day`.

    `q_value` is a call's own probability of being false. That bounds the false discovery rate of calling it and all
    above it, and unlike that rate it does not let many strong episodes carry a weak one.
    """
    score = raw_score - OVERCONFIDENCE
    for today in np.unique(day[first_row:]):
        first, start, end = np.searchsorted(day, [today - LOOKBACK_DAYS, today, today + 1])
        rows = first + np.flatnonzero(is_subject_test[first:end])
        score[start:end] -= is_subject_test[start:end] * estimate_null_shift(hashtag[rows], raw_score[rows])
    score = score[first_row:].round(4)
    return Calibration(score, np.minimum(NULL_TAIL * np.exp(-score), 1), expit(-score))


def estimate_null_shift(hashtag: Integers, raw_scores: Floats) -> float:
    """Return how much higher the corpus's ordinary hashtags score than those used for fitting, or 0.

    Hijacks are rare, so a corpus with many middling scores is one whose hashtags drift anyway.
    """
    ordinary = raw_scores[~np.isin(hashtag, hashtag[raw_scores >= CLEAR_SCORE])]
    tail = (np.count_nonzero(ordinary > 0) + NULL_TAIL * PRIOR_TESTS) / (len(ordinary) + PRIOR_TESTS)
    return SHIFT_PER_LOG_RATIO * max(float(np.log(tail / NULL_TAIL)), 0.0)
