# RUN: %pytest %s
"""The 8-bit kernels are exact on every instruction set, and take every form of graph."""

import json
from functools import partial

import ingot
import numpy as np
import onnx
from comparison import CONTRIB, Comparison
from harness import run
from onnx.reference import ReferenceEvaluator
from qdq_network import QdqNetwork

F = np.float32


def inspect(c, tmp_path):
    onnx.save(c.model(), tmp_path / "model.onnx")
    return json.loads(run("inspect", tmp_path / "model.onnx", "--json"))


def extremes(c, *shape, dtype):
    """Half of the elements are at the ends of their range."""
    limits = np.iinfo(dtype)
    ends = c.random.choice([limits.min, limits.max], shape).astype(dtype)
    return np.where(c.random.random(shape) < 0.5, ends, c.values(*shape, dtype=dtype))


def check_exact(c, tmp_path, reference, *sizes):
    run("compile", tmp_path / "model.onnx", "-o", tmp_path / "lib.so")
    for dims in sizes:
        feed = c.feed(**dims)
        expected = reference(feed)
        for isa, threads in (
            ("baseline", 1),
            ("avx2", 2),
            ("avx_vnni", 1),
            ("avx512", 1),
            (None, 2),
        ):
            results = ingot.load(tmp_path / "lib.so", threads, isa=isa).run(None, feed)
            for name, got, want in zip(c.tolerances, results, expected, strict=True):
                np.testing.assert_array_equal(got, want, name)


def test_sums_are_exact(tmp_path):
    c = Comparison()
    for left, right, k, n in (
        (np.uint8, np.int8, 64, 70),
        (np.int8, np.int8, 131, 17),
        (np.uint8, np.uint8, 67, 1),
        (np.int8, np.uint8, 36, 33),
    ):
        a = c.input(
            "M",
            k,
            dtype=left,
            make=lambda sizes, _, t=left: extremes(c, *sizes, dtype=t),
        )
        b = extremes(c, k, n, dtype=right)
        # Lines that cannot saturate, among those that can.
        b[: k // 2] //= 4
        c.node("MatMulInteger", a, b, c.input(dtype=left), c.values(n, dtype=right))
        c.node("MatMulInteger", a, b)
        x = c.input(2, 19, "H", 9, dtype=left)
        for shape, attributes in (
            ((n, 19, 3, 2), {"pads": [1, 0, 2, 1], "strides": [2, 1]}),
            ((n, 19, 1, 1), {}),
            ((19, 1, 3, 3), {"pads": [1] * 4, "group": 19}),
            ((19, 1, 2, 3), {"dilations": [1, 2], "group": 19}),
        ):
            c.node(
                "ConvInteger",
                x,
                extremes(c, *shape, dtype=right),
                left(3),
                right(5),
                **attributes,
            )
    # Its 19 weights are so few that they are widened while the model is imported.
    (plain,) = inspect(c, tmp_path)["without_integer_kernel"]
    assert "ConvInteger15" in plain

    reference = partial(ReferenceEvaluator(c.model()).run, None)
    sizes = {"M": 1, "H": 2}, {"M": 13, "H": 5}, {"M": 150, "H": 11}
    check_exact(c, tmp_path, reference, *sizes)


def find_windows(x, w, zero, strides, pads, dilations=(1, 1)):
    """ONNX's reference fails on a window that holds nothing but padding."""
    edges = [(0, 0), (0, 0), pads[0::2], pads[1::2]]
    padded = np.pad(x.astype(np.int32) - zero, edges)
    span = (np.array(w.shape[2:]) - 1) * dilations + 1
    windows = np.lib.stride_tricks.sliding_window_view(padded, span, (2, 3))
    steps = (slice(None, None, step) for step in (*strides, *dilations))
    return windows[(..., *steps)]


def depthwise(x, w, *geometry):
    return np.einsum("nchwij,cij->nchw", find_windows(x, w, *geometry), w[:, 0])


def convolve(x, w, *geometry):
    return np.einsum("nchwij,ocij->nohw", find_windows(x, w, *geometry), w)


def test_windows_read_in_place_are_exact(tmp_path):
    c, nodes = Comparison(), []
    # Padding is skipped where the zero point is 0.
    for dtype, zero in ((np.uint8, 0), (np.uint8, 131), (np.int8, 0), (np.int8, -9)):
        for shape, strides, pads, dilations in (
            ((70, 32, 3, 3), [1, 1], [1, 1, 1, 1], [1, 1]),
            ((16, 36, 3, 3), [2, 2], [1, 1, 1, 1], [1, 1]),
            ((33, 32, 4, 8), [1, 3], [5, 9, 0, 2], [1, 1]),
            ((5, 44, 2, 3), [2, 1], [3, 2, 1, 4], [3, 2]),
            ((20, 256, 1, 1), [2, 2], [0, 0, 0, 0], [1, 1]),
        ):
            x = c.input("N", shape[1], "H", "W", dtype=dtype)
            w = extremes(c, *shape, dtype=np.int8)
            attributes = {"strides": strides, "pads": pads, "dilations": dilations}
            c.node("ConvInteger", x, w, dtype(zero), **attributes)
            nodes.append((x, w, zero, strides, pads, dilations))

    def reference(feed):
        return [convolve(feed[x], *rest) for x, *rest in nodes]

    assert inspect(c, tmp_path)["without_integer_kernel"] == []
    sizes = (1, 1, 1), (1, 7, 7), (3, 5, 2), (2, 13, 19)
    check_exact(c, tmp_path, reference, *(dict(zip("NHW", size)) for size in sizes))


def test_depthwise_windows_are_exact(tmp_path):
    c, nodes = Comparison(), []
    for dtype, zero, channels in (
        (np.uint8, 201, 35),
        (np.int8, -77, 16),
        (np.uint8, 9, 11),
    ):
        x = c.input(2, channels, "H", "W", dtype=dtype)
        for window, strides, pads in (
            ((3, 3), [2, 2], [1, 1, 1, 1]),
            ((5, 5), [1, 2], [2, 2, 2, 2]),
            ((7, 7), [1, 1], [3, 3, 3, 3]),
            ((4, 9), [1, 3], [5, 10, 0, 4]),
        ):
            w = extremes(c, channels, 1, *window, dtype=np.int8)
            attributes = {"strides": strides, "pads": pads, "group": channels}
            c.node("ConvInteger", x, w, dtype(zero), **attributes)
            nodes.append((x, w, zero, strides, pads))

    def reference(feed):
        return [depthwise(feed[x], *rest) for x, *rest in nodes]

    assert inspect(c, tmp_path)["without_integer_kernel"] == []
    check_exact(c, tmp_path, reference, {"H": 1, "W": 1}, {"H": 8, "W": 37})


def test_requantisation_rounds_to_even_and_saturates():
    c = Comparison()
    a = c.input(256, 9, dtype=np.uint8, make=lambda *_: np.repeat(np.arange(256), 9))
    b = np.eye(9, dtype=np.int8) * np.int8([1, -1, 3, -3, 5, 127, -128, 0, 2])
    operands = a, F(1), np.uint8(100), b, F(1), np.int8(0)
    # Halves tie, and the smaller scales take the sums far out of range.
    for scale in (2, 2**-10, 2**-40):
        for zero in (np.uint8(0), np.uint8(7), np.uint8(128)):
            c.node("QLinearMatMul", *operands, F(scale), zero)
    feed = c.feed()
    sums = (feed[a].astype(np.float64) - 100) @ b
    results = iter(c.compile().run(None, feed))
    for scale in (2, 2**-10, 2**-40):
        for zero in (0, 7, 128):
            expected = np.clip(np.rint(sums / scale) + zero, 0, 255)
            np.testing.assert_array_equal(next(results), expected)


def test_sums_of_two_tensors_round_as_the_model_does():
    c = Comparison()
    every = np.arange(256)
    a = c.input(256, 256, dtype=np.uint8, make=lambda *_: np.repeat(every, 256))
    b = c.input(256, 256, dtype=np.int8, make=lambda *_: np.tile(every - 128, 256))
    # Scales, and how many of all pairs may land a step away. The last two have
    # thousands of ties.
    cases = (
        ((0.04527, 0.24872, 0.06272), 4),
        ((0.01937, 0.02311, 0.03719), 4),
        ((0.25, 0.75, 1.5), 0),
        ((1.5, 3.5, 7), 0),
    )
    for (left, right, result), _ in cases:
        total = c.node(
            "Add",
            c.node("DequantizeLinear", a, F(left), np.uint8(140)),
            c.node("DequantizeLinear", b, F(right), np.int8(-9)),
        )
        c.node("QuantizeLinear", total, F(result), np.uint8(77))
    c.tolerances = {name: 0 for name in c.tolerances if name.startswith("Quantize")}
    feed = c.feed()
    results = zip(c.compile().run(None, feed), c.onnxruntime().run(None, feed))
    for (got, want), (_, allowed) in zip(results, cases, strict=True):
        assert np.abs(got.astype(int) - want).sum() <= allowed


def test_qdq_network_stays_in_8_bits(tmp_path):
    for dtype in (np.uint8, np.int8):
        c = QdqNetwork(dtype).build("N", 3, 6, 6)
        c.check({"N": 1}, {"N": 5})
        assert inspect(c, tmp_path)["without_integer_kernel"] == []
        run("compile", tmp_path / "model.onnx", "-o", tmp_path / "source")
        code = (tmp_path / "source/source_kernels.cpp").read_text()
        assert "At<float>(workspace" not in code


def test_inspect_names_what_runs_in_float(tmp_path):
    c = Comparison()
    x, y = (
        c.node("DequantizeLinear", c.input(9, 9, dtype=np.int8), F(0.1)) for _ in "xy"
    )
    c.node("MatMul", x, y)
    c.node(CONTRIB + "DynamicQuantizeMatMul", x, c.weights(9, 9, dtype=np.int8), F(0.1))
    c.check()
    (node,) = inspect(c, tmp_path)["without_integer_kernel"]
    assert node.startswith("MatMul ")
    assert "runs in float32" in run("inspect", tmp_path / "model.onnx")
