# RUN: %pytest %s
"""Loops that run on bundles of vectors are right at every length."""

import numpy as np
from comparison import Comparison
from onnx import TensorProto


def test_every_length():
    c = Comparison()
    x, y = c.input(3, "w"), c.input("w")
    for op in ("Exp", "Tanh", "Erf", "Sigmoid", "Gelu"):
        c.node(op, x)
    c.node("Gelu", x, approximate="tanh")
    c.node("ReduceSumSquare", x, np.array([1]))

    before = set(c.tolerances)
    whole = c.node("Cast", c.integers(3, "w", high=3), to=TensorProto.FLOAT)
    gate = c.node("Sigmoid", c.node("Sub", whole, y))
    chosen = c.node("Where", c.node("Less", x, y), gate, c.node("Abs", x))
    fused = c.node("Max", chosen, c.node("Neg", y))
    c.tolerances = dict.fromkeys([*before, fused], 2e-5)
    c.check(*({"w": width} for width in range(1, 70)))
