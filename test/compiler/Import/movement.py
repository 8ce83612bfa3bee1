# RUN: %pytest %s
"""Operators that move elements, at dynamic sizes that the backend suite lacks."""

import itertools

import ingot
import numpy as np
import pytest
from comparison import Comparison

BIG = np.iinfo(np.int64).max


def ints(*values):
    return np.array(values, np.int64)


def given(c, name, count):
    """An int64 input whose elements are listed among the sizes."""
    return c.input(count, dtype=np.int64, make=lambda _, dims: dims[name])


def test_slice_with_constant_bounds():
    c = Comparison()
    x = c.input("n")
    for start, end, step in itertools.product(
        [-3, 2, BIG], [-BIG - 1, -2, 4, 2**31 - 2], [-2, 1, 3]
    ):
        c.node("Slice", x, ints(start), ints(end), ints(0), ints(step))
    c.check(*({"n": n} for n in (0, 1, 2, 3, 5, 9)))


def test_slice_with_run_time_bounds():
    c = Comparison()
    c.node(
        "Slice",
        c.input("n", 3),
        *(given(c, name, 1) for name in ("start", "end", "axis", "step")),
    )
    bounds = [-BIG - 1, -4, -1, 0, 2, 7, BIG - 1]
    c.check(
        *(
            {"n": n, "start": [start], "end": [end], "axis": [axis], "step": [step]}
            for n, start, end, axis, step in itertools.product(
                [0, 5], bounds, bounds, [0, -1], [-2, 1, 3]
            )
        )
    )


def test_reshape_with_a_run_time_shape():
    c = Comparison()
    c.node("Relu", c.node("Reshape", c.input("n", 6), given(c, "to", 3)))
    c.check(
        *({"n": 4, "to": to} for to in ([0, -1, 2], [2, 0, 2], [-1, 1, 1], [1, 24, 1]))
    )
    model = c.compile()
    for to in (
        [-1, -1, 2],
        [5, -1, 1],
        [2, 2, 0],
        [-2, -2, 6],
        [2, 2, 2],
        [2**62, 4, 6],
    ):
        with pytest.raises(ingot.Error):
            model.run(None, c.feed(n=4, to=to))


def test_run_time_axes():
    c = Comparison()
    x, axes = c.input("n", 3, "m"), given(c, "axes", 2)
    c.node("Squeeze", c.node("Unsqueeze", x, axes), axes)
    for op in ("ReduceMean", "ReduceLogSumExp"):
        c.node(op, x, axes, keepdims=0)
    c.check(*({"n": 2, "m": 5, "axes": axes} for axes in ([0, 1], [2, 0], [-1, -2])))
    with pytest.raises(ingot.Error, match="distinct axes"):
        c.compile().run(None, c.feed(n=2, m=5, axes=[1, 1]))


def test_pad():
    c = Comparison()
    x, pads = c.input("n", "m"), given(c, "pads", 4)
    for mode in ("constant", "edge", "reflect", "wrap"):
        c.node("Pad", x, ints(2, 0, 1, 2), mode=mode)
        c.node("Pad", x, pads, mode=mode)
    c.check(
        {"n": 3, "m": 20, "pads": [0, 1, 2, 0]},
        {"n": 5, "m": 3, "pads": [4, 0, 0, 2]},
        reference=True,
    )


def test_indexing():
    c = Comparison()
    x = c.input("n", 4, "m")
    indices = c.integers("n", 2, "m", low=-4, high=3, dtype=np.int64)
    c.node("GatherElements", x, indices, axis=1)
    c.node("ScatterElements", x, indices, c.input("n", 2, "m"), axis=1, reduction="add")
    rows = c.integers("n", 3, 1, low=-4, high=3, dtype=np.int64)
    c.node("GatherND", x, rows, batch_dims=1)
    c.node(
        "ScatterND",
        x,
        ints(0, -1, 0, 3).reshape(2, 2),
        c.input(2, "m"),
        reduction="max",
    )
    c.node("OneHot", indices, ints(3), np.float32([-1, 2]), axis=1)
    c.node("Tile", x, ints(2, 1, 3))
    c.node("Trilu", x, np.int64(-1))
    c.node("CumSum", x, np.int64(1), exclusive=1, reverse=1)
    c.node("ArgMax", x, axis=-1, select_last_index=1)
    c.check({"n": 1, "m": 1}, {"n": 3, "m": 37})
