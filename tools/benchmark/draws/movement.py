"""Draws of operators that only move elements."""

from __future__ import annotations

import math

import numpy as np

from .draw import Draw


def transpose(d: Draw) -> None:
    shape = d.shape(2)
    rank = len(shape)
    order = d.pick(
        [0, *range(2, rank), 1],
        [0, rank - 1, *range(1, rank - 1)],
        d.random.permutation(rank).tolist(),
    )
    if order == sorted(order):
        order[-2:] = rank - 1, rank - 2
    d.node("Transpose", d.tensor(shape, d.any_type()), perm=order)


def shuffle(d: Draw) -> None:
    batch, channels, *sizes = d.image(2, most=400_000)
    block, dtype = d.pick(2, 2, 3, 4), d.pick("float32", "float32", "float64")
    if d.pick(False, True):
        x = d.input(d.values([batch, channels, *(n * block for n in sizes)], dtype))
        d.node("SpaceToDepth", x, blocksize=block)
    else:
        x = d.picture([batch, channels * block**2, *sizes], dtype)
        d.node("DepthToSpace", x, blocksize=block, mode=d.pick("DCR", "CRD"))


def concat(d: Draw) -> None:
    shape, dtype = d.shape(most=1_000_000), d.any_type()
    parts = [d.tensor(shape, dtype) for _ in range(d.pick(2, 2, 4))]
    d.node("Concat", *parts, axis=d.below(len(shape)))


def cut(d: Draw) -> None:
    shape = d.shape()
    axis = d.pick(*(i for i, size in enumerate(shape) if size > 3))
    x = d.tensor(shape, d.any_type())
    limits = d.pick((1, shape[axis] - 1, 1), (0, shape[axis], 2), (-1, -(2**31), -1))
    start, end, step = (d.constant([value]) for value in limits)
    d.node("Slice", x, start, end, d.constant([axis]), step)


def pad(d: Draw) -> None:
    rank = d.pick(1, 2, 2, 3)
    x = d.picture(d.image(rank), d.pick("float32", "float32", "uint8", "float64"))
    amounts = [0, 0, *[d.pick(1, 3)] * rank] * 2
    d.node("Pad", x, d.constant(amounts), mode=d.pick("constant", "reflect", "edge"))


def tile(d: Draw) -> None:
    shape = d.shape(most=400_000)
    times = [1] * len(shape)
    times[d.below(len(shape))] = d.pick(2, 3, 8)
    d.node("Tile", d.tensor(shape, d.any_type()), d.constant(times))


def gather(d: Draw) -> None:
    shape = d.shape()
    axis = d.pick(0, d.below(len(shape)))
    indices = d.random.integers(0, shape[axis], d.size(shape[axis] * d.pick(0.2, 1)))
    d.node("Gather", d.tensor(shape, d.any_type()), d.input(indices), axis=axis)


def by_elements(d: Draw) -> None:
    shape = d.shape(most=1_000_000)
    axis = d.below(len(shape))
    indices = d.input(np.argsort(d.random.random(shape), axis))
    x = d.input(d.values(shape))
    if d.pick(False, True):
        d.node("GatherElements", x, indices, axis=axis)
    else:
        updates, how = d.input(d.values(shape)), d.pick("none", "add")
        d.node("ScatterElements", x, indices, updates, axis=axis, reduction=how)


def by_tuples(d: Draw) -> None:
    shape = d.shape(2, most=1_000_000)
    depth = 1 + d.below(len(shape))
    places = math.prod(shape[:depth])
    chosen = d.random.permutation(places)[: d.size(places / 4)]
    indices = d.input(np.stack(np.unravel_index(chosen, shape[:depth]), 1))
    x = d.input(d.values(shape))
    if d.pick(False, True):
        d.node("GatherND", x, indices)
    else:
        d.node(
            "ScatterND", x, indices, d.input(d.values([len(chosen), *shape[depth:]]))
        )


FAMILIES = [
    transpose,
    transpose,
    shuffle,
    concat,
    cut,
    pad,
    tile,
    gather,
    by_elements,
    by_tuples,
]
