"""How well a score ranks hijacked hashtags above the others."""

import numpy as np
from scipy import stats

from hashgraph_dagster.analysis.arrays import Flags, Floats, Integers

RESAMPLES = 500


def compute_auc(scores: Floats, hijacked: Flags) -> float:
    """Return the probability that a hijacked hashtag outranks a clean one. A tie counts half."""
    positives, negatives = hijacked.sum(), (~hijacked).sum()
    return float((stats.rankdata(scores)[hijacked].sum() - positives * (positives + 1) / 2) / (positives * negatives))


def compute_auc_interval(scores: Floats, hijacked: Flags, hashtag: Integers) -> tuple[float, float]:
    """Return a 95% bootstrap interval. Whole hashtags are resampled, since each occurs in every trial."""
    rng, count, found = np.random.default_rng(0), hashtag.max() + 1, []
    for _ in range(RESAMPLES):
        drawn = np.repeat(
            np.arange(len(scores)), np.bincount(rng.integers(count, size=count), minlength=count)[hashtag]
        )
        if hijacked[drawn].any() and not hijacked[drawn].all():
            found.append(compute_auc(scores[drawn], hijacked[drawn]))
    low, high = np.quantile(found, [0.025, 0.975])
    return float(low), float(high)


def compute_roc_curve(scores: Floats, hijacked: Flags, false_alarm_rates: Floats) -> Floats:
    """Return the recall at each of `false_alarm_rates`, interpolating through tied scores."""
    _, level = np.unique(-scores, return_inverse=True)
    found, false = (np.append(0, np.bincount(level, side).cumsum()) / side.sum() for side in (hijacked, ~hijacked))
    return np.interp(false_alarm_rates, false, found)
