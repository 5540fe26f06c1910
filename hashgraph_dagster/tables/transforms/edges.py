"""Each day's pairs as the numbered graph that `analysis` takes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hashgraph_dagster.analysis.arrays import Integers


@dataclass(frozen=True)
class NumberedGraph:
    hashtags: pl.Series
    a: Integers
    b: Integers


def number_nodes(pairs: pl.DataFrame) -> NumberedGraph:
    """Nodes are numbered in the order of their names, so no result depends on the order of rows."""
    ends = pl.concat([pairs["hashtag_a"], pairs["hashtag_b"]]).to_arrow().dictionary_encode()
    hashtags = pl.Series("hashtag", ends.dictionary)
    order = hashtags.arg_sort().to_numpy()
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    numbers = rank[ends.indices.to_numpy()]
    return NumberedGraph(hashtags[order], numbers[: len(pairs)], numbers[len(pairs) :])
