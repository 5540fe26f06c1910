import numpy as np
import pytest

from hashgraph_dagster.analysis.trending import classify_trend, compute_autocorrelation

SEEDS = range(100)


def make_counts(means, seed):
    return np.random.default_rng(seed).poisson(means).astype(float)


def make_burst(days, at, height=400):
    since = np.arange(days) - at
    return np.where(since >= 0, height * 0.6 ** np.abs(since), 0)


@pytest.mark.parametrize("days", [21, 42, 93, 700])
def test_a_weekly_hashtag_is_cyclic(days):
    trends = [classify_trend(make_counts(np.where(np.arange(days) % 7 == 3, 200, 12), seed)) for seed in SEEDS]
    assert np.mean([trend.period_days == 7 and trend.trending is False for trend in trends]) >= 0.95


def test_gaps_keep_their_index():
    series = make_counts(np.where(np.arange(49) % 7 == 0, 200, 10), 0)
    series[[3, 4, 12, 20, 30, 31, 33]] = np.nan
    assert classify_trend(series).period_days == 7


NOT_CYCLIC = {
    "one burst": 3 + make_burst(60, 20),
    "one burst from nothing": make_burst(60, 20),
    "two bursts": 3 + make_burst(60, 10) + make_burst(60, 24),
    "two bursts from nothing": make_burst(60, 10) + make_burst(60, 20),
    "a step up": np.where(np.arange(90) > 30, 300, 10),
    "steady growth": np.linspace(5, 400, 90),
    "noise": np.full(60, 100),
}


@pytest.mark.parametrize("shape", NOT_CYCLIC)
def test_what_is_not_cyclic(shape):
    assert np.mean([classify_trend(make_counts(NOT_CYCLIC[shape], seed)).cyclic for seed in SEEDS]) <= 0.05


def test_a_collector_that_pauses_at_weekends_makes_no_cycle():
    weekend = np.where(np.arange(90) % 7 >= 5, np.nan, 0)
    assert not any(classify_trend(make_counts(NOT_CYCLIC["steady growth"], seed) + weekend).cyclic for seed in SEEDS)


def test_a_burst_trends_and_noise_does_not():
    assert classify_trend(make_counts(NOT_CYCLIC["one burst"], 0)).trending
    assert np.mean([classify_trend(make_counts(NOT_CYCLIC["noise"], seed)).trending for seed in SEEDS]) <= 0.1


def test_constant_and_short_series():
    assert classify_trend(np.full(30, 120.0)).trending is False
    for short in (np.zeros(0), np.array([1, 500, 3, np.nan, 2, 1, 1, 1])):
        assert classify_trend(short).trending is None
        assert "8 complete days" in classify_trend(short).reason


def test_autocorrelation_matches_a_loop():
    series = make_counts(np.full(30, 9), 1)
    series[[2, 9]] = np.nan
    centred = series - np.nanmean(series)
    expected = [np.nanmean(centred[: 30 - lag] * centred[lag:]) / np.nanvar(series) for lag in range(25)]
    assert compute_autocorrelation(series)[0][:25] == pytest.approx(expected, abs=1e-9)
