"""Draws of operators that choose elements by their values."""

from __future__ import annotations

import numpy as np

from .draw import Draw


def top_k(d: Draw) -> None:
    shape = d.shape(most=500_000)
    axis = d.pick(-1, -1, -1, d.below(len(shape)))
    k = min(shape[axis], d.pick(1, 5, 50, 1000, shape[axis]))
    x = d.tensor(shape, d.pick(*["float32"] * 5, "float64", "int64"))
    d.node("TopK", x, d.constant([k]), results=2, axis=axis, largest=d.pick(1, 1, 0))


def unique(d: Draw) -> None:
    count = d.size(d.between(3000, 300_000))
    values = d.random.integers(0, d.between(2, count), count)
    x = d.input(values.astype(d.pick("int64", "int64", "float32")))
    d.node("Unique", x, results=d.pick(1, 4), sorted=d.pick(1, 1, 0))


def non_zero(d: Draw) -> None:
    mask = d.random.random(d.shape(most=1_000_000)) < d.pick(0.01, 0.1, 0.5)
    d.node("NonZero", d.input(mask.astype(d.pick("bool", "float32"))))


def suppression(d: Draw) -> None:
    boxes, classes = d.size(d.between(300, 10_000)), d.pick(1, 1, 20, 80)
    corner = d.random.uniform(0, 600, (1, boxes, 2))
    corners = np.concatenate(
        [corner, corner + d.random.uniform(20, 150, corner.shape)], 2
    )
    scores = d.random.random((1, classes, boxes)) ** d.pick(1, 30)
    d.node(
        "NonMaxSuppression",
        d.input(corners.astype("float32"), [0, 1]),
        d.input(scores.astype("float32"), [0, 2]),
        d.constant([d.pick(100, 300)]),
        d.constant([0.5], "float32"),
        d.constant([0.25], "float32"),
    )


FAMILIES = [top_k, unique, non_zero, suppression]
