"""From a window's scores to a finding: its group of posts, its kind and its days."""

import math
from dataclasses import dataclass

import numpy as np

from hashgraph_dagster.analysis.arrays import Floats, Integers
from hashgraph_dagster.analysis.cohort.baseline import Baseline
from hashgraph_dagster.analysis.cohort.posts import HashtagPosts
from hashgraph_dagster.analysis.cohort.windows import BURST_DAYS

SUSPECT_SCORE = -5.0  # From here a group's posts are recorded; above 0 they also leave the baseline.
MIN_SUSPECT_POSTS, MIN_GROUP_POSTS = 3, 8  # A group of under MIN_GROUP_POSTS scores below 0.
# A group's prominence is its posts times its share of the window.
TYPICAL_PROMINENCE, MAX_PRIOR = 10, 1.5
ONE_ACCOUNT_SHARE, ONE_ACCOUNT_PENALTY = 0.7, 1.5
SLOW_DAY_PENALTY = 0.7  # for each day that a group takes beyond BURST_DAYS: hashtags drift slowly by themselves
EVIDENCE_POSTS = 40


@dataclass(frozen=True)
class Finding:
    """The highest-scoring group of one kind among the windows that end on `day`."""

    day: int
    kind: str
    score: float
    first_day: int
    group_rows: Integers  # empty unless the group is a suspect
    probabilities: Floats  # for each of `group_rows`
    baseline_rows: Integers
    is_repetition: bool = False  # found by the repetition test, and not by the subject test
    is_sampled: bool = False  # the day has more posts than were tested

    @property
    def priority(self) -> tuple[bool, float]:
        """Calibration may still lower a subject test's score, so a likely flood of the repetition test comes first."""
        return self.is_repetition and self.score > 0, self.score


def create_finding(
    posts: HashtagPosts, start: int, baseline: Baseline, score: float, probabilities: Floats, is_repetition: bool
) -> Finding | None:
    """`probabilities` has an entry for each row from `start` on. A repetition test without a suspect returns None."""
    day, no_rows = int(posts.day[start + len(probabilities) - 1]), np.zeros(0, np.int64)
    rows = _trim_group(posts, start + np.flatnonzero(probabilities > 0.5)) if score >= SUSPECT_SCORE else no_rows
    # A group without a post on the last day belongs to an earlier window.
    if len(rows) < MIN_SUSPECT_POSTS or posts.day[rows[-1]] != day:
        score = round(min(score, SUSPECT_SCORE), 4)
        ordinary = Finding(day, "takeover", score, int(posts.day[start]), no_rows, np.zeros(0), no_rows)
        return None if is_repetition else ordinary
    sampling_ratio = max(1, posts.day_post_count[start] / len(probabilities))
    size = len(rows) * sampling_ratio
    by_one_account = np.bincount(posts.author[rows]).max() >= max(ONE_ACCOUNT_SHARE * len(rows), 4)
    if not is_repetition:
        # Real takeovers are larger than most transplanted ones, and one account's varied posts are seldom a hijack.
        prominence = math.log(size * len(rows) / len(probabilities) / TYPICAL_PROMINENCE)
        slow_days = max(day - int(posts.day[rows[0]]) + 1 - BURST_DAYS, 0)
        score += min(max(prominence, 0), MAX_PRIOR) - SLOW_DAY_PENALTY * slow_days
        score -= by_one_account * min(max(score, 0), ONE_ACCOUNT_PENALTY)
    if size < MIN_GROUP_POSTS:
        score = min(score, 0.05 * (size - MIN_GROUP_POSTS))
    return Finding(
        day,
        "flood" if is_repetition or by_one_account else "takeover",
        round(float(score), 4),
        int(posts.day[rows[0]]),
        rows,
        probabilities[rows - start],
        baseline.rows[:: math.ceil(len(baseline.rows) / EVIDENCE_POSTS)],
        is_repetition,
        is_sampled=bool(sampling_ratio > 1),
    )


def _trim_group(posts: HashtagPosts, rows: Integers) -> Integers:
    """Drop the days at either end on which the group has a few stray posts only."""
    if not len(rows):
        return rows
    offsets = posts.day[rows] - posts.day[rows[0]]
    daily_posts = np.bincount(offsets)
    kept = np.flatnonzero(daily_posts >= 0.2 * daily_posts.max())
    return rows[(offsets >= kept[0]) & (offsets <= kept[-1])]
