# RUN: %pytest %s
"""Quantised operators, against onnxruntime. `atol=1` allows a flipped rounding."""

import ml_dtypes
import numpy as np
import pytest
from comparison import CONTRIB, Comparison

SIZES = {"N": 2, "S": 5}, {"N": 1, "S": 3}


def parameters(c, dtype, *shape, gain=1):
    return c.scales(*shape) * np.float32(gain), c.values(*shape, dtype=dtype) // 2


def test_quantize_and_dequantize():
    c = Comparison()
    x = c.input("N", 6, 10)
    for dtype in (np.uint8, np.int8, np.uint16, np.int16):
        for shape, attributes in (((), {}), ((6,), {}), ((10,), {"axis": -1})):
            given = parameters(c, dtype, *shape)
            y = c.node("QuantizeLinear", x, *given, **attributes)
            c.node("DequantizeLinear", y, *given, **attributes)
    blocks, layout = parameters(c, np.int8, 6, 3), {"axis": 1, "block_size": 4}
    y = c.node("QuantizeLinear", c.input(6, 10), *blocks, **layout)
    c.node("DequantizeLinear", y, *blocks, **layout)
    given = parameters(c, np.uint8)
    y = c.node(CONTRIB + "QuantizeLinear", x, *given)
    c.node(CONTRIB + "DequantizeLinear", y, *given)
    c.node("DynamicQuantizeLinear", x, results=(0, 1, 2))
    zeros = c.input(3, make=lambda sizes, _: np.zeros(sizes))
    c.node("DynamicQuantizeLinear", zeros, results=(0, 1, 2))
    c.check(*SIZES)


def test_products():
    c = Comparison()
    a, real = c.input("N", "S", 20, dtype=np.uint8), c.input("N", "S", 20)
    a_scale, a_zero = parameters(c, np.uint8)
    y, bias = parameters(c, np.uint8, gain=20), c.values(9)
    rows, sums = c.input("S", 20, dtype=np.uint8), c.values(9, dtype=np.int16)
    for dtype, shape in ((np.uint8, ()), (np.int8, (9,))):
        b = c.weights(20, 9, dtype=dtype)
        b_scale, b_zero = parameters(c, dtype, *shape)
        both = a_scale, a_zero, b, b_scale, b_zero
        c.node("MatMulInteger", a, b, a_zero, b_zero)
        c.node("QLinearMatMul", a, *both, *y, atol=1)
        op = CONTRIB + "MatMulIntegerToFloat"
        c.node(op, a, b, a_scale, b_scale)
        c.node(op, a, b, a_scale, b_scale, a_zero, b_zero, bias)
        c.node(CONTRIB + "DynamicQuantizeMatMul", real, b, b_scale)
        c.node(CONTRIB + "DynamicQuantizeMatMul", real, b, b_scale, b_zero, bias)
        c.node(CONTRIB + "QGemm", rows, *both, alpha=0.5)
        c.node(
            CONTRIB + "QGemm",
            *(rows, a_scale, a_zero, b.T, b_scale, b_zero, sums.astype(np.int32), *y),
            transB=1,
            atol=1,
        )
    c.check(*SIZES)


def test_convolutions():
    c = Comparison()
    x = c.input("N", 4, 7, "S", dtype=np.uint8)
    x_parameters, y = parameters(c, np.uint8), parameters(c, np.uint8, gain=20)
    window = {"pads": [1, 1, 0, 1], "strides": [2, 1], "group": 2}
    weights = c.values(6, 2, 3, 3, dtype=np.uint8)
    c.node("ConvInteger", x, weights, x_parameters[1], np.uint8(100), **window)
    signed = c.values(6, 2, 3, 3, dtype=np.int8) // 2, c.scales(6), np.zeros(6, np.int8)
    rest = *x_parameters, *signed, *y, c.values(6, dtype=np.int16).astype(np.int32)
    c.node("QLinearConv", x, *rest, atol=1, **window)
    last = c.input("N", 7, "S", 4, dtype=np.uint8)
    c.node(CONTRIB + "QLinearConv", last, *rest, channels_last=1, atol=1, **window)
    c.node(CONTRIB + "NhwcMaxPool", last, kernel_shape=[3, 2], pads=[1, 0, 1, 1])
    c.check(*SIZES)


def test_lstm():
    c = Comparison()
    x = c.input("S", "N", 6)
    for directions, columns in ((1, ()), (2, (32,))):
        weights = [c.values(directions, k, 32, dtype=np.int8) // 2 for k in (6, 8)]
        shape = directions, *columns
        given = c.scales(*shape) / 2, np.zeros(shape, np.int8)
        c.node(
            CONTRIB + "DynamicQuantizeLSTM",
            *(x, *weights, c.values(directions, 64), None, None, None, None),
            *given * 2,
            results=(0, 1, 2),
            hidden_size=8,
            direction="forward" if directions == 1 else "bidirectional",
            atol=5e-3,
        )
    c.check(*SIZES)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_qlinear_family(dtype):
    c = Comparison()
    x = c.input("N", 4, 6, "S", dtype=dtype), *parameters(c, dtype)
    other = c.input("N", 4, 6, "S", dtype=dtype), *parameters(c, dtype)
    row = c.input("S", dtype=dtype), *parameters(c, dtype)
    y = parameters(c, dtype)

    def node(op, *operands, **attributes):
        c.node(f"{CONTRIB}QLinear{op}", *operands, atol=1, **attributes)

    node("Add", *x, *row, *y)
    node("Mul", *x, *other, *y)
    node("Sigmoid", *x, *y)
    node("LeakyRelu", *x, *y, alpha=0.2)
    node("Concat", *y, *x, *other, axis=-2)
    node("Where", c.integers(6, 1, high=1, dtype=bool), *x, *other, *y)
    unit = np.float32(1 / 256), dtype(np.iinfo(dtype).min)
    node("Softmax", *x, *unit, axis=1, opset=13)
    node("Softmax", *x, *unit, axis=2, opset=11)
    for last in (0, 1):
        node("GlobalAveragePool", *x, *y, channels_last=last)
        window = {"kernel_shape": [3, 2], "pads": [1, 0, 1, 0], "strides": [2, 1]}
        node("AveragePool", *x, *y, channels_last=last, **window)
    c.check(*SIZES)


def test_qlinear_reduce_mean():
    """onnxruntime has no kernel for it."""
    c = Comparison()
    x = c.input(2, 2, dtype=np.uint8)
    given = np.float32(0.5), np.uint8(10), np.float32(0.25), np.uint8(1)
    c.node(CONTRIB + "QLinearReduceMean", x, *given, axes=[1], keepdims=0)
    (y,) = c.compile().run(None, {x: np.array([[10, 14], [20, 21]], np.uint8)})
    assert y.tolist() == [5, 22]


def test_blocks():
    c = Comparison()
    x = c.input("N", "S", 80)
    layout = {"K": 80, "N": 6, "block_size": 32, "atol": 1e-4}
    op = CONTRIB + "MatMulNBits"
    for bits in (2, 4, 8):
        weights = c.values(6, 3, 4 * bits, dtype=np.uint8), c.scales(6, 3)
        zeros = c.values(6, (3 * bits + 7) // 8, dtype=np.uint8)
        c.node(op, x, *weights, bits=bits, **layout)
        c.node(op, x, *weights, zeros, None, c.values(6), bits=bits, **layout)
    packed = c.values(6, 3, 16, dtype=np.uint8)
    c.node(op, x, packed, c.scales(18), c.values(18), bits=4, **layout)
    c.node(op, x, c.input(6, 3, 16, dtype=np.uint8), c.scales(18), bits=4, **layout)
    groups = c.random.integers(0, 2, 64).astype(np.int32)
    layout["K"] = 64
    operands = c.input("S", 64), packed[:, :2], c.scales(12), None, groups
    c.node(op, *operands, bits=4, **layout)

    op, ids = CONTRIB + "GatherBlockQuantized", c.integers("N", "S", high=6)
    table = c.values(7, 24, dtype=np.uint8)
    c.node(op, table, ids, c.scales(7, 3), block_size=16)
    c.node(op, table, ids, c.scales(7, 2), table[:, :1], block_size=32)
    c.node(op, table, ids, c.scales(7, 2), block_size=16, bits=8)
    nibbles = c.random.integers(-8, 8, (7, 20)).astype(ml_dtypes.int4)
    c.node(op, nibbles, ids, c.scales(7, 2), nibbles[:, :2], block_size=16)
    c.node(op, nibbles, ids, c.scales(7, 2), block_size=16, gather_axis=1)
    c.check(*SIZES)
