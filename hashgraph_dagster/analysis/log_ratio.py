"""Hayashi and others' baseline: a natural topic's weights fall as a power law, and a hijacked one's as a step."""

import numpy as np
from scipy.optimize import brentq

from hashgraph_dagster.analysis.arrays import Floats

TOP_WEIGHTS = 140
MAX_EXPONENT = 50.0


def compute_log_ratio(weights: Floats, posts: int, step: int | None = None) -> float | None:
    """Vuong's statistic for the topic (a column) that favours the step most. Without `step`, the best one is taken."""
    if len(weights) < 3:  # Both shapes fit two weights perfectly.
        return None
    top = -np.sort(-weights, axis=0)[:TOP_WEIGHTS]
    return max(_compute_vuong_statistic(column / column.sum(), posts, step) for column in top.T)


def _compute_vuong_statistic(shares: Floats, posts: int, step: int | None) -> float:
    ratio = _fit_log_step(shares, step) - _fit_log_power_law(shares)
    mean = shares @ ratio
    spread = np.sqrt(shares @ (ratio - mean) ** 2)
    return float(np.sqrt(posts) * mean / spread) if spread > 1e-6 else 0.0


def _fit_log_power_law(shares: Floats) -> Floats:
    log_rank = np.log(np.arange(1, len(shares) + 1))

    def compute_gradient(exponent: float) -> float:
        """Of the log-likelihood. It falls as the exponent grows, and is zero at the best one."""
        mass = np.exp(-exponent * log_rank)
        return float(mass @ log_rank / mass.sum() - shares @ log_rank)

    if compute_gradient(0.0) <= 0:
        exponent = 0.0
    else:
        exponent = (
            MAX_EXPONENT
            if compute_gradient(MAX_EXPONENT) >= 0
            else brentq(compute_gradient, 0.0, MAX_EXPONENT, xtol=1e-14)
        )
    return -exponent * log_rank - np.log(np.exp(-exponent * log_rank).sum())


def _fit_log_step(shares: Floats, step: int | None) -> Floats:
    ranks = len(shares)
    steps = np.arange(1, ranks)
    head, tail = shares.cumsum()[:-1], np.maximum(shares[::-1].cumsum()[-2::-1], 1e-300)
    high, low = np.log(head / steps), np.log(tail / (ranks - steps))
    best = step - 1 if step else int((head * high + tail * low).argmax())
    return np.repeat(np.array([high[best], low[best]], float), [best + 1, ranks - best - 1])
