"""The triangle kernel, which computes both clustering and indirect similarity.

A graph is two arrays with the ends of its edges. Nodes are numbered from 0, and no edge is a loop or comes twice.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from hashgraph_dagster.analysis.arrays import Floats, Integers

PARTS = 4  # Fixed, because the order of every sum must not depend on the machine.


def compute_degrees(a: Integers, b: Integers, node_count: int) -> Integers:
    return np.bincount(a, minlength=node_count) + np.bincount(b, minlength=node_count)


def walk_triangles(a: Integers, b: Integers, strength: Floats, weight: Floats) -> tuple[Integers, Floats]:
    """Return the triangle count of each node, and the indirect similarity of each edge."""
    node_count = len(weight)
    # Numbering the busiest nodes first keeps those that are visited most in the processor's cache.
    order = np.argsort(-compute_degrees(a, b, node_count), kind="stable")
    rank = np.empty(node_count, np.int32)
    rank[order] = np.arange(node_count)
    # Pointing each edge at its busier end leaves even a hub few edges to follow, and lists each triangle once.
    a, b = rank[a], rank[b]
    edge_at = csr_array((np.arange(len(a)), (np.maximum(a, b), np.minimum(a, b))), shape=(node_count, node_count))
    edge_at.sort_indices()  # This also fixes the order of every sum, whatever order the edges came in.
    starts, heads = edge_at.indptr.astype(np.uint64), edge_at.indices.astype(np.uint32)
    tie, weight = 1.0 + strength[edge_at.data], weight[order]
    with ThreadPoolExecutor(PARTS) as pool:
        parts = list(pool.map(lambda part: _walk_part(starts, heads, tie, weight, part), range(PARTS)))
    triangles, indirect = (reduce(np.add, arrays) for arrays in zip(*parts, strict=True))
    in_given_order = np.empty(len(a))
    in_given_order[edge_at.data] = indirect
    return triangles[rank], in_given_order


@njit(cache=True, nogil=True, error_model="numpy")
def _walk_part(starts: Integers, heads: Integers, tie: Floats, weight: Floats, part: int) -> tuple[Integers, Floats]:
    triangles = np.zeros(len(weight), np.int64)
    indirect = np.zeros(len(heads))
    edge_from_u = np.zeros(len(weight), np.uint32)
    found = np.empty((2, len(weight)), np.uint32)
    for u in range(part, len(weight), PARTS):
        first = starts[u]
        for uv in range(first, starts[u + 1]):
            v, closed_count = heads[uv], 0
            # A w is numbered before v, so it is marked by now. An older mark, from another u, is smaller.
            for vw in range(starts[v], starts[v + 1]):
                mark = edge_from_u[heads[vw]]
                found[0, closed_count], found[1, closed_count] = vw, mark - 1
                closed_count += mark > first  # no branch, since no processor could predict it
            for index in range(closed_count):
                vw, uw = found[0, index], found[1, index]
                indirect[uv] += weight[heads[vw]] * min(tie[uw], tie[vw]) / max(tie[uw], tie[vw])
                indirect[uw] += weight[v] * min(tie[uv], tie[vw]) / max(tie[uv], tie[vw])
                indirect[vw] += weight[u] * min(tie[uv], tie[uw]) / max(tie[uv], tie[uw])
                triangles[heads[vw]] += 1
            triangles[u] += closed_count
            triangles[v] += closed_count
            edge_from_u[v] = uv + 1
    return triangles, indirect
