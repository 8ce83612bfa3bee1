"""A small network, as onnxruntime's static quantiser writes it."""

import numpy as np
from comparison import Comparison

F = np.float32


class QdqNetwork:
    def __init__(self, dtype):
        self.c, self.dtype = Comparison(), dtype
        self.zero = dtype(120 if dtype == np.uint8 else -7)

    def requantize(self, x, scale):
        y = self.c.node("QuantizeLinear", x, F(scale), self.zero)
        return self.c.node("DequantizeLinear", y, F(scale), self.zero)

    def weights(self, *shape, from_floats=False):
        c = self.c
        scales, zeros = (
            c.scales(shape[0]) / F(np.prod(shape[1:]) ** 0.5),
            np.zeros(shape[0], np.int8),
        )
        values = c.values(*shape, dtype=np.int8)
        if from_floats:
            values = c.node(
                "QuantizeLinear", c.values(*shape) / 8, scales, zeros, axis=0
            )
        return c.node("DequantizeLinear", values, scales, zeros, axis=0)

    def conv(self, x, *shape, from_floats=False, **attributes):
        weights = self.weights(*shape, from_floats=from_floats)
        return self.c.node("Conv", x, weights, self.c.values(shape[0]), **attributes)

    def build(self, *image):
        node, q = self.c.node, self.requantize
        x = q(self.c.input(*image), 0.03)
        x = q(node("Relu", self.conv(x, 16, 3, 3, 3, pads=[1] * 4)), 0.04)
        x = q(node("MaxPool", x, kernel_shape=[2, 2]), 0.04)
        y = q(
            node("Clip", self.conv(x, 16, 1, 3, 3, pads=[1] * 4, group=16), F(0), F(2)),
            0.03,
        )
        y = q(self.conv(y, 16, 16, 1, 1, from_floats=True), 0.05)
        x = q(node("Concat", q(node("Add", x, y), 0.06), y, axis=1), 0.07)
        x = q(node("AveragePool", x, kernel_shape=[3, 3]), 0.05)
        x = q(node("Flatten", x), 0.05)
        x = q(node("Gemm", x, self.weights(10, 32 * 9), transB=1), 0.1)
        # A rounding may flip, and move the result by a step or two.
        self.c.tolerances = {x: 0.21}
        return self.c
