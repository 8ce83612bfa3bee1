# RUN: %pytest %s
"""Shapes and types that have a path of their own, so as not to be slow."""

import re
import subprocess

import numpy as np
import onnx
import pytest
from comparison import Comparison


def count_calls(c, tmp_path):
    """How often the schedule has each tuned kernel."""
    onnx.save(c.model(), tmp_path / "model.onnx")
    option = f"--import=model={tmp_path / 'model.onnx'}"
    command = ["ingot-opt", option, "/dev/null", "--optimize", "--schedule"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return lambda kernel: len(re.findall(rf"rt\.{kernel}\(", text))


def test_volumes(tmp_path):
    c = Comparison()
    x = c.input("n", 16, "d", "h", "w")
    pads = {"pads": [1] * 6, "atol": 1e-4}
    y = c.node("Relu", c.node("Conv", x, c.values(32, 16, 3, 3, 3) / 20, **pads))
    y = c.node("Conv", y, c.values(32, 1, 3, 3, 3) / 5, group=32, **pads)
    c.node("Conv", y, c.values(40, 32, 3, 3, 3) / 30, strides=[2, 1, 2], **pads)
    count = count_calls(c, tmp_path)
    assert [count(f"conv_{k}") for k in ("winograd", "depthwise", "planar")] == [1] * 3
    c.check({"n": 2, "d": 3, "h": 9, "w": 21}, {"n": 1, "d": 1, "h": 1, "w": 1})


def test_the_workspace_of_a_volume_does_not_grow_with_it(tmp_path):
    c = Comparison()
    x = c.input(1, 8, 128, 128, 128)
    c.node("Conv", x, c.values(8, 8, 3, 3, 3), pads=[1] * 6)
    c.node("Conv", x, c.input(8, 2, 3, 3, 3), pads=[1] * 6, group=4)
    onnx.save(c.model(), tmp_path / "model.onnx")
    command = ["ingot", "compile", "model.onnx", "--emit=source", "-o", "out"]
    subprocess.run([*command, "--max-ram=1000000"], cwd=tmp_path, check=True)


def test_few_channels():
    c = Comparison()
    x, line = c.input("n", 12, "h", "w"), c.input("n", 8, "w")
    for filters, groups in (1, 1), (3, 1), (24, 12), (4, 4), (30, 2):
        weights = c.values(filters, 12 // groups, 3, 2) / 4
        y = c.node("Conv", x, weights, c.values(filters), group=groups, pads=[1] * 4)
        c.node("Conv", c.node("Tanh", y), c.values(5, filters, 1, 3), pads=[0, 1] * 2)
    c.node("Conv", line, c.values(8, 4, 128) / 20, group=2, pads=[64, 64])
    c.node("Conv", line, c.input(6, 8, 5), dilations=[9], pads=[18, 18], strides=[2])
    c.node("ConvTranspose", x, c.values(12, 2, 4, 4), strides=[2, 2], pads=[1] * 4)
    c.check(
        {"n": 2, "h": 37, "w": 150}, {"n": 1, "h": 1, "w": 1}, {"n": 3, "h": 7, "w": 7}
    )


def test_outputs_that_share_products(tmp_path):
    c = Comparison()
    line, image = c.input("n", 64, "w"), c.input("n", 32, "h", "w")
    for taps, stride in (3, 2), (3, 1), (8, 3):
        weights = c.values(70, 64, taps) / 16
        y = c.node("Conv", line, weights, c.values(70), strides=[stride], pads=[4, 3])
        c.node("Tanh", y)
    c.node("Conv", image, c.values(64, 32, 3, 3) / 17, strides=[2, 2], pads=[1] * 4)
    assert count_calls(c, tmp_path)("conv_paired") == 4
    c.check({"n": 2, "h": 9, "w": 301}, {"n": 1, "h": 1, "w": 1})


def test_mixing_a_few_planes(tmp_path):
    c = Comparison()
    x = c.input("n", 12, "h", "w")
    for filters, groups in (3, 3), (24, 12), (8, 4):
        weights = c.values(filters, 12 // groups, 1, 1)
        c.node("Conv", x, weights, c.values(filters), group=groups)
    assert count_calls(c, tmp_path)(r"conv\w*") == 0
    c.check({"n": 2, "h": 9, "w": 31}, {"n": 1, "h": 1, "w": 1})


def test_planes_that_are_read_in_place(tmp_path):
    c = Comparison()
    for shape in ("h", "w"), (3, "h", "w"):
        ones = [1] * len(shape)
        x = c.input("n", 24, *shape)
        c.node("Conv", x, c.values(5, 24, *ones), c.values(5))
        c.node("Conv", x, c.values(9, 8, *ones), group=3)
    c.node("Conv", x, c.values(2, 24, 1, 1, 1), strides=[2, 1, 1], pads=[1, 0, 0] * 2)
    assert count_calls(c, tmp_path)("conv_planar") >= 3
    c.check(
        {"n": 2, "h": 80, "w": 65}, {"n": 3, "h": 1, "w": 16}, {"n": 1, "h": 5, "w": 7}
    )


def test_products_of_two_inputs_finish_in_registers(tmp_path):
    c = Comparison()
    a = c.input("n", 3, "h", 20)
    for width in 32, 70:
        b = c.input("n", 3, 20, width)
        c.node("MatMul", a, b, atol=1e-5)
    y = c.node("MatMul", a, c.input("n", 1, 20, 48), atol=1e-5)
    c.node("Transpose", y, perm=[0, 2, 1, 3], atol=1e-5)
    count = count_calls(c, tmp_path)
    assert count("matmul") == count("plain_epilogue") == 3
    c.check({"n": 2, "h": 151}, {"n": 1, "h": 1}, {"n": 0, "h": 4})


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.int64])
def test_transposes(dtype):
    c = Comparison()
    x = c.input("n", 36, "h", "w", dtype=dtype)
    for order in [0, 2, 3, 1], [0, 3, 1, 2], [3, 2, 1, 0], [1, 3, 2, 0]:
        c.node("Transpose", x, perm=order, atol=0)
    c.node("Transpose", c.input("h", "w", 3, dtype=dtype), perm=[2, 0, 1], atol=0)
    c.node("Transpose", c.input(2, "h", "w", dtype=dtype), perm=[1, 2, 0], atol=0)
    if dtype == np.float32:
        for mode, block in ("DCR", 2), ("CRD", 2), ("CRD", 3):
            y = c.node("DepthToSpace", x, blocksize=block, mode=mode, atol=0)
            c.node("SpaceToDepth", y, blocksize=block, atol=0)
    c.check(
        {"n": 2, "h": 67, "w": 33},
        {"n": 1, "h": 1, "w": 1100},
        {"n": 1, "h": 128, "w": 43},
        {"n": 0, "h": 2, "w": 2},
    )


@pytest.mark.parametrize("dtype", [np.float64, np.int64, np.int32])
def test_wide_lanes_and_products(dtype):
    c = Comparison()

    def small(*shape):
        return c.integers(*shape, low=-99, high=99, dtype=dtype)

    x, y = small("n", "m"), small("m")
    c.node("Where", c.node("Less", x, y), c.node("Mul", x, y), c.node("Max", x, y))
    for to in onnx.TensorProto.FLOAT, onnx.TensorProto.INT8, onnx.TensorProto.INT64:
        c.node("Cast", c.node("Abs", x), to=to)
    for axis in 0, 1:
        c.node("ReduceSum", x, [axis])
        c.node("ReduceMin", x, [axis])
        c.node("CumSum", x, np.int64(axis), reverse=1 - axis)
    c.node("Add", c.node("MatMul", x, small("m", 70)), small(70))
    c.check({"n": 301, "m": 45}, {"n": 1, "m": 1})


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_equal_elements_keep_their_order(dtype):
    c = Comparison()
    x = c.integers(3, "n", low=-40, high=40, dtype=dtype)
    rising = c.input("n", dtype=dtype, make=lambda shape, _: np.arange(shape[0]) << 30)
    for k in 1, 5, 17, 300, 700:
        for largest in 0, 1:
            c.node("TopK", x, [k], largest=largest, results=(0, 1), atol=0)
        c.node("TopK", rising, [k], results=(0, 1), atol=0)
    if dtype != np.float64:
        for order in 0, 1:
            c.node("Unique", x, sorted=order, results=(0, 1, 2, 3), atol=0)
        c.node("Unique", x, axis=1, results=(0, 1, 2, 3), atol=0)
    c.check({"n": 700}, {"n": 5003})


def test_nan_sorts_last_and_zeros_are_equal():
    c = Comparison()
    x = np.resize(np.float32([0.0, -np.nan, -0.0, np.inf, np.nan, -1]), 300)
    for k in 1, 4, 120:
        for largest in 0, 1:
            c.node("TopK", c.input(300), [k], largest=largest, results=(0, 1))
    got = c.compile().run(None, dict.fromkeys(c.makers, x))[1::2]
    ranks = np.resize([1, 3, 1, 2, 3, 0], 300)
    for indices, sign in zip(got, [1, -1] * 3):
        assert list(indices) == list(
            np.argsort(sign * ranks, kind="stable")[: len(indices)]
        )


def test_any_length_of_transform():
    c = Comparison()
    c.node("DFT", c.input(2, "n", 2, dtype=np.float64))
    model = c.compile()
    for n in 1, 2, 3, 4, 8, 97, 1024, 48001:
        feed = c.feed(n=n)
        want = np.fft.fft(feed["input0"] @ [1, 1j])
        np.testing.assert_allclose(model.run(None, feed)[0] @ [1, 1j], want, atol=1e-10)


@pytest.mark.parametrize("hidden", [-1e4, np.finfo(np.float32).min])
def test_masked_attention_with_a_mask_of_heads(hidden, tmp_path):
    c = Comparison()

    def window(shape, _):
        rows, columns = np.indices(shape)
        return np.where((columns <= rows) & (columns > rows - 100), 0, hidden)

    q, k, v = (c.input(2, 3, *shape) for shape in (("n", 8), (8, "n"), ("n", 8)))
    scores = c.node("Add", c.node("MatMul", q, k), c.input("n", "n", make=window))
    weights = c.node("Mul", c.node("Softmax", scores), c.input(1, 3, 1, 1))
    result = c.node("MatMul", weights, v)
    c.tolerances = {result: 1e-5}
    assert count_calls(c, tmp_path)("attention") == 1
    c.check({"n": 300}, {"n": 5})
