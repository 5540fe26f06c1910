"""The two fitted classifiers: a network scores each post, and boosted trees score a window's foreign group."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from hashgraph_dagster.analysis.arrays import Features, Floats, Integers

WEIGHTS_PATH = Path(__file__).with_name("weights.json")


class Network(NamedTuple):
    """One hidden layer of rectified linear units. The last entry of `hidden` and of `output` is the bias."""

    low: Features  # inputs are clipped to the range seen in fitting
    high: Features
    hidden: Features
    output: Features


class Forest(NamedTuple):
    """Trees whose leaves add up to log odds. All arrays but `roots` have an entry for each node."""

    roots: Integers
    feature: Integers  # -1 at a leaf
    right: Integers  # the left child is the next node
    value: Floats  # the threshold, or a leaf's value


class Classifiers(NamedTuple):
    post: Network
    group: Forest


@cache
def load_classifiers() -> Classifiers:
    weights = json.loads(WEIGHTS_PATH.read_text(encoding="utf-8"))
    post = Network(**{name: np.array(values, np.float32) for name, values in weights["post"].items()})
    return Classifiers(post, Forest(**{name: np.array(values) for name, values in weights["group"].items()}))


@njit(cache=True, nogil=True, fastmath=True)
def predict_posts(network: Network, features: Features, context: Features) -> Floats:
    """Return the log odds of each row of `features`, whose inputs continue with `context`."""
    shared = network.hidden[-1].copy()
    _add_inputs(shared, network, context, features.shape[1])
    log_odds, units = np.empty(len(features)), np.empty_like(shared)
    for row in range(len(features)):
        for unit in range(len(units)):
            units[unit] = shared[unit]
        _add_inputs(units, network, features[row], 0)
        total = network.output[-1]
        for unit in range(len(units)):
            total += max(units[unit], np.float32(0)) * network.output[unit]
        log_odds[row] = total
    return log_odds


@njit(cache=True, nogil=True)
def predict_group(forest: Forest, features: Features) -> float:
    total = 0.0
    for root in forest.roots:
        node = root
        while forest.feature[node] >= 0:
            node = node + 1 if features[forest.feature[node]] <= forest.value[node] else forest.right[node]
        total += forest.value[node]
    return total


@njit(inline="always")
def _add_inputs(units: Features, network: Network, inputs: Features, offset: int) -> None:
    for index in range(len(inputs)):
        value = min(max(inputs[index], network.low[offset + index]), network.high[offset + index])
        for unit in range(len(units)):
            units[unit] += value * network.hidden[offset + index, unit]
