"""One day's graph metrics and both similarities from a numbered edge list, against graph libraries that do less.

python benchmarks/graph.py WAREHOUSE
"""

import statistics
import sys

import igraph
import networkit as nk
import networkx as nx
import numpy as np
from common import time_call

from hashgraph_dagster.analysis.graph_metrics import compute_graph_metrics
from hashgraph_dagster.analysis.similarity import compute_similarities
from hashgraph_dagster.api import Hashgraph
from hashgraph_dagster.tables.transforms.edges import number_nodes


def run_networkit(a, b, nodes):
    graph = nk.GraphFromCoo((a.astype(np.uint64), b.astype(np.uint64)), n=nodes)
    nk.components.ConnectedComponents(graph).run()
    graph.indexEdges()
    nk.sparsification.TriangleEdgeScore(graph).run()
    return np.mean(nk.centrality.LocalClusteringCoefficient(graph, turbo=True).run().scores())


def run_igraph(a, b, nodes):
    graph = igraph.Graph(nodes, np.column_stack([a, b]))
    graph.connected_components()
    return graph.transitivity_avglocal_undirected(mode="zero")


def run_networkx(a, b, nodes):
    graph = nx.Graph(zip(a.tolist(), b.tolist(), strict=True))
    list(nx.connected_components(graph))
    triangles = nx.triangles(graph)
    return sum(2 * triangles[node] / max(degree * (degree - 1), 1) for node, degree in graph.degree) / nodes


def compare_libraries(warehouse, rivals=(run_networkit, run_igraph)):
    pairs = Hashgraph(warehouse).sql("from pair_counts where day = (select min(day) from days)")
    graph, posts, results = number_nodes(pairs), pairs["posts"].to_numpy(), []
    edges = graph.a, graph.b, len(graph.hashtags)

    def run_hashgraph(a, b, nodes):
        compute_similarities(a, b, posts, np.ones(nodes))
        return compute_graph_metrics(a, b, nodes).avg_clustering

    def time_median(function):
        return statistics.median(time_call(lambda: results.append(function(*edges))) for _ in range(3))

    our_seconds = time_median(run_hashgraph)
    print(f"  {edges[2]:,} nodes and {len(posts):,} edges: {our_seconds:.2f} s")
    for rival in rivals:
        rival_seconds = time_median(rival)
        print(
            f"  {rival.__name__.removeprefix('run_')}: {rival_seconds:.2f} s, "
            f"{rival_seconds / our_seconds:.1f} times ours"
        )
    assert np.allclose(results, results[0]), "The libraries disagree on the clustering."


if __name__ == "__main__":
    compare_libraries(sys.argv[1])
