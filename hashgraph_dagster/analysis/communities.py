"""Communities of hashtags, by scikit-network's Louvain method."""

import numpy as np
from scipy.sparse import csr_matrix
from sknetwork.clustering import Louvain

from hashgraph_dagster.analysis.arrays import Integers


def detect_communities(a: Integers, b: Integers, posts: Integers, node_count: int) -> Integers:
    """Return each node's community, from 1 for the largest. The edges `a`-`b` are weighted by `posts`."""
    both_ways = np.concatenate([a, b]), np.concatenate([b, a])
    graph = csr_matrix((np.tile(posts.astype(float), 2), both_ways), shape=(node_count, node_count))
    louvain = Louvain(modularity="newman", sort_clusters=False, return_probs=False, return_aggregate=False).fit(graph)
    sizes = np.bincount(louvain.labels_)
    return np.argsort(np.argsort(-sizes, kind="stable"))[louvain.labels_] + 1
