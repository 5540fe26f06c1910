"""Testing one hashtag day by day. A day's result depends on that day and earlier ones only."""

from collections.abc import Iterator

import numpy as np

from hashgraph_dagster.analysis.arrays import Flags, Floats
from hashgraph_dagster.analysis.cohort.baseline import Background, Baseline, select_baseline
from hashgraph_dagster.analysis.cohort.classifiers import Classifiers
from hashgraph_dagster.analysis.cohort.findings import Finding, create_finding
from hashgraph_dagster.analysis.cohort.floods import find_flood, find_repeats
from hashgraph_dagster.analysis.cohort.post_features import describe_window
from hashgraph_dagster.analysis.cohort.posts import HashtagPosts
from hashgraph_dagster.analysis.cohort.takeovers import (
    describe_group,
    estimate_membership,
    predict_foreign_posts,
    score_group,
)
from hashgraph_dagster.analysis.cohort.windows import iter_windows, needs_subject_test


def scan_hashtag(
    posts: HashtagPosts, days: list[int], backgrounds: dict[int, Background], classifiers: Classifiers
) -> Iterator[Finding]:
    """Test `posts` on each of `days`, which ascend, and mark the episodes found in `posts.in_episode`."""
    for day in days:
        best: dict[str, Finding] = {}
        for start, end, baseline in iter_windows(posts, day):
            for finding in _test_window(posts, start, end, baseline, backgrounds[day], classifiers):
                if finding and (finding.kind not in best or finding.priority > best[finding.kind].priority):
                    best[finding.kind] = finding
        for finding in best.values():
            if finding.score > 0:
                # A takeover's members are estimated, and the few that are missed would make its subject usual.
                whole_days = slice(*posts.day.searchsorted([finding.first_day, day + 1]))
                posts.in_episode[whole_days if finding.kind == "takeover" else finding.group_rows] = True
            yield finding


def _test_window(
    posts: HashtagPosts, start: int, end: int, baseline: Baseline, background: Background, classifiers: Classifiers
) -> Iterator[Finding | None]:
    flood_score, in_flood = flood = find_flood(posts, start, end, baseline, background)
    yield create_finding(posts, start, baseline, flood_score, in_flood.astype(np.float64), is_repetition=True)
    if needs_subject_test(posts, start, end):
        departure = _test_subject(posts, start, flood, baseline, background, classifiers)
        yield create_finding(posts, start, baseline, *departure, is_repetition=False)


def _test_subject(
    posts: HashtagPosts,
    start: int,
    flood: tuple[float, Flags],
    baseline: Baseline,
    background: Background,
    classifiers: Classifiers,
) -> tuple[float, Floats]:
    """Return the score and each post's probability of membership. `flood` is the window's result of `find_flood`."""
    flood_score, in_flood = flood
    end = start + len(in_flood)
    window = describe_window(posts, start, end, baseline, background)
    log_odds = predict_foreign_posts(classifiers.post, window)
    if flood_score > 1:  # One group is one episode, so a flood's posts are no takeover too.
        log_odds[in_flood] = -10
    group = describe_group(window, posts.vectors[start:end], log_odds)
    return score_group(classifiers.group, group), estimate_membership(log_odds)[0]


def classify_posts(
    posts: HashtagPosts,
    start: int,
    finding: Finding,
    by_account: Flags,
    background: Background,
    classifiers: Classifiers,
) -> Floats:
    """Return the probability that each post from row `start` on belongs to the group of `finding`.

    `by_account` marks the posts of the accounts that are known to be in the group.
    """
    end, baseline = len(posts.day), select_baseline(posts, start, finding.day)
    if finding.is_repetition:
        leader = int(np.bincount(posts.author[start:][by_account], minlength=1).argmax())
        repeats = find_repeats(posts, start, end, leader)[0] if by_account.sum() > 2 else by_account
        return (repeats & by_account).astype(np.float64)
    flood = find_flood(posts, start, end, baseline, background)
    probabilities = _test_subject(posts, start, flood, baseline, background, classifiers)[1]
    return probabilities * by_account if finding.kind == "flood" else probabilities
