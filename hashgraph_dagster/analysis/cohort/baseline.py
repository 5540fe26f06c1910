"""What a window is compared with: the hashtag's own past (the baseline) and the corpus's (the background)."""

from typing import NamedTuple

import numpy as np
from numba import njit

from hashgraph_dagster.analysis.arrays import Features, Integers
from hashgraph_dagster.analysis.cohort.posts import HashtagPosts, Profiles, compute_dot, embed_posts

LOOKBACK_DAYS = 90
# The past is the latest MAX_PAST_POSTS among the first PAST_POSTS_PER_DAY of each day's sample.
PAST_POSTS_PER_DAY, MAX_PAST_POSTS = 20, 400
# In the baseline, one day and one account weigh at most as much as this many posts.
MAX_DAY_WEIGHT, MAX_AUTHOR_WEIGHT = 8, 4
MIN_BASELINE_POSTS, MIN_BASELINE_DAYS = 5, 2
BACKGROUND_PRIOR_POSTS = 500
NEWS_DAYS = 3


class Baseline(NamedTuple):
    past: Integers  # rows of the past, the latest first, including those of episodes
    rows: Integers  # without episodes, and at most one for each author or text on a day
    weights: Features  # for each of `rows`
    day_count: int


class Background(NamedTuple):
    """A random sample of all tagged posts on the `LOOKBACK_DAYS` before one day."""

    direction: Features  # the unit vector of its centroid
    token_column: Integers  # for each token id, its index in `token_rates`
    token_rates: Features  # the smoothed share of posts with the token; index 0 is for unseen tokens
    news_token_counts: Features  # like `token_rates`, but counts on the last `NEWS_DAYS`, that day included
    news_post_count: int
    author_hashes: Integers  # sorted
    author_first_days: Integers  # for each of `author_hashes`


@njit(cache=True, nogil=True)
def select_baseline(posts: HashtagPosts, window_start: int, today: int) -> Baseline:
    """Select the baseline of a window that begins at row `window_start` and ends on the day `today`."""
    past, rows = np.empty(MAX_PAST_POSTS, np.int64), np.empty(MAX_PAST_POSTS, np.int64)
    weights, author_posts = np.empty(MAX_PAST_POSTS, np.float32), np.zeros(posts.author_count, np.int32)
    past_count = count = day_count = 0
    day_end = window_start
    while day_end > 0 and posts.day[day_end - 1] >= today - LOOKBACK_DAYS and past_count < MAX_PAST_POSTS:
        day_start, first = day_end - posts.rank[day_end - 1], count
        for row in range(
            day_start, day_start + min(day_end - day_start, PAST_POSTS_PER_DAY, MAX_PAST_POSTS - past_count)
        ):
            past[past_count] = row
            past_count += 1
            if not (posts.in_episode[row] or _repeats_any(posts, row, rows[first:count])):
                rows[count] = row
                author_posts[posts.author[row]] += 1
                count += 1
        if count > first:
            weights[first:count] = min(1, MAX_DAY_WEIGHT / (count - first))
            day_count += 1
        day_end = day_start
    for index in range(count):
        weights[index] *= min(1, MAX_AUTHOR_WEIGHT / author_posts[posts.author[rows[index]]])
    return Baseline(past[:past_count], rows[:count], weights[:count], day_count)


@njit(inline="always")
def is_sufficient(baseline: Baseline) -> bool:
    return len(baseline.rows) >= MIN_BASELINE_POSTS and baseline.day_count >= MIN_BASELINE_DAYS


@njit(nogil=True)
def _repeats_any(posts: HashtagPosts, row: int, others: Integers) -> bool:
    for other in others:
        if posts.author[other] == posts.author[row] or posts.text_hash[other] == posts.text_hash[row]:
            return True
    return False


@njit(error_model="numpy", fastmath=True)
def compute_centroids(posts: HashtagPosts, baseline: Baseline, background: Background) -> tuple[Features, Features]:
    """Return the unit vector of the baseline's weighted mean, with and without the background's direction."""
    centroids = np.zeros((1, posts.vectors.shape[1]), np.float32)
    centroid = centroids[0]
    for index, row in enumerate(baseline.rows):
        weight, vector = baseline.weights[index], posts.vectors[row]
        for dimension in range(len(centroid)):
            centroid[dimension] += weight * vector[dimension]
    centroid *= np.float32(1 / (np.sqrt(compute_dot(centroid, centroid)) + 1e-9))
    return centroid, centre_vectors(centroids, np.zeros(1, np.int64), background.direction)[0]


@njit(error_model="numpy", fastmath=True)
def centre_vectors(vectors: Features, rows: Integers, direction: Features) -> Features:
    """Remove `direction` from unit vectors and normalise them again: what the whole corpus says is no subject."""
    centred = np.empty((len(rows), len(direction)), np.float32)
    for index, row in enumerate(rows):
        vector, output = vectors[row], centred[index]
        projection = np.float32(compute_dot(vector, direction))
        scale = np.float32(1 / np.sqrt(1.001 - projection * projection))
        for dimension in range(len(direction)):
            output[dimension] = (vector[dimension] - projection * direction[dimension]) * scale
    return centred


def compute_backgrounds(sample: Profiles, embeddings: Features, days: list[int]) -> dict[int, Background]:
    """Return the background of each of `days`, from the corpus's `sample`."""
    posts = embed_posts(sample, np.zeros(0, np.int64), embeddings, np.zeros(len(sample.day), np.bool_))
    token_column = np.zeros(len(embeddings), np.int32)
    token_column[posts.token_id] = np.arange(len(posts.token_id)) + 1
    sample_days, day_starts = np.unique(posts.day, return_index=True)
    day_sums = np.add.reduceat(posts.vectors, day_starts)

    def count_tokens(first_day: int, end_day: int) -> tuple[Features, int]:
        start, end = posts.day.searchsorted([first_day, end_day]).tolist()
        tokens = posts.tokens.values[posts.tokens.offsets[start] : posts.tokens.offsets[end]]
        return np.bincount(tokens + 1, minlength=len(posts.token_id) + 1).astype(np.float32), end - start

    def compute_background(day: int) -> Background:
        centroid = day_sums[(sample_days >= day - LOOKBACK_DAYS) & (sample_days < day)].sum(axis=0)
        direction = centroid / (np.linalg.norm(centroid) + np.float32(1e-9))
        counts, post_count = count_tokens(day - LOOKBACK_DAYS, day)
        rates = (counts + 0.5) / (post_count + BACKGROUND_PRIOR_POSTS)
        start, end = posts.day.searchsorted([day - LOOKBACK_DAYS, day]).tolist()
        author_hashes, first_rows = np.unique(sample.author[start:end], return_index=True)
        news = count_tokens(day - NEWS_DAYS + 1, day + 1)
        return Background(direction, token_column, rates, *news, author_hashes, posts.day[start + first_rows])

    return {day: compute_background(day) for day in days}
