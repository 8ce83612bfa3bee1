# RUN: %pytest %s
"""A constant gives what the same values give as an input."""

import numpy as np
import pytest
from comparison import Comparison

EDGES = [-np.inf, -1e30, -50, -1, -0.0, 0, 1e-40, 0.5, 1, 50, 1e30, np.inf, np.nan]
UNARY = [
    "Abs",
    "Acos",
    "Acosh",
    "Asin",
    "Asinh",
    "Atan",
    "Atanh",
    "Ceil",
    "Cos",
    "Cosh",
    "Erf",
    "Exp",
    "Floor",
    "Gelu",
    "Log",
    "Neg",
    "Round",
    "Sigmoid",
    "Sin",
    "Sinh",
    "Softplus",
    "Sqrt",
    "Tan",
    "Tanh",
]


def check_both_ways(nodes, *arrays, rtol=0):
    """`nodes(c, *operands)` builds the model."""
    results = []
    for folds in False, True:
        c = Comparison()
        inputs = [
            c.input(*x.shape, dtype=x.dtype, make=lambda *_, x=x: x) for x in arrays
        ]
        nodes(c, *(arrays if folds else inputs))
        results.append(c.compile().run(None, c.feed()))
    for name, running, folded in zip(c.tolerances, *results):
        np.testing.assert_allclose(folded, running, rtol, err_msg=name)
        zeros = running == 0
        assert (np.signbit(folded[zeros]) == np.signbit(running[zeros])).all(), name


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_functions_at_their_edges(dtype):
    def nodes(c, x, y):
        for op in UNARY:
            c.node(op, x)
        c.node("Gelu", x, approximate="tanh")
        for op in "Min", "Max", "Div", "Pow":
            c.node(op, x, y)
        c.node("Mod", x, y, fmod=1)

    # Fused multiply-adds change the last bits.
    check_both_ways(nodes, *np.meshgrid(*[np.array(EDGES, dtype)] * 2), rtol=1e-6)


def test_structured_operations():
    random = np.random.default_rng(0)

    def nodes(c, wide, tall, cube, rows):
        turned = c.node("Transpose", tall)
        c.node("Concat", wide, turned, wide, axis=1)
        c.node("Concat", cube, cube, axis=2)
        c.node("Pad", cube, np.array([1, 0, 2, 0, 3, 1]), np.float32(7))
        c.node("Gather", wide, rows, axis=1)
        c.node("Gather", tall, rows)
        c.node("MatMul", wide, tall)
        c.node("ReduceSum", cube, np.array([0, 2]))
        c.node("ReduceMax", wide, np.array([1]))
        c.node("ReduceSum", wide)
        c.node("CumSum", cube, np.array(1))
        c.node("MaxPool", cube, kernel_shape=[2], pads=[1, 0])
        c.node("Conv", cube, cube, pads=[1, 1])

    shapes = (20, 1100), (1100, 20), (6, 40, 3)
    arrays = [random.integers(1, 9, shape).astype(np.float32) for shape in shapes]
    check_both_ways(nodes, *arrays, random.integers(-1100, 1100, 70))
