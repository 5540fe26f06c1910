"""Hotelling's two-sample test of each window of days against the other days."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from hashgraph_dagster.analysis.arrays import Floats

# A direction with less than this share of the largest variance counts as having none.
RANK_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Change:
    score: float
    p_value: float  # corrected for the number of windows
    first_row: int


def is_testable(days: int, topics: int, window: int) -> bool:
    return days > window and days >= topics + 2


def find_strongest_change(h: Floats, window: int) -> Change:
    log_p = compute_window_log_p(h, window)
    best = int(log_p.argmin())
    return Change(abs(log_p[best]) / np.log(10), min(1.0, float(np.exp(log_p[best] + np.log(len(log_p))))), best)


def compute_window_log_p(h: Floats, window: int) -> Floats:
    """Return the natural log of the p-value of each run of `window` rows of `h`."""
    days, inside, outside = len(h), window, len(h) - window
    centred = h - h.mean(axis=0)
    # Centred rows sum to zero, so a window's sum gives both means, and the pooled scatter is the total less theirs.
    difference = sliding_window_view(centred, window, axis=0).sum(axis=2) * days / (inside * outside)
    between = inside * outside / days * difference[:, :, None] * difference[:, None, :]
    variance, axes = np.linalg.eigh((centred.T @ centred - between) / (days - 2))
    rounding = 1e-14 * centred.var(axis=0).sum() + 1e-24 * np.square(h).max()
    kept = variance > np.maximum(RANK_TOLERANCE * variance[:, -1:], rounding)
    along = np.einsum("wk,wkj->wj", difference, axes)
    distance = (along**2 / np.where(kept, variance, np.inf)).sum(axis=1)
    rank = np.maximum(kept.sum(axis=1), 1)
    f = inside * outside * (days - rank - 1) / (rank * (days - 2) * days) * distance
    return compute_log_f_tail(f, rank.astype(float), days - rank - 1.0)


def compute_log_f_tail(f: Floats, numerator: Floats, denominator: Floats) -> Floats:
    """log P(F > f), also where the probability itself is too small for a float."""
    a, b, x = denominator / 2, numerator / 2, denominator / (denominator + numerator * f)
    tail = special.betainc(a, b, x)
    tiny = tail < 1e-290
    result: Floats = np.log(np.where(tiny, 1.0, tail))
    a, b, x = a[tiny], b[tiny], x[tiny]
    series = np.log(special.hyp2f1(a + b, 1, a + 1, x))
    result[tiny] = a * np.log(x) + b * np.log1p(-x) - np.log(a) - special.betaln(a, b) + series
    return result
