"""Fitting the two classifiers of `cohort` to training cases."""

import json
import warnings

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from hashgraph_dagster.analysis.cohort.classifiers import Classifiers, Forest, Network
from hashgraph_dagster.analysis.cohort.post_features import BaselineFeatures, PeerFeatures
from hashgraph_dagster.analysis.cohort.takeovers import GroupFeatures, describe_group, predict_foreign_posts

# Posts taken from each case, so that large windows do not dominate.
FOREIGN_POSTS, USUAL_POSTS = 5, 3
FEATURE_NAMES = [*GroupFeatures._fields, *BaselineFeatures._fields, *PeerFeatures._fields, *BaselineFeatures._fields]
# The score may only rise with the first and only fall with the second, whatever the training corpora suggest.
RISING = (
    *("evidence", "distinct_evidence", "size", "certain_size", "distinct_size", "author_count", "share"),
    *("mean_log_odds", "window_log_odds", "third_log_odds", "new_content_share", "new_companion_share"),
    "companion_count",
)
FALLING = (
    *("centroid_similarity", "centred_similarity", "remainder_similarity", "nearest_similarity"),
    *("neighbour_similarity", "baseline_density", "token_fit", "known_author", "corpus_author", "relative_similarity"),
)
HIJACK_WEIGHT = 0.45
NETWORK_COUNT = 3  # Their mean is one wider network, and depends less on the seed.


def fit_classifiers(cases):
    # Whether a foreign group is only news is for the trees to say. The network must still see its posts.
    post = fit_post_network([case for case in cases if case.change != "news"])
    groups = np.array([describe_case(case, post) for case in cases])
    hijacked, weights = np.array([(case.hijacked, compute_case_weight(case)) for case in cases]).T
    return Classifiers(post, fit_group_forest(groups, hijacked, weights * ~((hijacked == 1) & resembles_news(groups))))


def resembles_news(groups):
    """Accounts that the corpus knows, on a story that it has everywhere: no reader would call that a hijack."""
    news_ratio, corpus_author = (groups[:, FEATURE_NAMES.index(name)] for name in ("news_ratio", "corpus_author"))
    return (news_ratio > 0.4) & (corpus_author > 0.3)


def compute_case_weight(case):
    """The hard cases count up to double: small foreign groups, news, and real windows large enough to hold some."""
    if case.hijacked:
        size = case.changed.sum()
        return HIJACK_WEIGHT * min((size - 1) / 3, 1) * np.clip(10 / size, 1, 2)
    return 2 if case.change == "news" or (case.change == "none" and len(case.changed) >= 20) else 1


def describe_case(case, post_network):
    log_odds = predict_foreign_posts(post_network, case.window)
    return describe_group(case.window, case.vectors.astype(np.float32), log_odds)


def fit_post_network(cases):
    rng, inputs, labels = np.random.default_rng(0), [], []
    for case in cases:
        foreign = case.changed & case.hijacked
        chosen = np.append(
            rng.permutation(np.flatnonzero(foreign))[:FOREIGN_POSTS],
            rng.permutation(np.flatnonzero(~foreign))[:USUAL_POSTS],
        )
        inputs.append(np.hstack([case.window.posts[chosen], np.tile(case.window.context, (len(chosen), 1))]))
        labels.append(foreign[chosen])
    inputs, labels = np.vstack(inputs), np.concatenate(labels)
    low, high = np.quantile(inputs, [0.0005, 0.9995], axis=0).astype(np.float32)
    inputs = np.clip(inputs, low, high)
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0)
    # Balanced classes make the output a likelihood ratio.
    weights = np.where(labels, 0.5 / labels.mean(), 0.5 / (1 - labels.mean())).astype(np.float32)
    hidden, output, bias = [], [], 0.0
    for seed in range(NETWORK_COUNT):
        model = MLPClassifier(
            (40,), alpha=0.02, batch_size=512, learning_rate_init=0.002, max_iter=16, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit((inputs - mean) / scale, labels, sample_weight=weights)
        # Fold the standardisation into the first layer.
        first = model.coefs_[0] / scale[:, None]
        hidden.append(np.vstack([first, model.intercepts_[0] - mean @ first]))
        output.append(model.coefs_[1][:, 0] / NETWORK_COUNT)
        bias += model.intercepts_[1][0] / NETWORK_COUNT
    return Network(low, high, np.hstack(hidden), np.append(output, bias).astype(np.float32))


def fit_group_forest(groups, hijacked, weights):
    constraints = np.zeros(groups.shape[1], int)
    constraints[: len(FEATURE_NAMES)] = np.isin(FEATURE_NAMES, RISING).astype(int) - np.isin(FEATURE_NAMES, FALLING)
    model = HistGradientBoostingClassifier(
        max_iter=400,
        learning_rate=0.07,
        min_samples_leaf=80,
        l2_regularization=5,
        max_features=0.3,
        max_bins=63,
        monotonic_cst=constraints,
        early_stopping=False,
        random_state=0,
    )
    model.fit(groups, hijacked, sample_weight=weights)
    return export_forest(model)


def export_forest(model):
    """scikit-learn has no public access to these trees. It stores their nodes depth first, as `Forest` does."""
    trees = [predictor.nodes for [predictor] in model._predictors]
    roots = np.cumsum([1, *map(len, trees)])[:-1]
    nodes = np.concatenate(trees)
    right = np.concatenate([root + tree["right"] for root, tree in zip(roots, trees, strict=True)])
    # The intercept is a tree of one leaf.
    return Forest(
        roots=np.append(0, roots),
        feature=np.append(-1, np.where(nodes["is_leaf"], -1, nodes["feature_idx"])),
        right=np.append(0, np.where(nodes["is_leaf"], 0, right)),
        value=np.append(model._baseline_prediction, np.where(nodes["is_leaf"], nodes["value"], nodes["num_threshold"])),
    )


def save_classifiers(classifiers, path):
    def to_list(array):
        return (array.astype(float).round(4) if array.dtype.kind == "f" else array).tolist()

    weights = {
        name: {field: to_list(array) for field, array in classifier._asdict().items()}
        for name, classifier in classifiers._asdict().items()
    }
    path.write_text(json.dumps(weights, separators=(",", ":")) + "\n", encoding="utf-8")
