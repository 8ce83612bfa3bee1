# RUN: %pytest %s
"""Linear models, support vector machines and features, against onnxruntime."""

import ingot
import numpy as np
import pytest
from comparison import CONTRIB, ML, Comparison
from onnx import numpy_helper

SIZES = {"N": 40}, {"N": 1}


def floats(c, count):
    return c.values(count).tolist()


def test_linear_models():
    c = Comparison()
    x = c.input("N", 5)
    weights = {"coefficients": floats(c, 15), "intercepts": floats(c, 3)}
    for transform in ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"):
        c.node(
            ML + "LinearClassifier",
            x,
            results=(0, 1),
            classlabels_ints=[7, -1, 3],
            post_transform=transform,
            **weights,
        )
    c.node(ML + "LinearRegressor", x, targets=3, **weights)
    c.node(ML + "LinearRegressor", x, coefficients=floats(c, 5))
    chances = c.input("N", 1, make=lambda sizes, _: c.random.uniform(0.01, 0.4, sizes))
    c.node(ML + "LinearRegressor", chances, coefficients=[1.0], post_transform="PROBIT")
    c.check(*SIZES)


def test_support_vector_machines():
    c = Comparison()
    x = c.input("N", 4)
    for kernel in ("LINEAR", "POLY", "RBF", "SIGMOID"):
        c.node(
            ML + "SVMRegressor",
            x,
            kernel_type=kernel,
            kernel_params=[0.3, 0.5, 3.0],
            n_supports=6,
            support_vectors=floats(c, 24),
            coefficients=floats(c, 6),
            rho=[0.2],
            one_class=int(kernel == "SIGMOID"),
        )
    for counts in ([3, 2], [2, 3, 1, 2]):
        classes, vectors = len(counts), sum(counts)
        pairs = classes * (classes - 1) // 2
        for platt in ({}, {"prob_a": floats(c, pairs), "prob_b": floats(c, pairs)}):
            c.node(
                ML + "SVMClassifier",
                x,
                results=(0, 1),
                kernel_type="RBF",
                kernel_params=[0.2, 0.0, 3.0],
                classlabels_ints=list(range(10, 10 + classes)),
                vectors_per_class=counts,
                support_vectors=floats(c, vectors * 4),
                coefficients=floats(c, vectors * (classes - 1)),
                rho=(c.values(pairs) / 10).tolist(),
                **platt,
            )
    c.check(*SIZES)


def test_features():
    c = Comparison()
    x, whole = c.input("N", 4), c.integers("N", 4, low=-2, high=5, dtype=np.int64)
    holes = c.input("N", 4, make=lambda s, _: c.random.choice([np.nan, 0, 1.5], s))
    c.node(ML + "Scaler", x, offset=floats(c, 4), scale=floats(c, 4))
    c.node(ML + "Scaler", whole, offset=[1.0], scale=[0.5])
    for norm in ("MAX", "L1", "L2"):
        c.node(ML + "Normalizer", x, norm=norm)
    c.node(ML + "Normalizer", c.integers("N", 2, high=1), norm="L1")
    c.node(
        ML + "Imputer",
        holes,
        imputed_value_floats=floats(c, 4),
        replaced_value_float=np.nan,
    )
    c.node(ML + "Imputer", whole, imputed_value_int64s=[9], replaced_value_int64=-1)
    c.node(ML + "Binarizer", x, threshold=0.3)
    c.node(ML + "ArrayFeatureExtractor", x, np.array([3, 0, 1]))
    c.node(ML + "ArrayFeatureExtractor", c.values(6), c.node("Abs", whole))
    c.node(ML + "FeatureVectorizer", x, x, inputdimensions=[2, 6])
    c.node(CONTRIB + "CDist", x, c.values(3, 4), metric="euclidean")
    c.check(*SIZES)


def test_encoders():
    c = Comparison(ml_opset=4)
    x = c.integers("N", 9, low=-2, high=5, dtype=np.int64)
    holes = c.input("N", make=lambda s, _: c.random.choice([np.nan, 0, 1.5, 2], s))
    c.node(ML + "OneHotEncoder", x, cats_int64s=[4, -1, 0])
    op, keys = ML + "LabelEncoder", [5, -2, 3, 0, 1]
    c.node(op, x, keys_int64s=keys, values_int64s=[1, 2, 3, 4, 5], default_int64=-7)
    c.node(op, x, keys_int64s=keys, values_floats=floats(c, 5), default_float=0.5)
    c.node(op, holes, keys_floats=[1.5, np.nan, 0.0], values_int64s=[1, 2, 3])
    c.node(
        op,
        x,
        keys_tensor=numpy_helper.from_array(np.array(keys)),
        values_tensor=numpy_helper.from_array(c.values(5, dtype=np.float64)),
        default_tensor=numpy_helper.from_array(np.array([2.5])),
    )
    for mode, shortest, skips in (("TF", 1, 0), ("IDF", 2, 1), ("TFIDF", 1, 2)):
        c.node(
            "TfIdfVectorizer",
            x,
            mode=mode,
            min_gram_length=shortest,
            max_gram_length=3,
            max_skip_count=skips,
            pool_int64s=[1, 3, 1, 2, 0, 0, 4, 1, 1, 2, 3],
            ngram_counts=[0, 2, 8],
            ngram_indexes=[1, 0, 2, 5, 4, 3],
            weights=floats(c, 6),
        )
    c.check(*SIZES)


def test_unknown_category_fails_the_run():
    c = Comparison()
    x = c.input(2, dtype=np.int64)
    c.node(ML + "OneHotEncoder", x, cats_int64s=[4, 6], zeros=0)
    model = c.compile()
    assert model.run(None, {x: np.array([6, 4])})[0].tolist() == [[0, 1], [1, 0]]
    with pytest.raises(ingot.Error, match="meets 5, which is not a category"):
        model.run(None, {x: np.array([6, 5])})
