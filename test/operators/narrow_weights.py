# RUN: %pytest %s
"""Weights of 16 bits or fewer keep their size, and give float32's results."""

import json
import re

import ingot
import ml_dtypes
import numpy as np
import onnx
import pytest
from comparison import CONTRIB, Comparison
from harness import run
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator

SIZES = {"M": 1}, {"M": 2}, {"M": 7}, {"M": 150}
K, N = 203, 80


def count_weight_bytes(c, tmp_path, *options):
    onnx.save(c.model(), tmp_path / "model.onnx")
    run("compile", tmp_path / "model.onnx", "-o", tmp_path / "m", *options)
    return int(re.search(r"M_WEIGHT_BYTES (\d+)", (tmp_path / "m/m.h").read_text())[1])


def list_calls(c, tmp_path, *options):
    count_weight_bytes(c, tmp_path, *options)
    return re.findall(r"(\w+)\(env", (tmp_path / "m/m_kernels.cpp").read_text())


def check_within(error, c, tmp_path, option):
    """On each instruction set, with equal results on one thread and on two."""
    run("compile", tmp_path / "model.onnx", "-o", tmp_path / "lib.so", option)
    for dims in SIZES:
        feed = c.feed(**dims)
        expected = ReferenceEvaluator(c.model()).run(None, feed)
        for isa in ("baseline", "avx2", None):
            alone, shared = (
                ingot.load(tmp_path / "lib.so", threads, isa=isa).run(None, feed)
                for threads in (1, 2)
            )
            for got, again, want in zip(alone, shared, expected, strict=True):
                assert np.linalg.norm(got - want) <= error * np.linalg.norm(want)
                np.testing.assert_array_equal(got, again)


def use_weights(c, make):
    """In a product, a convolution and a table. Gives the number of weights."""
    rows = c.integers("M", high=99, dtype=np.int64)
    results = [
        c.node("MatMul", c.input("M", K), make(K, N)),
        c.node("Conv", c.input(1, 9, "M", 3), make(N, 9, 3, 3), pads=[1] * 4),
        c.node("Gather", make(100, N), rows),
    ]
    c.tolerances = dict.fromkeys(results, 2e-4)
    return N * (K + 81 + 100)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_half_weights(dtype, tmp_path):
    c = Comparison()
    count = use_weights(
        c,
        lambda *shape: c.node(
            "Cast", c.values(*shape).astype(dtype), to=TensorProto.FLOAT
        ),
    )
    c.check(*SIZES, reference=True)
    assert count_weight_bytes(c, tmp_path) < 2.1 * count


def test_sliced_columns_stay_narrow(tmp_path):
    c = Comparison()
    weights = c.node("Cast", c.values(K, N).astype(np.float16), to=TensorProto.FLOAT)
    product = c.node("MatMul", c.input("M", K), weights)
    c.tolerances = {c.node("Slice", product, [0], [N - 3], [1]): 2e-4}
    c.check(*SIZES, reference=True)
    assert count_weight_bytes(c, tmp_path) < 2.1 * K * N


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_8_bit_weights(dtype, tmp_path):
    c = Comparison()

    def make(*shape):
        axis = shape.index(N)
        return c.node(
            "DequantizeLinear",
            c.values(*shape, dtype=dtype),
            c.scales(N),
            c.values(N, dtype=dtype),
            axis=axis,
        )

    count = use_weights(c, make)
    c.check(*SIZES, reference=True)
    assert count_weight_bytes(c, tmp_path) < 1.2 * count


SMALL_FLOATS = [
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e4m3fnuz,
    ml_dtypes.float8_e5m2,
    ml_dtypes.float8_e5m2fnuz,
    ml_dtypes.float4_e2m1fn,
]


@pytest.mark.parametrize("dtype", SMALL_FLOATS)
def test_small_float_weights(dtype, tmp_path):
    c = Comparison(opset=23)
    bits = ml_dtypes.finfo(dtype).bits
    codes = np.arange(1 << bits, dtype=np.uint8).view(dtype)
    finite = codes[np.isfinite(codes.astype(np.float32))]
    weights, scales = np.resize(finite, (K, N)), c.scales(N)
    rows = c.integers("M", high=K - 1, dtype=np.int64)
    x = c.input("M", K, make=lambda shape, _: np.eye(*shape))
    results = [
        c.node("MatMul", x, c.node("DequantizeLinear", weights, scales)),
        c.node("MatMul", x, c.node("Cast", weights[::-1], to=TensorProto.FLOAT)),
        c.node("Gather", c.node("DequantizeLinear", weights[:, ::-1], scales), rows),
    ]
    c.tolerances = dict.fromkeys(results, 0)
    c.check(*SIZES, reference=True)
    assert count_weight_bytes(c, tmp_path) < 1.15 * 3 * K * N * bits / 8


def test_small_float_weights_that_are_not_finite():
    c = Comparison()
    weights = c.values(K, N).astype(ml_dtypes.float8_e5m2)
    weights[3, :3] = [np.inf, -np.inf, np.nan]
    widened = c.node("Cast", weights, to=TensorProto.FLOAT)
    c.tolerances = {c.node("MatMul", c.input("M", K), widened): 2e-4}
    c.check(*SIZES, reference=True)


@pytest.mark.parametrize("width", [128, 77])
def test_4_bit_tables(width, tmp_path):
    c = Comparison()
    blocks, op = -(-width // 32), CONTRIB + "GatherBlockQuantized"
    rows, others = (c.integers("M", high=K - 1, dtype=np.int64) for _ in range(2))
    signed = (c.values(K, width, dtype=np.int8) // 16).astype(ml_dtypes.int4)
    operands = c.name(signed), c.name(c.scales(K, blocks))
    table = c.node("DequantizeLinear", *operands, axis=1, block_size=32)
    del c.tolerances[table]
    c.node("Gather", table, rows)
    c.node("Gather", table, others)
    packed = c.values(K, -(-width // 2), dtype=np.uint8)
    c.node(op, packed, rows, c.scales(K, blocks), block_size=32)
    c.check(*SIZES)
    assert count_weight_bytes(c, tmp_path) < 2 * 0.7 * K * width


def test_4_bit_weights(tmp_path):
    c = Comparison()
    x, blocks = c.input("M", K), -(-K // 32)
    for zeros in (None, c.values(N, (blocks + 1) // 2, dtype=np.uint8)):
        weights = c.values(N, blocks, 16, dtype=np.uint8), c.scales(N, blocks), zeros
        c.node(CONTRIB + "MatMulNBits", x, *weights, K=K, N=N, bits=4, block_size=32)
    signed = (c.values(K, N, dtype=np.int8) // 16).astype(ml_dtypes.int4)
    weights = c.node(
        "DequantizeLinear", signed, c.scales(-(-K // 64), N), axis=0, block_size=64
    )
    del c.tolerances[weights]
    c.node("MatMul", x, weights)
    c.check(*SIZES)
    assert count_weight_bytes(c, tmp_path) < 3 * 0.8 * K * N


def test_input_is_rounded_only_where_the_file_asks():
    c = Comparison()
    x, blocks = c.input("M", K), -(-K // 32)
    for zeros in (None, c.values(N, (blocks + 1) // 2, dtype=np.uint8)):
        weights = c.values(N, blocks, 16, dtype=np.uint8), c.scales(N, blocks), zeros
        for level in (0, 4):
            sizes = {"K": K, "N": N, "bits": 4, "block_size": 32}
            c.node(CONTRIB + "MatMulNBits", x, *weights, **sizes, accuracy_level=level)
    feed = c.feed(M=5)
    got, want = c.compile().run(None, feed), c.onnxruntime().run(None, feed)
    for exact in (0, 2):
        np.testing.assert_allclose(got[exact], want[exact], atol=2e-5)
        error = np.linalg.norm(got[exact + 1] - want[exact])
        assert 1e-3 < error / np.linalg.norm(want[exact]) < 1e-2


@pytest.mark.parametrize(
    ("option", "size", "error"),
    [
        ("--weights-type=f16", 2.1, 5e-4),
        ("--weights-type=int8", 1.2, 1e-2),
        ("--precision=bf16", 2.6, 5e-3),
    ],
)
def test_shrinking_on_request(option, size, error, tmp_path):
    c = Comparison()
    count = use_weights(c, c.values)
    assert count_weight_bytes(c, tmp_path) >= 4 * count
    assert count_weight_bytes(c, tmp_path, option) < size * count
    check_within(error, c, tmp_path, option)


def test_rounded_intermediates(tmp_path):
    c = Comparison()
    rows, image, results = c.input("M", K), c.input(1, 40, "M", 3), []
    for width in (N, N + 1):
        hidden = c.node("Relu", c.node("MatMul", rows, c.values(K, width)))
        results.append(c.node("MatMul", hidden, c.values(width, 35)))
        hidden = c.node("Relu", c.node("Conv", image, c.values(width, 40, 1, 1)))
        weights = c.values(35, width, 3, 3)
        results.append(c.node("Conv", hidden, weights, strides=[2, 2], pads=[1] * 4))
    c.tolerances = dict.fromkeys(results, 0)
    calls = list_calls(c, tmp_path, "--precision=bf16")
    assert calls.count("MatMulRounded") == calls.count("ConvRounded") == 1
    check_within(5e-3, c, tmp_path, "--precision=bf16")


@pytest.mark.parametrize(("depth", "keys"), [(32, 64), (7, 37), (1, 2)])
def test_rounded_attention(depth, keys, tmp_path):
    c = Comparison()
    scores = c.node("MatMul", c.input(3, "M", depth), c.input(3, depth, keys))
    weights = c.node("Softmax", c.node("Mul", scores, np.float32(depth**-0.5)))
    c.tolerances = {c.node("MatMul", weights, c.input(3, keys, 70)): 0}
    assert "AttentionPairs" in list_calls(c, tmp_path, "--precision=bf16")
    check_within(6e-3, c, tmp_path, "--precision=bf16")


def test_weights_beyond_float16_stay_wide(tmp_path):
    c = Comparison()
    c.node("MatMul", c.input("M", K), c.values(K, N) * 1e6)
    assert count_weight_bytes(c, tmp_path, "--weights-type=f16") == 4 * K * N
    assert (
        json.loads(run("inspect", tmp_path / "model.onnx", "--json"))["weight_bytes"]
        == 4 * K * N
    )
