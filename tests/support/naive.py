"""Slow references, plain enough to check by eye. They borrow nothing from the code they check."""

import math
import statistics
from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
from scipy import optimize, stats


def count_pairs(posts):
    """`posts` is a list of sets of hashtags."""
    return Counter(pair for hashtags in posts for pair in combinations(sorted(hashtags), 2))


def compute_term_weights(posts):
    counts = Counter(hashtag for hashtags in posts for hashtag in hashtags)
    return {hashtag: math.log(max(counts.values()) / count) for hashtag, count in counts.items()}


def compute_similarities(counts, weight):
    graph = nx.Graph()
    graph.add_edges_from((a, b, {"strength": math.log(1 + count)}) for (a, b), count in counts.items())
    scores = {}
    for a, b in counts:
        indirect = 0.0
        for n in nx.common_neighbors(graph, a, b):
            strengths = graph[a][n]["strength"], graph[b][n]["strength"]
            indirect += weight[n] * (1 + min(strengths)) / (1 + max(strengths))
        scores[a, b] = graph[a][b]["strength"] * (weight[a] + weight[b]), indirect
    return scores


def compute_graph_metrics(edges):
    graph = nx.Graph(list(edges))
    largest = min(nx.connected_components(graph), key=lambda nodes: (-len(nodes), min(nodes)))
    return {
        "nodes": len(graph),
        "edges": graph.size(),
        "triangles": sum(nx.triangles(graph).values()) // 3,
        "avg_clustering": nx.average_clustering(graph),
        "largest_component_share": len(largest) / len(graph),
        "diameter": nx.diameter(graph.subgraph(largest)),
    }


def compute_variances(pair, daily_scores):
    """Of the direct and the indirect series. `daily_scores` has the similarities of each day."""
    return tuple(statistics.pvariance([day.get(pair, (0.0, 0.0))[index] for day in daily_scores]) for index in (0, 1))


def fit_joint_nmf(x, u, w, v, h, alpha, rounds, floor):
    """The paper's three updates as written. Returns W, V, H, and the objective after each round."""
    objective = []
    for _ in range(rounds):
        w = np.maximum(w * (x @ h) / (w @ h.T @ h), floor)
        v = np.maximum(v * (u @ h) / (v @ h.T @ h), floor / math.sqrt(alpha))
        h = np.maximum(h * (x.T @ w + alpha * u.T @ v) / (h @ w.T @ w + alpha * h @ v.T @ v), floor)
        objective.append(np.sum((x - w @ h.T) ** 2) + alpha * np.sum((u - v @ h.T) ** 2))
    return w, v, h, objective


def compute_hotelling_p(h, start, window):
    inside, outside = h[start : start + window], np.delete(h, range(start, start + window), axis=0)
    n1, n2 = len(inside), len(outside)
    scatter = sum(np.outer(row - group.mean(0), row - group.mean(0)) for group in (inside, outside) for row in group)
    pooled = scatter / (n1 + n2 - 2)
    k = np.linalg.matrix_rank(pooled, tol=1e-11)
    if k == 0:
        return 1.0
    difference = inside.mean(0) - outside.mean(0)
    distance = difference @ np.linalg.pinv(pooled, rcond=1e-10) @ difference
    f = n1 * n2 * (n1 + n2 - k - 1) / (k * (n1 + n2 - 2) * (n1 + n2)) * distance
    return stats.f.sf(f, k, n1 + n2 - k - 1)


def compute_vuong_statistic(weights, posts, steps):
    top = np.array(sorted(weights, reverse=True)[:140])
    shares, ranks = top / top.sum(), np.arange(1.0, len(top) + 1)

    def get_power_logs(exponent):
        return np.log(ranks**-exponent / sum(ranks**-exponent))

    def get_step_logs(p):
        return np.log([shares[:p].mean()] * p + [shares[p:].mean()] * (len(shares) - p))

    fit = optimize.minimize_scalar(
        lambda exponent: -shares @ get_power_logs(exponent), bounds=(0, 50), options={"xatol": 1e-12}
    )
    ratio = max(map(get_step_logs, steps), key=lambda logs: shares @ logs) - get_power_logs(fit.x)
    mean = shares @ ratio
    return math.sqrt(posts) * mean / math.sqrt(shares @ (ratio - mean) ** 2)
