# RUN: %pytest %s
"""What onnxruntime's optimisers fuse, against onnxruntime."""

import ingot
import numpy as np
import pytest
from comparison import CONTRIB, Comparison

SIZES = {"N": 2, "S": 5}, {"N": 1, "S": 1}


def test_activations_and_products():
    c = Comparison()
    x, bias = c.input("N", "S", 20), c.values(20)
    c.node(CONTRIB + "Gelu", x)
    c.node(CONTRIB + "BiasGelu", x, bias)
    c.node(CONTRIB + "FastGelu", x)
    c.node(CONTRIB + "FastGelu", x, bias)
    c.node(CONTRIB + "QuickGelu", x)
    c.node(CONTRIB + "QuickGelu", x, alpha=1.0)

    c.node(CONTRIB + "FusedMatMul", x, c.values(20, 3), alpha=0.5)
    c.node(CONTRIB + "FusedMatMul", x, x, transB=1)
    c.node(CONTRIB + "TransposeMatMul", x, x, transA=1)
    cube = c.input(4, 2, 3, 4)
    c.node(CONTRIB + "FusedMatMul", cube, cube, transBatchA=1, transBatchB=1, transB=1)

    rows, weights = c.input("S", 7), c.values(20, 7)
    for name, parameters in {
        "Relu": [],
        "Tanh": [],
        "Sigmoid": [],
        "Softplus": [],
        "Softsign": [],
        "LeakyRelu": [0.1],
        "Elu": [0.7],
        "ThresholdedRelu": [0.3],
        "HardSigmoid": [0.2, 0.4],
        "ScaledTanh": [1.5, 0.4],
        "ParametricSoftplus": [1.5, 0.4],
    }.items():
        named = dict(zip(("activation_alpha", "activation_beta"), parameters))
        c.node(
            CONTRIB + "FusedGemm",
            *(rows, weights, bias),
            transB=1,
            beta=0.5,
            activation=name,
            **named,
        )

    image, filters = c.input("N", 4, 6, "S"), c.values(6, 2, 3, 3)
    window = {"group": 2, "pads": [1, 1, 1, 1]}
    c.node(CONTRIB + "FusedConv", image, filters, activation="Relu", **window)
    c.node(
        CONTRIB + "FusedConv",
        *(image, filters, c.values(6), c.input("N", 6, 6, "S")),
        activation="Clip",
        activation_params=[-1.0, 2.0],
        **window,
    )
    c.check(*SIZES)


def test_normalizations():
    c = Comparison()
    x, skip = c.input("N", "S", 24), c.input("N", "S", 24)
    gamma, beta, bias = c.values(24), c.values(24), c.values(24)
    op = CONTRIB + "SkipLayerNormalization"
    c.node(op, x, skip, gamma)
    c.node(op, x, skip, gamma, beta, bias, results=(0, 3), epsilon=0.1)
    c.node(op, x, c.input(1, "S", 24), gamma, None, bias)
    c.node(op, x, c.input("S", 24), gamma, beta)
    op = CONTRIB + "SkipSimplifiedLayerNormalization"
    c.node(op, x, skip, gamma, epsilon=1e-6)
    c.node(op, x, skip, gamma, bias, results=(0, 3), epsilon=0.1)
    c.node("SimplifiedLayerNormalization", x, gamma, results=(0, 1))
    c.node("SimplifiedLayerNormalization", c.input("N", 3, 8), c.values(3, 8), axis=1)
    c.check(*SIZES)


def test_embeddings():
    c = Comparison()
    ids, segments = c.integers("N", "S", high=29), c.integers("N", "S", high=1)
    mask = c.integers("N", "S", high=1)
    words, positions, kinds = c.values(30, 16), c.values(8, 16), c.values(2, 16)
    affine = c.values(16), c.values(16)
    op = CONTRIB + "EmbedLayerNormalization"
    c.node(op, ids, None, words, positions, None, *affine, results=(0, 1))
    full = ids, segments, words, positions, kinds, *affine, mask
    c.node(op, *full, results=(0, 1, 2), epsilon=0.01)
    c.node(op, *full, c.integers("N", "S", high=7), results=(0, 1))
    c.node(op, *full, c.integers(1, "S", high=7), results=(0, 1))

    tensors = [c.values(*x.shape, dtype=np.uint8) for x in full[2:7]]
    c.node(
        CONTRIB + "QEmbedLayerNormalization",
        *(ids, segments, *tensors, mask),
        *(c.scales() for _ in tensors),
        *(c.values(dtype=np.uint8) for _ in tensors),
        results=(0, 1),
    )
    c.check(*SIZES)
    with pytest.raises(ingot.Error, match="embeds 9 positions with a table of 8"):
        c.compile().run(None, c.feed(N=1, S=9))


def test_second_parameter_of_an_activation_alone():
    c = Comparison()
    identity = np.eye(3, dtype=np.float32)
    activation = {"activation": "HardSigmoid", "activation_beta": 0.25}
    c.node(CONTRIB + "FusedGemm", c.input(2, 3), identity, **activation)
    feed = c.feed()
    (y,) = c.compile().run(None, feed)
    np.testing.assert_allclose(y, np.clip(0.2 * feed["input0"] + 0.25, 0, 1), atol=1e-6)


def test_unknown_activation_is_refused():
    c = Comparison()
    c.node(CONTRIB + "FusedGemm", c.input(2, 3), c.values(3, 3), activation="Cube")
    with pytest.raises(ingot.Error, match="activation 'Cube'"):
        c.compile()


def test_input_of_a_later_version_is_refused():
    c = Comparison()
    x = c.input(3)
    c.node(CONTRIB + "QuickGelu", x, None, x)
    with pytest.raises(ingot.Error, match="input 2, 'input0', which is not supported"):
        c.compile()
