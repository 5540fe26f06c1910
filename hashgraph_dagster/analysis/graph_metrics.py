"""The size and shape of a graph."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from hashgraph_dagster.analysis.arrays import Integers
from hashgraph_dagster.analysis.triangles import compute_degrees, walk_triangles

MAX_EXACT_DIAMETER_NODES = 5000
SWEEPS = 8


@dataclass(frozen=True)
class GraphMetrics:
    nodes: int = 0
    edges: int = 0
    triangles: int = 0
    avg_clustering: float | None = None
    largest_component_share: float | None = None
    diameter: int | None = None
    diameter_exact: bool | None = None


def compute_graph_metrics(a: Integers, b: Integers, node_count: int) -> GraphMetrics:
    if not node_count:
        return GraphMetrics()
    degree = compute_degrees(a, b, node_count)
    with ThreadPoolExecutor(1) as pool:
        component = pool.submit(_measure_largest_component, a, b, degree)
        triangles, _ = walk_triangles(a, b, np.zeros(len(a)), np.zeros(node_count))
    clustering = 2 * triangles / np.maximum(degree * (degree - 1), 1)
    return GraphMetrics(node_count, len(a), int(triangles.sum()) // 3, float(clustering.mean()), *component.result())


def _measure_largest_component(a: Integers, b: Integers, degree: Integers) -> tuple[float, int, bool]:
    """Return its share of the nodes, its diameter, and whether that is exact."""
    node_count = len(degree)
    both_ways = np.concatenate([a, b]), np.concatenate([b, a])
    graph = csr_array((np.ones(2 * len(a), bool), both_ways), shape=(node_count, node_count))
    # With every edge there both ways, strong components are the same ones, and need no transpose.
    _, component = connected_components(graph, connection="strong")
    sizes = np.bincount(component)[component]
    largest = np.flatnonzero(component == component[sizes.argmax()])
    sweeps = len(largest) if len(largest) <= MAX_EXACT_DIAMETER_NODES else SWEEPS
    return len(largest) / node_count, *_compute_diameter(graph, largest, int(degree[largest].argmax()), sweeps)


def _compute_diameter(graph: csr_array, members: Integers, first: int, sweeps: int) -> tuple[int, bool]:
    """Takes and Kosters' method: each sweep bounds every node's eccentricity, until none can beat the best found."""
    starts, heads = graph.indptr.astype(np.int64), graph.indices.astype(np.int32)
    lower, upper = np.zeros(len(members), np.int32), np.full(len(members), len(members), np.int32)
    best, source = 0, first
    for sweep in range(sweeps):
        distance = _compute_distances(starts, heads, int(members[source]), len(members))[members]
        eccentricity = int(distance.max())
        best = max(best, eccentricity)
        lower = np.maximum(lower, np.maximum(distance, eccentricity - distance))
        upper = np.minimum(upper, eccentricity + distance)
        if upper.max() <= best:
            return best, True
        # A peripheral node may raise `best`, and a central one lowers all upper bounds.
        source = int(np.where(lower < upper, lower, len(members)).argmin() if sweep % 3 == 2 else upper.argmax())
    return best, False


@njit(cache=True, nogil=True)
def _compute_distances(starts: Integers, heads: Integers, source: int, reachable: int) -> Integers:
    distance = np.full(len(starts) - 1, -1, np.int32)
    queue = np.empty(len(starts) - 1, np.int32)
    distance[source], queue[0] = 0, source
    visited, queued = 0, 1
    while queued < reachable:  # In a dense graph, that is long before every edge has been seen.
        node = queue[visited]
        visited += 1
        for edge in range(starts[node], starts[node + 1]):
            if distance[heads[edge]] < 0:
                distance[heads[edge]] = distance[node] + 1
                queue[queued] = heads[edge]
                queued += 1
    return distance
