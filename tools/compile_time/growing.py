"""Models of any size, of the kinds whose formulas grow with them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


class Graph:
    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []

    def input(self, *shape: int | str | None, kind: int = TensorProto.FLOAT) -> str:
        name = f"x{len(self.inputs)}"
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def node(self, op: str, *operands: Any, **attributes: Any) -> str:
        """An operand is a name, or the elements of a constant."""
        names = [
            x
            if isinstance(x, str)
            else self.node("Constant", value=numpy_helper.from_array(np.asarray(x)))
            for x in operands
        ]
        name = f"{self.prefix}t{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [name], **attributes))
        return name

    def finish(self, *outputs: str) -> onnx.GraphProto:
        ports = [
            helper.make_tensor_value_info(x, TensorProto.FLOAT, None) for x in outputs
        ]
        return helper.make_graph(self.nodes, "growing", self.inputs, ports)


def weights(*shape: int) -> Any:
    return np.random.default_rng(shape).normal(0, 0.2, shape).astype(np.float32)


def wide_concat(g: Graph, count: int) -> list[str]:
    """A Concat of inputs of different lengths"""
    parts = [g.input(f"n{i}", 4) for i in range(count)]
    return [g.node("Relu", g.node("Concat", *parts, axis=0))]


def grown_tensor(g: Graph, count: int) -> list[str]:
    """A tensor grown by Concats"""
    x = g.input("n", 4)
    for i in range(count):
        x = g.node("Tanh", g.node("Concat", x, g.input(f"n{i}", 4), axis=0))
    return [x]


def resizing_ifs(g: Graph, count: int) -> list[str]:
    """Ifs that change a size"""
    x = g.input("n", 4)
    for i in range(count):
        longer, shorter = Graph(f"longer{i}"), Graph(f"shorter{i}")
        x = g.node(
            "If",
            g.input(kind=TensorProto.BOOL),
            then_branch=longer.finish(longer.node("Pad", x, [1, 0, 2, 0])),
            else_branch=shorter.finish(shorter.node("Slice", x, [1], [2**62])),
        )
    return [x]


def padding_unet(g: Graph, count: int) -> list[str]:
    """A U-Net that pads by differences, in levels"""

    def convolve(x: str, channels: int) -> str:
        return g.node(
            "Relu", g.node("Conv", x, weights(4, channels, 3, 3), pads=[1] * 4)
        )

    skips = [convolve(g.input("n", 4, "height", "width"), 4)]
    for _ in range(count):
        pooled = g.node("MaxPool", skips[-1], kernel_shape=[2, 2], strides=[2, 2])
        skips.append(convolve(pooled, 4))
    x = skips.pop()
    for skip in reversed(skips):
        x = g.node("ConvTranspose", x, weights(4, 4, 2, 2), strides=[2, 2])
        gap = g.node("Sub", g.node("Shape", skip), g.node("Shape", x))
        before = g.node("Div", gap, 2)
        pads = g.node("Concat", before, g.node("Sub", gap, before), axis=0)
        x = convolve(g.node("Concat", skip, g.node("Pad", x, pads), axis=1), 8)
    return [x]


def chained_scatters(g: Graph, count: int) -> list[str]:
    """Chained ScatterND"""
    x, row = g.input("n", 4), g.input(1, 4)
    for i in range(count):
        x = g.node("ScatterND", x, [[i]], g.node("Add", row, np.float32(i)))
    return [x]


def unnamed_caches(g: Graph, count: int) -> list[str]:
    """Caches without names for their dimensions"""
    x, mask = g.input(None, None, 8), g.input(None, 1, None)
    caches = []
    for _ in range(count // 2):
        keys, values = (
            g.node("Concat", g.input(None, None, 8), new, axis=1)
            for new in [g.node("MatMul", x, weights(8, 8)), g.node("Neg", x)]
        )
        scores = g.node("MatMul", x, g.node("Transpose", keys, perm=[0, 2, 1]))
        shares = g.node("Softmax", g.node("Add", scores, mask))
        x = g.node("Add", x, g.node("MatMul", shares, values))
        caches += [keys, values]
    return [x, *caches]


def unnamed_batches(g: Graph, count: int) -> list[str]:
    """A sum of inputs without names for their batches"""
    x = g.input(None, 4)
    for _ in range(count):
        x = g.node("Add", x, g.input(None, 4))
    return [x]


Kind = Callable[[Graph, int], list[str]]
# Each with the larger of its two sizes.
KINDS: dict[Kind, int] = {
    wide_concat: 300,
    grown_tensor: 300,
    resizing_ifs: 40,
    padding_unet: 12,
    chained_scatters: 500,
    unnamed_caches: 120,
    unnamed_batches: 120,
}


def make_model(kind: Kind, count: int) -> onnx.ModelProto:
    g = Graph()
    opsets = [helper.make_opsetid("", 21)]
    return helper.make_model(
        g.finish(*kind(g, count)), opset_imports=opsets, ir_version=10
    )
