"""Two fits of a power law to a histogram of whole numbers."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import zeta

from hashgraph_dagster.analysis.arrays import Floats, Integers

CUTOFF_COUNT = 50
MIN_TAIL_SIZE = 50  # a shorter tail fits any law
EXPONENT_BOUNDS = (1.0001, 20.0)


@dataclass(frozen=True)
class Fit:
    slope: float | None = None  # frequency = e^intercept · value^−slope, by least squares on log-log axes
    intercept: float | None = None
    exponent: float | None = None  # by maximum likelihood, for the `tail` observations from `cutoff` on
    cutoff: int | None = None
    tail: int | None = None
    ks_distance: float | None = None


def fit_power_law(values: Integers, frequencies: Integers) -> Fit:
    """`values` must ascend. Zeros are ignored, and fewer than two other values give an empty fit."""
    value, frequency = values[values > 0].astype(float), frequencies[values > 0].astype(float)
    if len(value) < 2:
        return Fit()
    rise, intercept = np.polyfit(np.log(value), np.log(frequency), 1)
    tails = frequency[::-1].cumsum()[::-1]
    last = max(1, int(np.count_nonzero(tails[:-1] >= MIN_TAIL_SIZE)))
    starts = np.unique(np.geomspace(1, last, CUTOFF_COUNT).round().astype(int)) - 1
    # Clauset, Shalizi and Newman's choice: the cut-off whose fit lies nearest to the data.
    distance, exponent, start = min((*_fit_tail(value[start:], frequency[start:]), start) for start in starts)
    return Fit(float(-rise), float(intercept), exponent, int(value[start]), int(tails[start]), distance)


def _fit_tail(value: Floats, frequency: Floats) -> tuple[float, float]:
    """Return the Kolmogorov-Smirnov distance of the maximum-likelihood exponent, and that exponent."""
    share = frequency / frequency.sum()
    mean_log = share @ np.log(value)
    exponent = minimize_scalar(lambda a: a * mean_log + np.log(zeta(a, value[0])), bounds=EXPONENT_BOUNDS).x
    at_least = share[::-1].cumsum()[::-1]
    expected = zeta(exponent, [value, value + 1]) / zeta(exponent, value[0])
    return float(np.abs(expected - [at_least, at_least - share]).max()), float(exponent)
