"""The kernels of `cohort` against plain references, and the properties that its results must have."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from hashgraph_dagster.analysis.cohort import baseline as limits
from hashgraph_dagster.analysis.cohort.baseline import compute_backgrounds, select_baseline
from hashgraph_dagster.analysis.cohort.calibration import OVERCONFIDENCE, calibrate_scores
from hashgraph_dagster.analysis.cohort.findings import create_finding
from hashgraph_dagster.analysis.cohort.floods import find_flood
from hashgraph_dagster.analysis.cohort.post_features import BaselineFeatures, describe_window
from hashgraph_dagster.analysis.cohort.posts import ListArray, Profiles, embed_posts
from hashgraph_dagster.analysis.cohort.windows import iter_windows, needs_subject_test

EMBEDDINGS = np.random.default_rng(0).normal(size=(12, 256)).astype(np.float32)
EMBEDDINGS.flags.writeable = False  # as the memory-mapped ones are, so that Numba compiles nothing again
NAME_TOKEN, TODAY = 11, 100

# Each post is its day, author, tokens and whether it is in an episode. A few days are crowded.
past_posts = st.lists(
    st.tuples(
        st.sampled_from([5, 9, 10, 50, 98, 99, 99, 99]),
        st.integers(0, 30).map(lambda author: author * (author > 8)),
        st.frozensets(st.integers(0, NAME_TOKEN), max_size=5),
        st.booleans(),
    ),
    min_size=1,
    max_size=90,
).map(lambda rows: sorted(rows, key=lambda row: row[0]))


def create_profiles(rows):
    day, author = (np.array([row[column] for row in rows]) for column in (0, 1))
    rank = np.arange(len(rows)) - day.searchsorted(day) + 1
    offsets = np.cumsum([0, *(len(row[2]) for row in rows)])
    tokens = ListArray(offsets, np.array([token for row in rows for token in row[2]], int))
    return Profiles(day, rank, np.bincount(day)[day], author, 0 * day, tokens, ListArray(0 * offsets, np.zeros(0, int)))


def create_posts(rows):
    return embed_posts(create_profiles(rows), np.array([NAME_TOKEN]), EMBEDDINGS, np.array([row[3] for row in rows]))


def normalise_vector(vector):
    return vector / (np.linalg.norm(vector) or 1)


@given(past_posts)
def test_the_baseline_is_the_recent_past_without_episodes_and_no_day_or_account_dominates(rows):
    baseline, expected = select_baseline(create_posts(rows), len(rows), TODAY), []
    for day in {row[0] for row in rows if row[0] >= TODAY - limits.LOOKBACK_DAYS}:
        authors, texts = set(), set()
        for index in [index for index, row in enumerate(rows) if row[0] == day][: limits.PAST_POSTS_PER_DAY]:
            _, author, tokens, in_episode = rows[index]
            if not in_episode and author not in authors and tokens - {NAME_TOKEN} not in texts:
                expected.append(index)
                authors.add(author)
                texts.add(tokens - {NAME_TOKEN})
    assert sorted(baseline.rows) == sorted(expected)
    for column, limit in ((0, limits.MAX_DAY_WEIGHT), (1, limits.MAX_AUTHOR_WEIGHT)):
        totals = Counter()
        for index, weight in zip(baseline.rows, baseline.weights, strict=True):
            totals[rows[index][column]] += weight
        assert max(totals.values(), default=0) <= limit + 1e-4


@given(past_posts, st.lists(st.tuples(st.integers(0, 12), st.frozensets(st.integers(0, NAME_TOKEN))), min_size=1))
def test_post_features_match_plain_sets_and_vectors(past, window):
    past = [(97, 40, frozenset({0}), False), (97, 41, frozenset({1}), False), *past]
    rows = sorted(past, key=lambda row: row[0]) + [(TODAY, author, tokens, False) for author, tokens in window]
    posts = create_posts(rows)
    baseline = select_baseline(posts, len(past), TODAY)
    background = compute_backgrounds(create_profiles(rows), EMBEDDINGS, [TODAY])[TODAY]
    described = describe_window(posts, len(past), len(rows), baseline, background)
    assert np.isfinite(described.posts).all()
    assert np.isfinite(described.context).all()

    vectors = [normalise_vector(EMBEDDINGS[list(row[2] - {NAME_TOKEN})].sum(axis=0)) for row in rows]
    centroid = normalise_vector(baseline.weights @ np.array(vectors)[baseline.rows])
    known_tokens = {token for index in baseline.rows for token in rows[index][2]}
    for index, (author, tokens) in enumerate(window):
        found, tokens = (
            BaselineFeatures(*described.posts[index, : len(BaselineFeatures._fields)]),
            tokens - {NAME_TOKEN},
        )
        earlier_count = sum(rows[row][1] == author and not rows[row][3] for row in baseline.past)
        assert found.corpus_author == any(row[1] == author and 10 <= row[0] <= TODAY - limits.NEWS_DAYS for row in rows)
        assert (found.centroid_similarity, found.new_token_share, found.known_author) == pytest.approx(
            (
                vectors[len(past) + index] @ centroid,
                len(tokens - known_tokens) / (len(tokens) + 1),
                math.log1p(min(earlier_count, 3)),
            ),
            abs=1e-4,
        )


def create_past(*daily_posts):
    """Twelve days on tokens 0 to 3 by changing authors, each with `daily_posts` (author and tokens) too."""
    usual = [(day, day, frozenset({0, 1, 2 + day % 2}), False) for day in range(TODAY - 20, TODAY - 8)]
    extra = [(day, author, frozenset(tokens), False) for day, *_ in usual for author, tokens in daily_posts]
    return sorted(usual + extra, key=lambda row: row[0])


@pytest.mark.parametrize(
    ("past", "tokens", "is_flagged"),
    [
        pytest.param(create_past(), {7, 8, 9}, True, id="newcomer"),
        pytest.param(create_past(), {0, 1, 2}, False, id="on_subject"),
        pytest.param(create_past(*[(1, {4, 5})] * 2), {7, 8, 9}, False, id="regular"),
    ],
)
def test_fourteen_copies_are_a_flood_unless_on_the_subject_or_by_a_regular(past, tokens, is_flagged):
    posts = create_posts(past + [(TODAY, 1, frozenset(tokens), False)] * 14)
    baseline = select_baseline(posts, len(past), TODAY)
    other_posts = create_profiles([(TODAY - 1, 0, frozenset({10}), False)])
    background = compute_backgrounds(other_posts, EMBEDDINGS, [TODAY])[TODAY]
    score, members = find_flood(posts, len(past), len(posts.day), baseline, background)
    assert members.all()
    assert (expit(-score) < 0.1) == is_flagged


@pytest.mark.parametrize(
    ("posts_by_age", "expected_sizes"),
    [({0: 3}, []), ({0: 4}, [4]), ({0: 6}, [6]), ({0: 6, 2: 1, 6: 1}, [6, 7, 8]), ({0: 6, 2: 95, 6: 1}, [6, 101])],
)
def test_each_distinct_window_of_a_testable_size_is_tested_once(posts_by_age, expected_sizes):
    ages = sorted(Counter(posts_by_age).elements(), reverse=True)
    posts = create_posts(create_past() + [(TODAY - age, 1, frozenset({0}), False) for age in ages])
    assert [end - start for start, end, _ in iter_windows(posts, TODAY)] == expected_sizes


@pytest.mark.parametrize(("age", "post_count", "expected"), [(2, 90, True), (3, 30, True), (3, 31, False)])
def test_a_long_window_needs_the_subject_test_only_if_it_is_thin(age, post_count, expected):
    posts = create_posts([(TODAY - age * (index == 0), 1, frozenset({0}), False) for index in range(post_count)])
    assert needs_subject_test(posts, 0, post_count) == expected


def test_a_group_loses_points_for_each_day_beyond_the_third():
    def score_posts(ages):
        past = create_past()
        posts = create_posts(past + [(TODAY - age, index, frozenset({7}), False) for index, age in enumerate(ages)])
        baseline = select_baseline(posts, len(past), TODAY)
        return create_finding(posts, len(past), baseline, 3.0, np.ones(len(ages)), is_repetition=False).score

    scores = [score_posts([age] * 5 + [0] * 5) for age in (0, 2, 3, 6)]
    assert scores == pytest.approx([3.0, 3.0, 2.3, 0.2])


def calibrate_tests(tests, first_row=0):
    return calibrate_scores(*map(np.array, zip(*tests, strict=True)), first_row)


@given(st.lists(st.tuples(st.integers(0, 120), st.integers(0, 5), st.booleans(), st.floats(-9, 9)), min_size=2))
def test_calibration_uses_no_later_day_however_days_are_batched(tests):
    tests.sort()
    cut = next(index for index, test in enumerate(tests) if test[0] == tests[len(tests) // 2][0])
    whole = np.array(calibrate_tests(tests))
    assert np.array_equal(np.array(calibrate_tests(tests, first_row=cut)), whole[:, cut:])
    assert cut == 0 or np.array_equal(np.array(calibrate_tests(tests[:cut])), whole[:, :cut])
    assert ((whole[1:] >= 0) & (whole[1:] <= 1)).all()


def calibrate_among(ordinary_level, scores):
    """Return the q-values of `scores` and of 20,000 ordinary tests."""
    all_scores = [*scores, *np.random.default_rng(0).normal(ordinary_level, 1.2, 20_000)]
    return calibrate_tests([(1, hashtag, True, score) for hashtag, score in enumerate(all_scores)]).q_value


def test_a_corpus_whose_hashtags_all_drift_needs_higher_scores():
    assert calibrate_among(-9, [3.5])[0] == pytest.approx(expit(OVERCONFIDENCE - 3.5))
    assert calibrate_among(0, [3.5]).min() > 0.1


def test_the_later_days_of_a_clear_hijack_do_not_raise_the_null_level():
    tests = [(day, 0, True, 7.0 if day == 0 else 2.0) for day in range(30)] + [(30, 1, True, 3.0)]
    assert calibrate_tests(tests).score[-1] == calibrate_tests(tests[-1:]).score[-1]


def test_many_strong_hijacks_neither_hide_each_other_nor_carry_a_weak_one():
    weak, *strong = calibrate_among(-9, [1.0, *[7.0] * 100])[:101]
    assert max(strong) < 0.1 < weak
