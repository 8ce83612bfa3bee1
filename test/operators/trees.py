# RUN: %pytest %s
"""Tree ensembles, against onnxruntime."""

from collections import defaultdict

import ingot
import numpy as np
import pytest
from comparison import ML, Comparison
from onnx import numpy_helper

MODES = [f"BRANCH_{name}" for name in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")]


def samples(c):
    """On the thresholds' grid, so that ties are common, and with holes."""
    choices = [-1, -0.5, 0, 0.5, 1, np.nan]
    return c.input("N", 4, make=lambda sizes, _: c.random.choice(choices, sizes))


def grow(c, prefix, votes, modes=MODES, trees=5):
    """The attributes of random trees. `votes()` gives a leaf's targets and weights."""
    table = defaultdict(list)

    def add(group, **fields):
        for name, value in fields.items():
            table[f"{group}_{name}"].append(value)

    for tree in range(trees):
        # The first tree is a lone leaf.
        node, count = 0, 1
        while node < count:
            splits = tree > 0 and count < 12 and (node == 0 or c.random.random() < 0.7)
            add(
                "nodes",
                treeids=tree,
                nodeids=node,
                modes=str(c.random.choice(modes)) if splits else "LEAF",
                featureids=int(c.random.integers(4)),
                values=float(c.random.choice([-0.5, 0, 0.5])),
                truenodeids=count * splits,
                falsenodeids=(count + 1) * splits,
                missing_value_tracks_true=int(c.random.integers(2)),
            )
            for target, weight in [] if splits else votes():
                add(prefix, treeids=tree, nodeids=node, ids=target, weights=weight)
            node, count = node + 1, count + 2 * splits
    return table


def test_regressors_and_classifiers():
    c = Comparison()
    x, random = samples(c), c.random

    def one_of_three():
        return [(int(random.integers(3)), random.normal())]

    for how in ("SUM", "AVERAGE", "MIN", "MAX"):
        c.node(
            ML + "TreeEnsembleRegressor",
            x,
            n_targets=3,
            aggregate_function=how,
            **grow(c, "target", one_of_three),
        )
    boosted = grow(c, "target", lambda: [(0, random.normal())])
    c.node(ML + "TreeEnsembleRegressor", x, n_targets=1, base_values=[2.0], **boosted)

    def classify(labels, votes, modes=MODES, **attributes):
        c.node(
            ML + "TreeEnsembleClassifier",
            x,
            results=(0, 1),
            classlabels_int64s=labels,
            **grow(c, "class", votes, modes),
            **attributes,
        )

    # As converters write forests and boosted trees.
    classify([5, 3, 9], lambda: enumerate(random.random(3)), ["BRANCH_LEQ"])
    classify([5, 3, 9], one_of_three, post_transform="SOFTMAX", base_values=[0.1] * 3)
    for transform in ("NONE", "LOGISTIC"):
        classify(
            [4, 8],
            lambda: [(0, random.normal())],
            post_transform=transform,
            base_values=[0.3],
        )
    c.check({"N": 60}, {"N": 1})


def test_forest_of_two_classes():
    """Its one score is a probability, which onnxruntime 1.26 takes for a margin."""
    c = Comparison()
    trees = grow(c, "class", lambda: [(0, c.random.random() / 5)], ["BRANCH_LEQ"])
    op = ML + "TreeEnsembleClassifier"
    c.node(op, c.input("N", 4), results=(0, 1), classlabels_int64s=[0, 1], **trees)
    c.check({"N": 60}, reference=True)


def ensemble(**changes):
    """Tests x0 <= 0, and then whether x1 is -1 or 1."""
    c = Comparison(ml_opset=5)
    attributes = {
        "n_targets": 2,
        "tree_roots": [0],
        "nodes_modes": numpy_helper.from_array(np.array([0, 6], np.uint8)),
        "nodes_featureids": [0, 1],
        "nodes_splits": numpy_helper.from_array(np.zeros(2, np.float32)),
        "membership_values": numpy_helper.from_array(np.float32([-1, 1, np.nan])),
        "nodes_missing_value_tracks_true": [1, 0],
        "nodes_truenodeids": [1, 1],
        "nodes_trueleafs": [0, 1],
        "nodes_falsenodeids": [0, 2],
        "nodes_falseleafs": [1, 1],
        "leaf_targetids": [0, 1, 0],
        "leaf_weights": numpy_helper.from_array(np.float32([1, 2, 3])),
    }
    c.node(ML + "TreeEnsemble", samples(c), **attributes | changes)
    return c


def test_membership():
    ensemble().check({"N": 60})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"nodes_truenodeids": [0, 1]}, "cycle"),
        ({"nodes_falsenodeids": [0, 3]}, "node that does not exist"),
        ({"nodes_featureids": [0, 4]}, "tests feature 4 of 4"),
        ({"nodes_featureids": [0]}, "1 entries in 'nodes_featureids'"),
        ({"leaf_targetids": [0, 2, 0]}, "target 2 of 2"),
    ],
)
def test_malformed_trees_are_refused(changes, message):
    with pytest.raises(ingot.Error, match=message):
        ensemble(**changes).compile()
