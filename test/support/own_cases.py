"""Writes the cases that CI runs under sanitizers and emulators: own_cases.py DIR"""

import sys
from pathlib import Path

import numpy as np
from harness import ROOT
from onnx import parser

sys.path.append(str(ROOT / "tools/benchmark"))

from small_models import write_case, write_cases


def decoder(n):
    """A transformer's layer with two heads, a mask and a cache."""

    def project(x, inputs=32, outputs=32):
        x = n.node("MatMul", x, n.normal(inputs, outputs, fan_in=inputs))
        return n.node("Add", x, n.normal(outputs))

    def split(x, *order):
        return n.node("Transpose", n.node("Reshape", x, [0, 0, 2, 16]), perm=order)

    ids = n.input("ids", n.random.integers(0, 50, (2, 13)), "N", "S")
    past = n.input("past", n.normal(2, 5, 32), "N", "P")
    x = n.node("Gather", n.normal(50, 32), ids)
    seen = n.node("Concat", past, x, axis=1)
    keys, values = split(project(seen), 0, 2, 3, 1), split(project(seen), 0, 2, 1, 3)
    scores = n.node("MatMul", split(project(x), 0, 2, 1, 3), keys)
    scores = n.node("Trilu", n.node("Div", scores, np.float32(16)), 5, upper=0)
    mixed = n.node("MatMul", n.node("Softmax", scores), values)
    mixed = n.node("Reshape", n.node("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, 32])
    x = n.node("LayerNormalization", n.node("Add", x, project(mixed)), n.normal(32))
    project(n.node("Erf", project(x, 32, 70)), 70, 9)


def images(n):
    """Dense, Winograd, depthwise and grouped convolutions."""
    x = n.input("image", n.normal(2, 3, 21, 19), "N")
    x = n.conv(x, 32, 3, 3, 3, strides=[2, 2])
    x = n.node("Add", x, n.conv(x, 32, 32, 3, 3, pads=[1] * 4))
    x = n.conv(n.conv(x, 32, 1, 5, 5, group=32, pads=[2] * 4), 24, 8, 3, 3, group=4)
    n.node("GlobalAveragePool", n.node("HardSwish", x))


def integer_extremes(n):
    x = n.input("x", n.random.choice(np.array([0, 255], np.uint8), (9, 70)), "N")
    weights = n.random.choice(np.array([0, 255], np.uint8), (70, 21))
    n.node("MatMulInteger", x, weights, np.uint8(3), np.uint8(128))


def growing_loop(n):
    body = parser.parse_graph(
        """body (int64 i, bool go, float[] old) => (bool more, float[] new) {
          more = Identity(go)
          half = Sin(old)
          new = Concat <axis = 0> (old, half) }"""
    )
    turns = n.input("turns", np.array(4))
    n.node("Loop", turns, np.True_, n.input("x", n.normal(3, 5), "N"), body=body)


if __name__ == "__main__":
    models = Path(sys.argv[1]) / "models"
    write_cases(models)
    for build in decoder, images, integer_extremes, growing_loop:
        write_case(models / build.__name__, build)
