"""The subject test: does a group of a window's posts depart from the baseline's subjects?"""

from typing import NamedTuple

import numpy as np
from numba import njit

from hashgraph_dagster.analysis.arrays import Features, Floats
from hashgraph_dagster.analysis.cohort.baseline import centre_vectors
from hashgraph_dagster.analysis.cohort.classifiers import Forest, Network, predict_group, predict_posts
from hashgraph_dagster.analysis.cohort.post_features import (
    AUTHOR_POSTS,
    BASELINE_FEATURE_COUNT,
    COPIES,
    FEATURE_COUNT,
    BaselineFeatures,
    WindowFeatures,
)
from hashgraph_dagster.analysis.cohort.posts import compute_dot

EM_ITERATIONS = 8
# Log odds for each e-fold of a text's copies. It makes a doubtful cascade the group, which the trees then judge.
COPY_LOG_ODDS = 0.6
# A group whose `centred_similarity` is higher is on the baseline's subject, if in other words or another language.
MAX_SUBJECT_SIMILARITY = 0.3
# The posts of a real takeover are each clearly foreign. Many that are only a little so are the hashtag's own news,
# unless their authors are new to the corpus.
FOREIGN_LOG_ODDS, MAX_DOUBT_PENALTY = 4.0, 1.5


class GroupFeatures(NamedTuple):
    """The foreign component of a window. `distinct` counts copies of one text, and posts of one author, once."""

    evidence: float  # the log-likelihood ratio of the mixture against usual posts alone
    distinct_evidence: float
    size: float
    certain_size: float
    distinct_size: float
    author_count: float
    share: float
    mean_log_odds: float
    window_log_odds: float
    third_log_odds: float  # the third highest in the window
    coherence: float  # the length of its mean vector
    cohesion: float  # the mean centred similarity between its distinct posts
    relative_similarity: float  # their mean centred similarity to the baseline, over the root of `cohesion`
    centroid_similarity: float
    centred_similarity: float
    remainder_similarity: float  # to the window's other posts


GROUP_FEATURE_COUNT = len(GroupFeatures._fields)
CORPUS_AUTHOR_EXCESS = GROUP_FEATURE_COUNT + FEATURE_COUNT + BaselineFeatures._fields.index("corpus_author")


def predict_foreign_posts(network: Network, window: WindowFeatures) -> Floats:
    """Return the log odds of each post of `window` being foreign to the hashtag."""
    return predict_posts(network, window.posts, window.context) + COPY_LOG_ODDS * window.posts[:, COPIES]


def score_group(forest: Forest, features: Features) -> float:
    """Return the log odds that the group with `features` is a hijack."""
    group = GroupFeatures(*features[:GROUP_FEATURE_COUNT].tolist())
    # The trees saw no hijack above `MAX_SUBJECT_SIMILARITY`, and cannot extrapolate.
    subject_penalty = 20 * max(group.centred_similarity - MAX_SUBJECT_SIMILARITY, 0)
    doubt_penalty = min(max(FOREIGN_LOG_ODDS - group.mean_log_odds, 0), MAX_DOUBT_PENALTY)
    known_share = 1 + min(float(features[CORPUS_AUTHOR_EXCESS]), 0)
    return predict_group(forest, features) - subject_penalty - known_share * doubt_penalty


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def estimate_membership(log_odds: Floats) -> tuple[Floats, Floats]:
    """Fit a mixture of usual and foreign posts. Return each post's probability of being foreign, and its evidence."""
    odds, probabilities, share = np.exp(log_odds), np.empty(len(log_odds)), 0.2
    for _ in range(EM_ITERATIONS):
        for index, ratio in enumerate(odds):
            probabilities[index] = share * ratio / (1 - share + share * ratio)
        share = (probabilities.sum() + 0.1) / (len(odds) + 1)
    return probabilities, np.log(1 - share + share * odds)


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def describe_group(window: WindowFeatures, vectors: Features, log_odds: Floats) -> Features:
    """Return the group's `GroupFeatures`, its posts' mean features, their excess over the probes', and two sizes.

    The probes' own means are left out: they identify a corpus, and trees that use them transfer worse to another.
    """
    probabilities, evidence = estimate_membership(log_odds)
    features = np.zeros(GROUP_FEATURE_COUNT + FEATURE_COUNT, np.float32)
    centroid, remainder = np.zeros_like(window.centroid), np.zeros_like(window.centroid)
    size = probabilities.sum() + 1e-9
    distinct_evidence = certain_size = distinct_size = author_count = mean_log_odds = 0.0
    for index, probability in enumerate(probabilities):
        post, vector = window.posts[index], vectors[index]
        distinct_weight = np.exp(-max(post[COPIES], post[AUTHOR_POSTS]))
        distinct_evidence += distinct_weight * evidence[index]
        distinct_size += distinct_weight * probability
        author_count += np.exp(-post[AUTHOR_POSTS]) * probability
        certain_size += probability**4
        mean_log_odds += probability * log_odds[index] / size
        for column in range(FEATURE_COUNT):
            features[GROUP_FEATURE_COUNT + column] += probability * post[column] / size
        for dimension in range(len(vector)):
            centroid[dimension] += np.float32(probability / size) * vector[dimension]
            remainder[dimension] += np.float32(1 - probability) * vector[dimension]
    length = np.sqrt(compute_dot(centroid, centroid)) + 1e-6
    cohesion, relative_similarity = _measure_cohesion(window, vectors, probabilities)
    described = GroupFeatures(
        evidence=np.log1p(max(evidence.sum(), 0.0)),
        distinct_evidence=np.log1p(max(distinct_evidence, 0.0)),
        size=np.log1p(size),
        certain_size=np.log1p(certain_size),
        distinct_size=np.log1p(distinct_size),
        author_count=np.log1p(author_count),
        share=np.log(size / len(log_odds) + 0.003),
        mean_log_odds=mean_log_odds,
        window_log_odds=log_odds.mean(),
        third_log_odds=np.sort(log_odds)[-3],
        coherence=length,
        cohesion=cohesion,
        relative_similarity=relative_similarity,
        centroid_similarity=compute_dot(centroid, window.centroid) / length,
        centred_similarity=compute_dot(centroid, window.centred_centroid) / length,
        remainder_similarity=compute_dot(centroid, remainder)
        / length
        / (np.sqrt(compute_dot(remainder, remainder)) + 1),
    )
    for column in range(GROUP_FEATURE_COUNT):
        features[column] = described[column]
    excess = features[GROUP_FEATURE_COUNT:][:BASELINE_FEATURE_COUNT] - window.context[:BASELINE_FEATURE_COUNT]
    return np.concatenate((features, excess, window.context[-2:]))


@njit(error_model="numpy", fastmath=True)
def _measure_cohesion(window: WindowFeatures, vectors: Features, probabilities: Floats) -> tuple[float, float]:
    """Return the features `cohesion` and `relative_similarity`."""
    centred = centre_vectors(vectors, np.arange(len(vectors)), window.background_direction)
    total, weight_sum, square_sum = np.zeros_like(window.centroid), 1e-9, 0.0
    for index, probability in enumerate(probabilities):
        weight = np.float32(probability * np.exp(-max(window.posts[index, COPIES], window.posts[index, AUTHOR_POSTS])))
        weight_sum += np.float64(weight)
        square_sum += np.float64(weight) ** 2
        for dimension in range(len(total)):
            total[dimension] += weight * centred[index, dimension]
    cohesion = (compute_dot(total, total) - square_sum) / (weight_sum**2 - square_sum + 0.5)
    return cohesion, compute_dot(total, window.centred_centroid) / weight_sum / np.sqrt(max(cohesion, 0.0) + 0.05)
