"""The repetition test: do a few accounts fill a window with copies of one message, unlike before?"""

from typing import NamedTuple

import numpy as np
from numba import njit

from hashgraph_dagster.analysis.arrays import Flags, Floats, Integers
from hashgraph_dagster.analysis.cohort.baseline import Background, Baseline, compute_centroids
from hashgraph_dagster.analysis.cohort.posts import HashtagPosts, compute_dot, get_list

MAX_ACCOUNTS, MIN_ACCOUNT_POSTS, MIN_FLOOD_POSTS = 5, 4, 8
TEMPLATE_POSTS = 16
MIN_OVERLAP = 0.35  # the share of tokens that a post has in common with the template posts it repeats
MAX_SCORE = 4.0  # Even the plainest repetition is sometimes an on-subject notice that nobody would call a flood.
REGULAR_DAYS = 14  # An account that was there on this many days is normal use, even if those were episodes.


class FloodFeatures(NamedTuple):
    size: float  # repeated posts of the few accounts, over the root of the days that they take
    share: float  # of the window's posts
    overlap: float  # their mean share of tokens in common
    exclusivity: float  # their share of all the window's posts with that message
    growth: float  # over what the same accounts usually post there
    habit: float  # the share of earlier days on which some account posted as heavily
    active_days: float  # earlier days on which the same accounts posted there
    subject_similarity: float  # of the repeated posts to the baseline's centred centroid


@njit(cache=True, nogil=True, error_model="numpy")
def find_flood(
    posts: HashtagPosts, start: int, end: int, baseline: Baseline, background: Background
) -> tuple[float, Flags]:
    """Return the log odds of the likeliest flood in rows `start` to `end`, and which of the rows are in it."""
    authors = posts.author[start:end]
    post_counts = np.zeros(posts.author_count, np.int64)
    for author in authors:
        post_counts[author] += 1
    best_score, best_members = -np.inf, np.zeros(end - start, np.bool_)
    for _ in range(3):
        # Author numbers depend on which days were loaded, so ties break on the order of rows.
        leader = authors[post_counts[authors].argmax()]
        if post_counts[leader] < max(MIN_ACCOUNT_POSTS, len(authors) // 50):
            break
        post_counts[leader] = 0
        members, overlaps = find_repeats(posts, start, end, leader)
        if members.sum() < MIN_FLOOD_POSTS:
            continue
        score = score_flood(_describe_flood(posts, start, members, overlaps, baseline, background))
        if score > best_score:
            best_score, best_members = score, members
    return best_score, best_members


@njit(error_model="numpy")
def score_flood(flood: FloodFeatures) -> float:
    """A flood must meet every condition, so its log odds are the soft minimum of theirs. Each is 0 at its threshold."""
    conditions = (
        9 * np.log(flood.size / 8),
        6 * np.log(flood.share / 0.25) + 3 * np.log(flood.size / 15),  # A larger one needs a smaller share.
        25 * (flood.overlap - 0.57),
        20 * (flood.exclusivity - 0.6),
        5 * np.log(flood.growth / (2.5 + flood.active_days / 5)),  # A regular's busy day is still normal use.
        15 * (0.62 - flood.subject_similarity),
        20 * (0.4 - flood.habit),
        MAX_SCORE,
    )
    score = -np.log(np.exp(-np.array(conditions)).sum())
    return max(score, score / 2)  # The conditions are steep, and a slow drip that misses them is still suspect.


@njit(cache=True, error_model="numpy")
def find_repeats(posts: HashtagPosts, start: int, end: int, leader: int) -> tuple[Flags, Floats]:
    """Return which rows are by the few accounts that repeat the posts of `leader`, and each row's overlap."""
    authors = posts.author[start:end]
    overlaps = _measure_overlaps(posts, start, end, start + np.flatnonzero(authors == leader))
    repeats = overlaps >= MIN_OVERLAP
    repeat_counts = np.zeros(posts.author_count, np.int64)
    for author in authors[repeats]:
        repeat_counts[author] += 1
    in_group = np.zeros(posts.author_count, np.bool_)
    for _ in range(MAX_ACCOUNTS):
        author = authors[repeat_counts[authors].argmax()]
        in_group[author] |= repeat_counts[author] >= MIN_ACCOUNT_POSTS
        repeat_counts[author] = 0
    return repeats & in_group[authors], overlaps


@njit(error_model="numpy")
def _describe_flood(
    posts: HashtagPosts, start: int, members: Flags, overlaps: Floats, baseline: Baseline, background: Background
) -> FloodFeatures:
    end, centred_centroid = start + len(members), compute_centroids(posts, baseline, background)[1]
    in_group, centroid = np.zeros(posts.author_count, np.bool_), np.zeros_like(centred_centroid)
    for row in start + np.flatnonzero(members):
        in_group[posts.author[row]] = True
        for dimension in range(len(centroid)):
            centroid[dimension] += posts.vectors[row, dimension]
    size = members.sum() * max(1, posts.day_post_count[start] / (end - start))
    day_count = np.count_nonzero(np.diff(posts.day[start:end][members])) + 1
    usual_posts, habit, active_days = _describe_past(posts, baseline.past, in_group)
    return FloodFeatures(
        size=size / np.sqrt(day_count),
        share=members.sum() / len(members),
        overlap=overlaps[members].sum() / members.sum(),
        exclusivity=members.sum() / (overlaps >= MIN_OVERLAP).sum(),
        growth=size / (1 + day_count * usual_posts),
        habit=habit,
        active_days=active_days,
        subject_similarity=compute_dot(centroid, centred_centroid) / (np.sqrt(compute_dot(centroid, centroid)) + 1e-9),
    )


@njit(error_model="numpy")
def _measure_overlaps(posts: HashtagPosts, start: int, end: int, leader_rows: Integers) -> Floats:
    """Return each post's second highest Jaccard index with a spread of `leader_rows`. One match may be chance."""
    highest, second = np.zeros(end - start), np.zeros(end - start)
    marked_by = np.full(len(posts.token_id), -1, np.int32)
    count = min(TEMPLATE_POSTS, len(leader_rows))
    for template in leader_rows[np.arange(count) * len(leader_rows) // count]:
        template_tokens = get_list(posts.tokens, template)
        for token in template_tokens:
            marked_by[token] = template
        for index in range(end - start):
            tokens, shared = get_list(posts.tokens, start + index), 0
            for token in tokens:
                shared += marked_by[token] == template
            union = len(tokens) + len(template_tokens) - shared
            overlap = (start + index != template) * (shared / union if union else 1.0)
            second[index] = max(second[index], min(highest[index], overlap))
            highest[index] = max(highest[index], overlap)
    return second


@njit(error_model="numpy")
def _describe_past(posts: HashtagPosts, past: Integers, in_group: Flags) -> tuple[float, float, float]:
    """Return the group's posts on a day on which it is active, and the features `habit` and `active_days`."""
    day_posts = np.zeros(posts.author_count, np.int64)
    totals, active_days = np.zeros(2), np.zeros(2)  # without episodes, and with them
    day_count = heavy_days = 0
    starts = np.append(np.flatnonzero(posts.rank[past] == 1), len(past))
    for index in range(len(starts) - 1):
        rows = past[starts[index] : starts[index + 1]]
        own_posts, top_posts = np.zeros(2), 0
        for row in rows:
            usual = not posts.in_episode[row]
            own_posts[0] += in_group[posts.author[row]] and usual
            own_posts[1] += in_group[posts.author[row]]
            day_posts[posts.author[row]] += usual
            top_posts = max(top_posts, day_posts[posts.author[row]])
        for row in rows:
            day_posts[posts.author[row]] = 0
        totals += own_posts * posts.day_post_count[rows[0]] / len(rows)
        active_days += own_posts > 0
        day_count += 1
        heavy_days += top_posts >= 8
    counted = int(active_days[1] >= REGULAR_DAYS)
    return totals[counted] / (active_days[counted] + 1), heavy_days / (day_count + 1), active_days[1]
