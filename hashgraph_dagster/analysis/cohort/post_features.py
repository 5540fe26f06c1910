"""The features of each post in a window. They are similarities and ratios, so none depends on a language.

The kernels share one file, since Numba notices a change only in the file of the function that it cached.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from hashgraph_dagster.analysis.arrays import Features, Integers
from hashgraph_dagster.analysis.cohort.baseline import (
    NEWS_DAYS,
    Background,
    Baseline,
    centre_vectors,
    compute_centroids,
)
from hashgraph_dagster.analysis.cohort.posts import HashtagPosts, compute_dot, get_list

PRIOR_POSTS = 10  # the weight of the background in the baseline's token rates
NEWS_PRIOR_POSTS = 200  # and in the last days' token rates
PROBE_POSTS = 20  # baseline posts that are described too, to show what the features usually are
COPY_SIMILARITY = 0.9
NEAR_SIMILARITY = 0.15  # Posts on unrelated subjects seldom exceed it.


class BaselineFeatures(NamedTuple):
    """A post against the baseline. A token's fit is the log of its baseline rate over its background rate."""

    centroid_similarity: float
    centred_similarity: float  # to the centroid, without the background's direction
    nearest_similarity: float
    neighbour_similarity: float  # the mean over the nearest few
    baseline_density: float  # how much of the baseline is near it: a sense that was rare can still take over
    background_similarity: float
    name_similarity: float
    token_fit: float
    best_token_fit: float
    worst_token_fit: float
    new_content_share: float  # tokens absent from the baseline, by weight
    new_token_share: float  # the same by count, which is near 1 in another language
    token_rarity: float
    length: float
    companion_count: float
    new_companion_share: float
    best_companion_rate: float
    known_author: float
    corpus_author: float  # 1 if the background has an earlier post of the author, on any hashtag
    token_surprise: float  # minus the log of its tokens' background rates


class PeerFeatures(NamedTuple):
    """A post against the other posts of its window."""

    author_posts: float
    copies: float
    peer_similarity: float  # to the nearest few posts with another author and text
    peer_density: float
    token_burst: float  # the surprise of its token that most exceeds the baseline's rate among other authors
    bursting_share: float
    burst_background_rate: float  # of that token
    burst_news_ratio: float  # its rate outside the hashtag in the last days, over its background rate
    news_ratio: float  # the same over all its tokens
    companion_burst: float  # other authors who share one of its companions that the baseline lacks


BASELINE_FEATURE_COUNT = len(BaselineFeatures._fields)
FEATURE_COUNT = BASELINE_FEATURE_COUNT + len(PeerFeatures._fields)
SIMILARITY_FEATURE_COUNT = BaselineFeatures._fields.index("background_similarity")
COPIES = BASELINE_FEATURE_COUNT + PeerFeatures._fields.index("copies")
AUTHOR_POSTS = BASELINE_FEATURE_COUNT + PeerFeatures._fields.index("author_posts")


class BaselineSummary(NamedTuple):
    total_weight: float
    centroid: Features  # unit length
    centred_centroid: Features  # unit length, orthogonal to the background
    token_weights: Features  # for each token, the weight of the posts with it
    companion_weights: Features
    author_posts: Integers  # over the whole past outside episodes


class WindowFeatures(NamedTuple):
    posts: Features  # a row for each post
    context: Features  # the same for all posts: the probes' means and spreads, and sizes
    centroid: Features
    centred_centroid: Features
    background_direction: Features


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def describe_window(
    posts: HashtagPosts, start: int, end: int, baseline: Baseline, background: Background
) -> WindowFeatures:
    """Describe the posts in rows `start` to `end`."""
    summary, post_count = _summarise_baseline(posts, baseline, background), end - start
    probe_count = min(PROBE_POSTS, len(baseline.rows))
    probes = np.arange(probe_count) * len(baseline.rows) // probe_count
    rows = np.concatenate((np.arange(start, end), baseline.rows[probes]))
    centred = centre_vectors(posts.vectors, rows, background.direction)
    to_baseline = centred @ centre_vectors(posts.vectors, baseline.rows, background.direction).T
    baseline_days = posts.day[baseline.rows]
    for index, probe in enumerate(probes):  # Like a post of the window, a probe is compared with other days only.
        for other in range(len(baseline_days)):
            to_baseline[post_count + index, other] *= baseline_days[other] != baseline_days[probe]

    features = np.empty((len(rows), FEATURE_COUNT), np.float32)
    for index, row in enumerate(rows):
        own_weight = 0.0 if index < post_count else baseline.weights[probes[index - post_count]]
        described = _compare_with_baseline(posts, row, own_weight, to_baseline[index], baseline, summary, background)
        for column in range(BASELINE_FEATURE_COUNT):
            features[index, column] = described[column]
    to_peers = centred[:post_count] @ centred[:post_count].T
    _compare_with_peers(posts, start, to_peers, summary, background, features)

    context = np.empty(BASELINE_FEATURE_COUNT + SIMILARITY_FEATURE_COUNT + 4, np.float32)
    for column in range(BASELINE_FEATURE_COUNT):
        context[column] = features[post_count:, column].mean()
    for column in range(SIMILARITY_FEATURE_COUNT):
        context[BASELINE_FEATURE_COUNT + column] = features[post_count:, column].std()
    context[-4] = compute_dot(summary.centroid, background.direction)
    context[-3], context[-2] = np.log(summary.total_weight), np.log(len(baseline.rows))
    context[-1] = np.log(post_count)
    return WindowFeatures(
        features[:post_count], context, summary.centroid, summary.centred_centroid, background.direction
    )


@njit(error_model="numpy", fastmath=True)
def _summarise_baseline(posts: HashtagPosts, baseline: Baseline, background: Background) -> BaselineSummary:
    token_weights = np.zeros(len(posts.token_id), np.float32)
    companion_weights = np.zeros(posts.companion_count, np.float32)
    author_posts = np.zeros(posts.author_count, np.int64)
    for index, row in enumerate(baseline.rows):
        weight = baseline.weights[index]
        for token in get_list(posts.tokens, row):
            token_weights[token] += weight
        for companion in get_list(posts.companions, row):
            companion_weights[companion] += weight
    for row in baseline.past:
        author_posts[posts.author[row]] += not posts.in_episode[row]
    centroid, centred = compute_centroids(posts, baseline, background)
    return BaselineSummary(baseline.weights.sum(), centroid, centred, token_weights, companion_weights, author_posts)


@njit(error_model="numpy", fastmath=True, inline="always")
def _compare_with_baseline(
    posts: HashtagPosts,
    row: int,
    own_weight: float,
    similarities: Features,
    baseline: Baseline,
    summary: BaselineSummary,
    background: Background,
) -> BaselineFeatures:
    """`own_weight` is the weight of a probe in the baseline, which is subtracted; 0 for a post of the window."""
    nearest, density = _summarise_similarities(similarities, baseline.weights)
    total_weight, tokens = summary.total_weight - own_weight, get_list(posts.tokens, row)
    content = fit = best_fit = worst_fit = new_content = new_tokens = rarity = surprise = 0.0
    for token in tokens:
        weight, seen = posts.token_weight[token], max(summary.token_weights[token] - own_weight, 0.0)
        background_rate = background.token_rates[background.token_column[posts.token_id[token]]]
        token_fit = np.log(np.float32((seen / background_rate + PRIOR_POSTS) / (total_weight + PRIOR_POSTS)))
        content += weight
        fit += weight * token_fit
        best_fit = max(best_fit, token_fit * min(seen, 3) / 3)
        worst_fit = min(worst_fit, token_fit if seen > 1e-3 else -np.log1p(total_weight * background_rate))
        new_content += weight * (seen < 1e-3)
        new_tokens += seen < 1e-3
        rarity += weight * (background_rate < 3 * background.token_rates[0] + 1e-9)
        surprise -= weight * np.log(background_rate)

    companions = get_list(posts.companions, row)
    new_companions = best_companion = 0.0
    for companion in companions:
        new_companions += summary.companion_weights[companion] - own_weight < 1e-3
        best_companion = max(best_companion, summary.companion_weights[companion] - own_weight)

    vector = posts.vectors[row]
    background_similarity = compute_dot(vector, background.direction)
    own_share = own_weight / summary.total_weight
    return BaselineFeatures(
        centroid_similarity=compute_dot(vector, summary.centroid) - own_share,
        centred_similarity=compute_dot(vector, summary.centred_centroid) / np.sqrt(1.001 - background_similarity**2)
        - own_share,
        nearest_similarity=nearest[0],
        neighbour_similarity=sum(nearest) / 3,
        baseline_density=np.log(0.002 + density / total_weight),
        background_similarity=background_similarity,
        name_similarity=compute_dot(vector, posts.name_vector),
        token_fit=fit / (content + 10),
        best_token_fit=best_fit,
        worst_token_fit=worst_fit,
        new_content_share=new_content / (content + 10),
        new_token_share=new_tokens / (len(tokens) + 1),
        token_rarity=rarity / (content + 10),
        length=np.log1p(content / 10),
        companion_count=np.log1p(len(companions)),
        new_companion_share=new_companions / (len(companions) + 0.5),
        best_companion_rate=np.sqrt(best_companion / total_weight),
        known_author=np.log1p(min(summary.author_posts[posts.author[row]] - (own_weight > 0), 3)),
        corpus_author=_is_corpus_author(background, posts.author_hash[posts.author[row]], posts.day[row]),
        token_surprise=(surprise + 50) / (content + 10),
    )


@njit(fastmath=True)
def _summarise_similarities(similarities: Features, weights: Features) -> tuple[tuple[float, float, float], float]:
    """Return the three highest `similarities` and their weighted nearness. Separate loops let the sum vectorise."""
    nearest, density = (0.0, 0.0, 0.0), np.float32(0)
    for index in range(len(similarities)):
        density += weights[index] * _compute_nearness(similarities[index])
    for index in range(len(similarities)):
        if similarities[index] > nearest[2]:
            nearest = _insert_sorted(nearest, similarities[index])
    return nearest, np.float64(density)


@njit(inline="always")
def _is_corpus_author(background: Background, author_hash: int, day: int) -> float:
    """Posts of the last `NEWS_DAYS` do not count, since they may be the group's own."""
    index = np.searchsorted(background.author_hashes, author_hash)
    is_listed = index < len(background.author_hashes) and background.author_hashes[index] == author_hash
    return 1.0 if is_listed and background.author_first_days[index] <= day - NEWS_DAYS else 0.0


@njit(error_model="numpy", fastmath=True)
def _compare_with_peers(
    posts: HashtagPosts,
    start: int,
    similarities: Features,
    summary: BaselineSummary,
    background: Background,
    features: Features,
) -> None:
    """Write the `PeerFeatures` of the window that begins at row `start` into the last columns of `features`."""
    authors = posts.author[start : start + len(similarities)]
    author_posts = np.zeros(posts.author_count, np.int64)
    for author in authors:
        author_posts[author] += 1
    copies, peer_similarity, density = np.ones(len(authors)), np.empty(len(authors)), np.zeros(len(authors))
    for index in range(len(authors)):
        nearest = (0.0, 0.0, 0.0)
        for other, similarity in enumerate(similarities[index]):
            if similarity > COPY_SIMILARITY:
                copies[index] += other != index
            elif authors[other] != authors[index]:
                density[index] += _compute_nearness(similarity)
                if similarity > nearest[2]:
                    nearest = _insert_sorted(nearest, similarity)
        peer_similarity[index] = sum(nearest) / 3

    # Copies of one text, and posts of one author, count once together.
    token_counts, companion_counts, total = np.zeros(len(posts.token_id)), np.zeros(posts.companion_count), 0.0
    for index, author in enumerate(authors):
        weight = 1 / max(copies[index], author_posts[author])
        total += weight
        for token in get_list(posts.tokens, start + index):
            token_counts[token] += weight
        for companion in get_list(posts.companions, start + index):
            companion_counts[companion] += weight * (summary.companion_weights[companion] == 0)
    own_counts, own_post_count = _count_own_news(posts, start + len(authors))
    news_post_count = background.news_post_count - own_post_count + NEWS_PRIOR_POSTS
    for index, author in enumerate(authors):
        burst = bursting = content = news = 0.0
        burst_rate, burst_news = 1.0, 0.0
        for token in get_list(posts.tokens, start + index):
            column = background.token_column[posts.token_id[token]]
            background_rate, news_count = background.token_rates[column], background.news_token_counts[column]
            news_ratio = (max(news_count - own_counts[token], 0) + NEWS_PRIOR_POSTS * background_rate + 1) / (
                news_post_count * background_rate + 1
            )
            news += posts.token_weight[token] * np.log(np.float32(news_ratio))
            seen = summary.token_weights[token] + PRIOR_POSTS * background_rate + 0.3
            observed, expected = token_counts[token] - 1, total * seen / (summary.total_weight + PRIOR_POSTS)
            content += posts.token_weight[token]
            if observed > expected:
                surprise = observed * np.log(observed / expected) - observed + expected
                if surprise > burst:
                    burst, burst_rate, burst_news = surprise, background_rate, np.log(news_ratio)
                bursting += posts.token_weight[token] * (surprise > 2)
        companion_burst = 0.0
        for companion in get_list(posts.companions, start + index):
            companion_burst = max(companion_burst, companion_counts[companion] - 1)
        described = PeerFeatures(
            author_posts=np.log(author_posts[author]),
            copies=np.log(copies[index]),
            peer_similarity=peer_similarity[index],
            peer_density=np.log(0.002 + density[index] / len(authors)),
            token_burst=np.log1p(burst),
            bursting_share=bursting / (content + 10),
            burst_background_rate=np.log(burst_rate),
            burst_news_ratio=burst_news,
            news_ratio=news / (content + 10),
            companion_burst=np.log1p(companion_burst),
        )
        for column in range(FEATURE_COUNT - BASELINE_FEATURE_COUNT):
            features[index, BASELINE_FEATURE_COUNT + column] = described[column]


@njit(nogil=True)
def _count_own_news(posts: HashtagPosts, end: int) -> tuple[Integers, int]:
    """Return the hashtag's own part of `Background.news_token_counts` and `news_post_count`, up to row `end`."""
    token_counts, post_count = np.zeros(len(posts.token_id), np.int32), 0
    for row in range(np.searchsorted(posts.day, posts.day[end - 1] - NEWS_DAYS + 1), end):
        if posts.in_background[row]:
            post_count += 1
            for token in get_list(posts.tokens, row):
                token_counts[token] += 1
    return token_counts, post_count


@njit(inline="always")
def _compute_nearness(similarity: np.float32) -> np.float32:
    return min(max((similarity - np.float32(NEAR_SIMILARITY)) / np.float32(0.3), np.float32(0)), np.float32(1))


@njit(inline="always")
def _insert_sorted(largest: tuple[float, float, float], value: float) -> tuple[float, float, float]:
    """Return the three largest of `largest`, which is descending, and `value`, which exceeds its last."""
    return max(largest[0], value), max(largest[1], min(largest[0], value)), min(largest[1], value)
