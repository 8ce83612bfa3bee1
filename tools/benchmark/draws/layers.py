"""Draws of pools, reductions, normalisations, sampling and arithmetic."""

from __future__ import annotations

import math

import numpy as np

from .draw import Draw


def pool(d: Draw) -> None:
    rank = d.pick(1, 2, 2, 2, 3)
    taps, stride = d.pick((2, 2), (3, 2), (3, 1), (5, 1) if rank < 3 else (2, 2))
    d.node(
        d.pick("MaxPool", "AveragePool"),
        d.picture(d.image(rank, least=5)),
        kernel_shape=[taps] * rank,
        strides=[stride] * rank,
        pads=[(taps - 1) // 2] * 2 * rank,
    )


def global_pool(d: Draw) -> None:
    op = d.pick("GlobalAveragePool", "GlobalMaxPool")
    d.node(op, d.picture(d.image(d.pick(1, 2, 2, 3))))


def reduce(d: Draw) -> None:
    shape = d.shape()
    axes = sorted({d.below(len(shape)) for _ in range(d.pick(1, 1, 2))})
    op = d.pick("ReduceSum", "ReduceMean", "ReduceMax", "ReduceL2")
    dtype = d.pick(
        d.float_type(),
        d.float_type(),
        "int64" if op in ("ReduceSum", "ReduceMax") else "float32",
    )
    d.node(op, d.tensor(shape, dtype), d.constant(axes), keepdims=d.below(2))


def argmax(d: Draw) -> None:
    shape = d.shape()
    d.node("ArgMax", d.tensor(shape), axis=d.pick(-1, min(1, len(shape) - 1)))


def softmax(d: Draw) -> None:
    shape = d.shape(2)
    op = d.pick("Softmax", "Softmax", "LogSoftmax")
    d.node(op, d.tensor(shape, d.float_type()), axis=d.pick(-1, -1, 1))


def cumsum(d: Draw) -> None:
    shape = d.shape()
    x = d.tensor(shape, d.pick("float32", "float32", "int64", "float64"))
    d.node("CumSum", x, d.constant(d.below(len(shape))))


def layer_norm(d: Draw) -> None:
    shape, dtype = d.shape(2), d.float_type()
    x = d.input(d.values(shape, dtype), range(len(shape) - 1))
    d.node("LayerNormalization", x, *(d.weight(shape[-1:], dtype) for _ in range(2)))


def image_norm(d: Draw) -> None:
    shape = d.image(d.pick(1, 2, 2, 3))
    op = d.pick("Instance", "Batch", "Group") + "Normalization"
    x = d.picture(shape)
    factors = [
        d.constant(d.random.uniform(0.5, 2, shape[1]), "float32")
        for _ in range(4 if op[0] == "B" else 2)
    ]
    if op[0] == "G":
        d.node(op, x, *factors, num_groups=math.gcd(shape[1], 32))
    else:
        d.node(op, x, *factors)


def resize(d: Draw) -> None:
    rank = d.pick(1, 2, 2, 2, 2, 3)
    mode = d.pick("nearest", "linear", "linear", "cubic" if rank == 2 else "nearest")
    rank = max(rank, 2) if mode == "linear" else rank
    scale = d.pick(0.5, 0.75, 1.5, 2, 2, 4)
    shape = d.image(rank, most=round(2e6 / max(scale, 1) ** rank))
    scales = [1, 1, *[scale] * rank]
    d.node("Resize", d.picture(shape), "", d.constant(scales, "float32"), mode=mode)


def grid_sample(d: Draw) -> None:
    rank = d.pick(2, 2, 2, 3)
    shape = d.image(rank, most=500_000)
    grid = d.random.uniform(-1.05, 1.05, [shape[0], *shape[2:], rank])
    d.node(
        "GridSample",
        d.picture(shape),
        d.input(grid.astype("float32"), range(rank + 1)),
        mode=d.pick("linear", "linear", "nearest", "cubic" if rank == 2 else "linear"),
        padding_mode=d.pick("zeros", "zeros", "border"),
        align_corners=d.below(2),
    )


def roi_align(d: Draw) -> None:
    shape, bins = d.image(2, least=16), d.pick(7, 7, 14)
    count = d.between(4, max(5, min(300, 2e6 / shape[1] / bins**2)))
    corner = d.random.uniform(0, 0.7, (count, 2)) * shape[:1:-1]
    boxes = np.hstack(
        [corner, corner + d.random.uniform(1, min(30, *shape[2:]), (count, 2))]
    )
    d.node(
        "RoiAlign",
        d.picture(shape),
        d.input(boxes.astype("float32")),
        d.input(d.random.integers(0, shape[0], count)),
        output_height=bins,
        output_width=bins,
        sampling_ratio=d.pick(0, 2, 2),
    )


def fourier(d: Draw) -> None:
    length = d.pick(d.size(d.between(64, 60_000)), d.pick(400, 512, 1024))
    if d.below(3) == 0 and length <= 2048:
        signal = d.input(d.values([1, length * d.between(10, 100), 1]), [0, 1])
        window = np.hanning(length).astype("float32")
        d.node("STFT", signal, d.constant(length // 4), d.constant(window))
        return
    parts, rows = d.pick(1, 2), d.between(1, max(2, 100_000 / length))
    x = d.input(d.values([rows, length, parts]), [0, 1])
    d.node("DFT", x, onesided=d.below(2) * (parts == 1))


def activation(d: Draw) -> None:
    op = d.pick(
        "Exp", "Tanh", "Sigmoid", "Erf", "Gelu", "Softplus", "Sin", "Relu", "Abs"
    )
    dtype = (
        d.float_type() if op in ("Exp", "Tanh", "Sigmoid", "Sin", "Abs") else "float32"
    )
    d.node(op, d.tensor(d.shape(), dtype))


def binary(d: Draw) -> None:
    shape, op = d.shape(), d.pick("Add", "Mul", "Div", "Max", "Less")
    dtype = d.pick(d.float_type(), d.float_type(), d.pick("int32", "int64"))
    other = [d.pick(size, size, 1) for size in shape]
    left, right = d.values(shape, dtype), np.abs(d.values(other, dtype)) + 1
    d.node(op, d.input(left), d.input(right, [0] * (other[0] == shape[0])))


def cast(d: Draw) -> None:
    x = d.tensor(d.shape(), d.any_type())
    # float, int32, int64, bool, float16 and double
    d.node("Cast", x, to=d.pick(1, 1, 6, 7, 9, 10, 11))


def quantize(d: Draw) -> None:
    op, dtype = d.pick(("QuantizeLinear", "float32"), ("DequantizeLinear", "uint8"))
    x = d.tensor(d.shape(), dtype)
    d.node(op, x, d.constant(0.03, "float32"), d.constant(128, "uint8"))


FAMILIES = [
    *[pool, reduce, resize] * 2,
    *(global_pool, argmax, softmax, cumsum, layer_norm, image_norm),
    *(grid_sample, roi_align, fourier, activation, binary, cast, quantize),
]
