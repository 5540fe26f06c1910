"""VanDam and Tan's joint factorisation of terms by days and authors by days, which share their topics."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import csr_array, vstack

from hashgraph_dagster.analysis.arrays import Floats, Integers

SEED = 2016
TOLERANCE = 3e-4
MAX_ROUNDS = 500
# A weight that reached zero could never grow again, and subnormal numbers near it are slow.
FLOOR = 1e-30


@dataclass(frozen=True)
class Topics:
    terms: Floats  # W: terms by topics
    authors: Floats  # V: authors by topics
    days: Floats  # H: days by topics
    objective: Floats  # after each round


def fit_joint_nmf(x: csr_array, u: csr_array, topics: int, alpha: float) -> Topics:
    """Minimise |X - WH'|^2 + alpha |U - VH'|^2.

    Stacking X on sqrt(alpha) U makes this one plain factorisation, whose updates are exactly the paper's three.
    """
    stacked = vstack([x, np.sqrt(alpha) * u], format="csr")
    # Only H starts at random, so the result does not depend on how terms and authors happen to be numbered.
    days = np.random.default_rng(SEED).uniform(0.1, 1.0, (x.shape[1], topics))
    # Most terms and authors occur once or twice, so many rows are equal. Equal rows keep equal weights, and n of them
    # affect H like one that is sqrt(n) times as large.
    signature = stacked @ days[:, 0]
    _, first, group_index, copies = np.unique(signature, return_index=True, return_inverse=True, return_counts=True)
    scale, distinct = np.sqrt(copies), stacked[first]
    values, items = distinct.data * np.repeat(scale, np.diff(distinct.indptr)), np.ones((len(first), topics))
    starts, columns = distinct.indptr.astype(np.uint64), distinct.indices.astype(np.uint32)
    objective = _run_updates(starts, columns, values, scale * FLOOR, items, days, (0,) * topics)
    items = (items / scale[:, None])[group_index]
    return Topics(items[: x.shape[0]], items[x.shape[0] :] / np.sqrt(alpha), days, objective)


@njit(cache=True, nogil=True, error_model="numpy")
def _run_updates(
    starts: Integers,
    columns: Integers,
    values: Floats,
    floor: Floats,
    w: Floats,
    h: Floats,
    one_per_topic: tuple[int, ...],
) -> Floats:
    """Multiplicative updates in place, with one pass over the matrix for each round."""
    topics = len(one_per_topic)  # A tuple's length is part of its type, so the compiler unrolls the loops over topics.
    objective, total = np.empty(MAX_ROUNDS), 0.0
    for value in values:
        total += value * value
    numerator, hth = np.empty(topics), np.zeros((topics, topics))
    for day in range(len(h)):
        _add_outer_product(hth, h, day, topics)
    for iteration in range(MAX_ROUNDS):
        xtw, wtw = np.zeros_like(h), np.zeros((topics, topics))
        for row in range(len(w)):
            for k in range(topics):
                numerator[k] = 0.0
            for cell in range(starts[row], starts[row + 1]):
                for k in range(topics):
                    numerator[k] += values[cell] * h[columns[cell], k]
            _update_row(w, row, numerator, hth, floor[row], topics)
            _add_outer_product(wtw, w, row, topics)
            for cell in range(starts[row], starts[row + 1]):
                for k in range(topics):
                    xtw[columns[cell], k] += values[cell] * w[row, k]
        hth[:] = 0.0
        objective[iteration] = total
        for day in range(len(h)):
            for k in range(topics):
                numerator[k] = xtw[day, k]
            _update_row(h, day, numerator, wtw, FLOOR, topics)
            _add_outer_product(hth, h, day, topics)
            for k in range(topics):
                objective[iteration] -= 2 * xtw[day, k] * h[day, k]
        for k in range(topics):
            for other in range(topics):
                objective[iteration] += wtw[k, other] * hth[k, other]
        # The first rounds can be flat, while the topics are still alike.
        if (
            iteration >= 20
            and objective[iteration - 1] - objective[iteration] <= TOLERANCE * objective[iteration] + 1e-12 * total
        ):
            return objective[: iteration + 1]
    return objective


@njit(error_model="numpy", forceinline=True)
def _update_row(factor: Floats, row: int, numerator: Floats, gram: Floats, floor: float, topics: int) -> None:
    """Multiply `row` of `factor` by `numerator` over that row times `gram`."""
    for k in range(topics):
        denominator = 0.0
        for other in range(topics):
            denominator += factor[row, other] * gram[other, k]
        numerator[k] /= denominator
    for k in range(topics):
        factor[row, k] = max(factor[row, k] * numerator[k], floor)


@njit(error_model="numpy", forceinline=True)
def _add_outer_product(gram: Floats, factor: Floats, row: int, topics: int) -> None:
    for k in range(topics):
        for other in range(topics):
            gram[k, other] += factor[row, k] * factor[row, other]
