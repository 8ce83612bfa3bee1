# RUN: %pytest %s
"""Files that onnxruntime saved at ORT_ENABLE_ALL, on this processor or another."""

import ingot
import numpy as np
import onnx
import onnxruntime
import pytest
from comparison import Comparison, compare
from onnx import numpy_helper

DOMAIN = "com.microsoft.nchwc"


def convolve(c, x, filters, inputs, side, **attributes):
    """The filters differ in size, as trained ones do."""
    weights = c.values(filters, inputs, side, side) / side / inputs**0.5
    weights *= np.exp(c.values(filters, 1, 1, 1) / 2)
    pads = [side // 2] * 4
    return c.node("Conv", x, weights, c.values(filters), pads=pads, **attributes)


def test_saved_here(tmp_path):
    c = Comparison(opset=17)
    x = c.node("Relu", convolve(c, c.input("n", 3, "h", 12), 32, 3, 3))
    x = c.node("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    y = convolve(c, c.node("Sigmoid", convolve(c, x, 32, 1, 3, group=32)), 32, 32, 1)
    x = c.node(
        "Concat", c.node("Add", x, y), convolve(c, x, 32, 16, 3, group=2), axis=1
    )
    x = c.node("Add", x, convolve(c, c.node("GlobalAveragePool", x), 64, 64, 1))
    for mode, transform in ("nearest", "asymmetric"), ("linear", "half_pixel"):
        options = {"mode": mode, "coordinate_transformation_mode": transform}
        scales = np.float32([1, 1, 2, 2])
        x = c.node("Resize", x, None, scales, nearest_mode="floor", **options)
    x = c.node("AveragePool", x, kernel_shape=[3, 3], pads=[1] * 4)
    x = convolve(c, convolve(c, x, 20, 64, 1), 5, 20, 3)
    c.tolerances = {c.node("Transpose", x, perm=[0, 2, 3, 1]): 1e-4}

    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "saved.onnx")
    onnxruntime.InferenceSession(c.model().SerializeToString(), options)
    saved = onnx.load(options.optimized_model_filepath)
    if not any(node.domain == DOMAIN for node in saved.graph.node):
        pytest.skip("onnxruntime has no blocked layout for this processor")
    model = ingot.compile(saved, cpu="native")
    for feed in c.feed(n=1, h=8), c.feed(n=2, h=6):
        (got,), (want,) = model.run(None, feed), c.onnxruntime().run(None, feed)
        assert not compare(got, want, 1e-4)


@pytest.mark.parametrize("block", [8, 16])
def test_the_weights_show_the_block(block):
    c = Comparison()
    x = c.input(1, 32, 5, 5)
    convolve(c, x, 128, 32, 3)
    feed = c.feed()
    (want,) = c.onnxruntime().run(None, feed)

    weights, bias = map(numpy_helper.to_array, c.constants)
    blocked = weights.reshape(-1, block, 32 // block, block, 9).transpose(0, 2, 4, 3, 1)
    c.nodes, c.tolerances, c.opsets[DOMAIN] = [], {}, 1
    x = c.node(DOMAIN + ".ReorderInput", x)
    x = c.node(DOMAIN + ".Conv", x, blocked.reshape(weights.shape), bias, pads=[1] * 4)
    y = c.node(DOMAIN + ".ReorderOutput", x, channels=128)
    assert not compare(c.compile().run([y], feed)[0], want, 1e-4)
