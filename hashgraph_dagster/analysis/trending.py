"""VanDam and Tan's filter: a popular hashtag trends unless its daily counts are cyclic or normal."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import fft, special, stats

from hashgraph_dagster.analysis.arrays import Floats

SIGNIFICANCE_LEVEL = 0.05
MIN_DAYS = 8


@dataclass(frozen=True)
class Trend:
    reason: str
    trending: bool | None = None
    cyclic: bool | None = None
    normal: bool | None = None
    period_days: int | None = None


def classify_trend(counts: Floats) -> Trend:
    """`counts` has a value for each calendar day: NaN where the day has no usable data."""
    known = counts[~np.isnan(counts)]
    if len(known) < MIN_DAYS:
        return Trend(f"unknown: it takes {MIN_DAYS} complete days, and there are {len(known)}")
    if known.min() == known.max():
        return Trend("the same count every day", trending=False, cyclic=False, normal=False)
    with warnings.catch_warnings(action="ignore"):  # that the p-value is approximate past 5,000 days
        normal = bool(stats.shapiro(known).pvalue >= SIGNIFICANCE_LEVEL)
    period = find_period(np.log1p(counts))
    if period:
        reason = f"repeats every {period} days"
    elif normal:
        reason = "varies about a steady level"
    else:
        reason = f"no cycle and no steady level: up to {known.max():,.0f} posts a day, against a median of "
        reason += f"{np.median(known):,.0f}"
    return Trend(reason, trending=not (period or normal), cyclic=bool(period), normal=normal, period_days=period)


def find_period(series: Floats) -> int | None:
    """The shortest lag at which the autocorrelation peaks significantly, and peaks again at twice that lag."""
    correlation, pairs = compute_autocorrelation(series)
    lags = np.flatnonzero(pairs[: len(series) // 3 + 1] > 0)
    lags = lags[lags >= 2]
    if not len(lags):
        return None
    first_level, second_level = -special.ndtri([SIGNIFICANCE_LEVEL / len(lags), SIGNIFICANCE_LEVEL])

    def has_peak(lag: int, since: int, level: float) -> bool:
        around = correlation[lag - 1 : lag + 2]
        # A trend lifts every lag, so a peak counts from the dip before it where that lies above zero.
        height = correlation[lag] - max(0.0, np.nanmin(correlation[since : lag + 1]))
        return bool(correlation[lag] >= np.nanmax(around) and height * np.sqrt(pairs[lag]) > level)

    for lag in lags[correlation[lags] * np.sqrt(pairs[lags]) > first_level].tolist():
        # A period need not be a whole number of days, so its double may fall a day to either side.
        doubles = [2 * lag] if lag < 4 else [2 * lag - 1, 2 * lag, 2 * lag + 1]
        if has_peak(lag, 1, first_level) and any(
            pairs[double_lag] and has_peak(double_lag, lag, second_level) for double_lag in doubles
        ):
            return int(lag)
    return None


def compute_autocorrelation(series: Floats) -> tuple[Floats, Floats]:
    """Return the autocorrelation at each lag, over the pairs of days with data, and the number of such pairs."""
    known = ~np.isnan(series)
    centred = np.where(known, series - series[known].mean(), 0.0)
    size = fft.next_fast_len(2 * len(series), real=True)
    products, pairs = fft.irfft(np.abs(fft.rfft(np.stack([centred, known]), size)) ** 2, size)[:, : len(series)]
    pairs = pairs.round()
    return products / np.where(pairs > 0, pairs, np.nan) / centred[known].var(), pairs
