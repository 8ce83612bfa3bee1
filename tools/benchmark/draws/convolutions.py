"""Draws of convolutions and products."""

from __future__ import annotations

import math

from .draw import Draw


def convolve(d: Draw, channels: int, filters: int, groups: int) -> None:
    rank = d.pick(1, 2, 2, 2, 3)
    taps = d.pick(
        *{1: (1, 3, 5, 7, 16, 31, 128), 2: (1, 3, 3, 3, 5, 7), 3: (1, 3, 3)}[rank]
    )
    kernel = [taps] * rank
    if rank > 1 and d.below(6) == 0:
        kernel = [1] * rank
        kernel[d.below(rank)] = d.pick(3, 7, 25)
    stride, dilation = d.pick((1, 1), (1, 1), (1, 1), (2, 1), (1, 2))
    batch = d.pick(1, 1, 1, 2, 8)
    work = math.prod(kernel) * channels // groups * filters
    pixels = min(
        d.between(5e6, 5e8) / work * stride**rank, 2e6 / max(channels, filters)
    )
    d.node(
        "Conv",
        d.picture([batch, channels, *d.extents(rank, pixels / batch, 7)]),
        d.weight([filters, channels // groups, *kernel]),
        d.weight([filters]),
        group=groups,
        strides=[stride] * rank,
        dilations=[dilation] * rank,
        pads=[size // 2 * dilation for size in kernel] * 2,
    )


def conv(d: Draw) -> None:
    convolve(d, d.channels(256), d.channels(256), 1)


def grouped_conv(d: Draw) -> None:
    groups = d.pick(2, 4, 8, 16, 32)
    convolve(
        d,
        groups * d.channels(512 // groups),
        groups * d.channels(512 // groups),
        groups,
    )


def depthwise_conv(d: Draw) -> None:
    channels = max(d.channels(), 2)
    convolve(d, channels, channels * d.pick(1, 1, 1, 2, 4), channels)


def conv_transpose(d: Draw) -> None:
    rank = d.pick(1, 2, 2, 3)
    channels, filters = d.channels(256), d.channels(128)
    taps, stride = d.pick((2, 2), (3, 2), (4, 2), (16, 8) if rank == 1 else (3, 1))
    pixels = min(
        d.between(5e6, 3e8) / (taps**rank * channels * filters),
        2e6 / max(channels, filters * stride**rank),
    )
    d.node(
        "ConvTranspose",
        d.picture([1, channels, *d.extents(rank, pixels, 4)]),
        d.weight([channels, filters, *[taps] * rank]),
        strides=[stride] * rank,
        pads=[(taps - stride) // 2] * 2 * rank,
    )


def deform_conv(d: Draw) -> None:
    channels, filters = d.channels(128), d.channels(128)
    sizes = d.extents(2, d.between(2e4, 3e5) / max(channels, 8), 4)
    d.node(
        "DeformConv",
        d.picture([1, channels, *sizes]),
        d.weight([filters, channels, 3, 3]),
        d.picture([1, 18, *sizes]),
        pads=[1] * 4,
    )


def quantized_conv(d: Draw) -> None:
    channels, taps = d.channels(256), d.pick(1, 3, 3)
    groups, filters = d.pick((1, d.channels(256)), (channels, channels))
    pixels = min(
        d.between(1e7, 5e8) / (taps**2 * channels // groups * filters),
        2e6 / max(channels, filters),
    )
    weights = d.values([filters, channels // groups, taps, taps], "int8") - 50
    d.node(
        "QLinearConv",
        d.picture([1, channels, *d.extents(2, pixels, 7)], "uint8"),
        *(d.constant(0.02, "float32"), d.constant(50, "uint8")),
        *(d.constant(weights), d.constant(0.01, "float32"), d.constant(0, "int8")),
        *(d.constant(0.3, "float32"), d.constant(128, "uint8")),
        group=groups,
        pads=[taps // 2] * 4,
    )


def product_sizes(d: Draw, most: float) -> tuple[int, int, int]:
    k, n = (d.size(d.between(d.pick(1, 16, 64), 3072)) for _ in range(2))
    return d.size(min(d.between(most / 300, most) / k / n, 2e6 / max(k, n))), n, k


def matmul(d: Draw) -> None:
    m, n, k = product_sizes(d, 5e8)
    dtype = d.float_type()
    d.node("MatMul", d.tensor([m, k], dtype), d.weight([k, n], dtype))


def batched_matmul(d: Draw) -> None:
    batch = d.pick([], [d.between(2, 64)], [d.pick(1, 2), 12])
    m, n, k = (
        d.size(d.between(d.pick(1, 16), 1500 / math.prod(batch) ** 0.4))
        for _ in range(3)
    )
    dtype = d.pick(*["float32"] * 6, "float64", "int32")
    left, right = (d.values([*batch, *s], dtype) for s in ((m, k), (k, n)))
    d.node(
        "MatMul",
        d.input(left, range(len(batch) + 1)),
        d.input(right, range(len(batch))),
    )


def gemm(d: Draw) -> None:
    m, n, k = product_sizes(d, 3e8)
    swaps = d.below(4) == 0
    d.node(
        "Gemm",
        d.input(d.values([k, m] if swaps else [m, k]), [swaps]),
        d.weight([n, k]),
        d.weight([n]),
        transA=int(swaps),
        transB=1,
    )


def integer_matmul(d: Draw) -> None:
    m, n, k = product_sizes(d, 1e9)
    weights = d.values([k, n], "int8") - 50
    d.node(
        "MatMulInteger",
        d.tensor([m, k], "uint8"),
        d.constant(weights),
        d.constant(7, "uint8"),
    )


def attention(d: Draw) -> None:
    heads, depth, keys = (
        d.pick(1, 4, 12),
        d.pick(16, 32, 40, 64, 128),
        d.size(d.between(30, 1000)),
    )
    queries = d.pick(1, keys, keys, keys)
    operands = (
        d.input(d.values([1, heads, n, depth]), [0, 2]) for n in (queries, keys, keys)
    )
    d.node("Attention", *operands, is_causal=d.below(2) * (queries > 1))


def recurrent(d: Draw) -> None:
    op, gates = d.pick(("LSTM", 4), ("GRU", 3))
    width, hidden = d.channels(), max(d.channels(), 8)
    ways, batch = d.pick(1, 2), d.pick(1, 1, 4, 32)
    d.node(
        op,
        d.tensor([d.between(4, 100), batch, width]),
        d.constant(d.values([ways, gates * hidden, width]) / width**0.5),
        d.constant(d.values([ways, gates * hidden, hidden]) * 0.5 / hidden**0.5),
        hidden_size=hidden,
        direction=["forward", "bidirectional"][ways - 1],
    )


FAMILIES = [
    *[conv] * 4,
    *[grouped_conv, depthwise_conv, matmul, batched_matmul] * 2,
    *(conv_transpose, deform_conv, quantized_conv),
    *(gemm, integer_matmul, attention, recurrent),
]
