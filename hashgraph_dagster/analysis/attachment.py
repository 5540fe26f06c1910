"""Preferential attachment: γ in "a new hashtag links to one of degree d at a rate proportional to d^γ"."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import brentq

from hashgraph_dagster.analysis.arrays import Floats, Integers

EXPONENT_BOUNDS = (-5.0, 5.0)


@dataclass(frozen=True)
class Attachment:
    links: int
    exponent: float | None = None
    standard_error: float | None = None
    rates: list[dict[str, float]] = field(default_factory=list)


def fit_attachment(day: Integers, before: Integers, after: Integers, hashtags: Integers, links: Integers) -> Attachment:
    """Fit γ by maximum likelihood, where each link is a choice among the hashtags in the graph before its day.

    In each entry, `hashtags` hashtags went from degree `before` to `after` on `day`, with `links` links from new ones.
    """
    links = np.where(before > 0, links, 0)
    if not links.any():
        return Attachment(0)
    day = np.unique(day, return_inverse=True)[1]
    degree = np.unique(np.concatenate([before[before > 0], after]))
    before_index = np.searchsorted(degree, before)
    moves = np.zeros((day.max() + 2, len(degree)))
    np.add.at(moves, (day + 1, np.searchsorted(degree, after)), hashtags)
    np.add.at(moves, (day + 1, before_index), -hashtags * (before > 0))
    daily_links = np.bincount(day, links)
    present, daily_links = moves.cumsum(axis=0)[:-1][daily_links > 0], daily_links[daily_links > 0]
    received, logs = np.bincount(before_index, links, len(degree)).astype(float), np.log(degree)

    def compute_daily_mean(values: Floats, exponent: float) -> Floats:
        weights = np.exp(exponent * logs)
        return present @ (weights * values) / (present @ weights)

    def compute_score(exponent: float) -> float:
        return float(received @ logs - daily_links @ compute_daily_mean(logs, exponent))

    rates = _compute_rates(degree, received, (daily_links / present.sum(axis=1)) @ present)
    if (
        not compute_score(EXPONENT_BOUNDS[0]) > 1e-9 > -1e-9 > compute_score(EXPONENT_BOUNDS[1])
    ):  # as when all hashtags have the same degree
        return Attachment(int(daily_links.sum()), rates=rates)
    exponent = brentq(compute_score, *EXPONENT_BOUNDS)
    information = daily_links @ (compute_daily_mean(logs**2, exponent) - compute_daily_mean(logs, exponent) ** 2)
    return Attachment(int(daily_links.sum()), exponent, float(information**-0.5), rates)


def _compute_rates(degree: Integers, received: Floats, uniform_links: Floats) -> list[dict[str, float]]:
    """Return `received` over `uniform_links`, for degrees 1, 2 to 3, 4 to 7 and so on."""
    octave = np.log2(degree).astype(int)
    links, expected, weighted = (
        np.bincount(octave, weights) for weights in (received, uniform_links, uniform_links * degree)
    )
    return [{"degree": weighted[n] / expected[n], "rate": links[n] / expected[n]} for n in np.flatnonzero(expected)]
