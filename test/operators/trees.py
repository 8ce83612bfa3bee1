# RUN: %pytest %s
"""Tree ensembles, against onnxruntime."""

from collections import defaultdict

import ingot
import numpy as np
import pytest
from comparison import ML, Comparison, open_reference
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
    c.check({"N": 60}, {"N": 1}, {"N": 7}, {"N": 300})


def grow_large(c, trees, leaves, features, thresholds, chain=False, targets=1):
    """With `chain`, each split is of the newest leaf."""
    table = defaultdict(list)
    for tree in range(trees):
        open_nodes, children = [0], {}
        while len(open_nodes) < leaves:
            node = open_nodes.pop(-1 if chain else c.random.integers(len(open_nodes)))
            first = 2 * len(children) + 1
            children[node] = c.random.permutation([first, first + 1]).tolist()
            open_nodes += [first, first + 1]
        count = 2 * leaves - 1
        pairs = np.array([children.get(node, [0, 0]) for node in range(count)])
        modes = c.random.choice(MODES[:4], count)
        columns = {
            "nodes_treeids": [tree] * count,
            "nodes_nodeids": range(count),
            "nodes_modes": np.where(pairs[:, 0] > 0, modes, "LEAF").tolist(),
            "nodes_featureids": c.random.integers(features, size=count).tolist(),
            "nodes_values": c.random.choice(thresholds, count).tolist(),
            "nodes_truenodeids": pairs[:, 0].tolist(),
            "nodes_falsenodeids": pairs[:, 1].tolist(),
            "nodes_missing_value_tracks_true": c.random.integers(
                2, size=count
            ).tolist(),
            "target_treeids": [tree] * leaves,
            "target_nodeids": open_nodes,
            "target_ids": [tree % targets] * leaves,
            "target_weights": c.random.normal(size=leaves).tolist(),
        }
        for name, column in columns.items():
            table[name] += column
    return {**table, "n_targets": targets}


def test_every_layout():
    """Small trees are swept, large ones walked, and a wide row needs long nodes."""
    c = Comparison()
    grid = np.float32([*c.random.normal(size=700), 0, -0.0, 1e-42, np.inf, -np.inf])
    values = [*grid, *[np.nan] * 50]
    for features, trees, leaves, more in [
        (3, 70, 60, {"targets": 3}),
        (3, 9, 256, {"chain": True}),
        (300, 200, 30, {}),
        (5, 9, 700, {"targets": 2}),
        (5, 530, 3, {}),
        (9000, 30, 400, {}),
    ]:
        x = c.input("N", features, make=lambda sizes, _: c.random.choice(values, sizes))
        forest = grow_large(c, trees, leaves, features, grid, **more)
        c.node(ML + "TreeEnsembleRegressor", x, atol=0, **forest)
    c.check(*({"N": rows} for rows in (0, 1, 6, 15, 16, 131, 300)))
    feed = c.feed(N=1000)
    results = [c.compile(threads=n).run(None, feed) for n in (1, 2)]
    np.testing.assert_array_equal(*(np.hstack(result) for result in results))


@pytest.mark.parametrize("leaves", [30, 300])
def test_thresholds_in_double(leaves):
    """Most lie between two floats, and the samples are those floats."""
    c = Comparison()
    grid = np.array([0.1, 0.5, 1 / 3, -0.7, 1e300, -1e300, 1e-300])
    floats = np.float32(grid[:4])
    near = [
        *floats,
        *np.nextafter(floats, 9),
        *np.nextafter(floats, -9),
        0,
        np.inf,
        np.nan,
    ]
    forest = grow_large(c, 20, leaves, 3, grid)
    for name in ("nodes_values", "target_weights"):
        forest[f"{name}_as_tensor"] = numpy_helper.from_array(
            np.array(forest.pop(name))
        )
    single = c.input("N", 3, make=lambda sizes, _: c.random.choice(near, sizes))
    wide = [*near, *grid, *np.nextafter(grid, 9)]
    double = c.input(
        "N", 3, dtype=np.float64, make=lambda s, _: c.random.choice(wide, s)
    )
    widened = c.node("Cast", single, to=11)
    for x in (single, double):
        c.node(ML + "TreeEnsembleRegressor", x, **forest)
    # onnxruntime takes such thresholds for doubles alone.
    model = c.model()
    model.graph.node[1].input[0] = widened
    compiled, reference = c.compile(), open_reference(model.SerializeToString())
    for feed in (c.feed(N=200), c.feed(N=3)):
        for got, want in zip(compiled.run(None, feed), reference.run(None, feed)):
            np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("trees", [1, 150])
def test_sets_of_many_categories(trees):
    c = Comparison(ml_opset=5)
    sets = [
        40 + c.random.permutation(100)[: c.random.integers(1, 50)]
        for _ in range(2 * trees)
    ]
    branches = np.arange(2 * trees)
    # onnxruntime takes a fraction for the member below it, so this one has none.
    choices = [*range(39, 142), 38.5, np.nan]
    c.node(
        ML + "TreeEnsemble",
        c.input("N", 2, make=lambda sizes, _: c.random.choice(choices, sizes)),
        n_targets=1,
        tree_roots=branches[::2],
        nodes_modes=numpy_helper.from_array(np.full(2 * trees, 6, np.uint8)),
        nodes_featureids=branches % 2,
        nodes_splits=numpy_helper.from_array(np.zeros(2 * trees, np.float32)),
        membership_values=numpy_helper.from_array(
            np.float32([x for members in sets for x in (*members, np.nan)])
        ),
        nodes_missing_value_tracks_true=c.random.integers(2, size=2 * trees),
        nodes_truenodeids=branches + 1,
        nodes_trueleafs=branches % 2,
        nodes_falsenodeids=c.random.integers(2 * trees, size=2 * trees),
        nodes_falseleafs=np.ones_like(branches),
        leaf_targetids=[0] * (2 * trees + 1),
        leaf_weights=numpy_helper.from_array(c.values(2 * trees + 1)),
    )
    c.check({"N": 500}, {"N": 1})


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
