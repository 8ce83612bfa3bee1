"""MLPerf Tiny's four architectures, with random weights, quantised to int8."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime import quantization


class Network:
    """Images come with their channels last, and are padded as TensorFlow does."""

    def __init__(self, *shape: int) -> None:
        self.random = np.random.default_rng(0)
        self.shape = [1, *shape]
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.sizes = {"x": [shape[-1], *shape[:-1]]}
        self.last = "x"
        if len(shape) == 3:
            self.add("Transpose", ["x"], self.sizes["x"], perm=[0, 3, 1, 2])

    def add(
        self, op: str, inputs: list[str], sizes: list[int], **attributes: Any
    ) -> str:
        self.last = f"{op}{len(self.nodes)}".lower()
        self.nodes.append(helper.make_node(op, inputs, [self.last], **attributes))
        self.sizes[self.last] = sizes
        return self.last

    def apply(self, op: str, *others: str) -> str:
        return self.add(op, [self.last, *others], self.sizes[self.last])

    def draw(self, *shape: int) -> list[str]:
        """A matrix and its bias."""
        for sizes, spread in (
            (shape, (2 / np.prod(shape[1:])) ** 0.5),
            (shape[:1], 0.1),
        ):
            values = self.random.normal(0, spread, sizes).astype(np.float32)
            self.weights.append(
                numpy_helper.from_array(values, f"w{len(self.weights)}")
            )
        return [weight.name for weight in self.weights[-2:]]

    def conv(
        self, channels: int, *window: int, stride: int = 1, relu: bool = True
    ) -> str:
        """No channels stand for a depthwise one."""
        given, *image = self.sizes[self.last]
        result = [-(-size // stride) for size in image]
        pads = [
            max((n - 1) * stride + k - size, 0)
            for n, k, size in zip(result, window, image)
        ]
        self.add(
            "Conv",
            [
                self.last,
                *self.draw(channels or given, given if channels else 1, *window),
            ],
            [channels or given, *result],
            group=1 if channels else given,
            strides=[stride] * 2,
            pads=[pad // 2 for pad in pads] + [pad - pad // 2 for pad in pads],
        )
        return self.apply("Relu") if relu else self.last

    def dense(self, width: int) -> None:
        weights = self.draw(width, self.sizes[self.last][0])
        self.add("Gemm", [self.last, *weights], [width], transB=1)

    def classify(self, classes: int) -> Network:
        channels, *image = self.sizes[self.last]
        self.add("AveragePool", [self.last], [channels], kernel_shape=image)
        self.apply("Flatten")
        self.dense(classes)
        self.apply("Softmax")
        return self

    def save(self, folder: Path) -> None:
        """In the layout of ONNX's backend tests."""
        ports = [
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
            for name, shape in (
                ("x", self.shape),
                (self.last, [1, *self.sizes[self.last]]),
            )
        ]
        graph = helper.make_graph(self.nodes, "tiny", ports[0], ports[1], self.weights)
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8
        )
        feeds = [
            {"x": self.random.standard_normal(self.shape, np.float32)} for _ in range(8)
        ]
        rest = iter(feeds)
        reader = SimpleNamespace(get_next=lambda: next(rest, None))
        (folder / "test_data_set_0").mkdir(parents=True)
        path = folder / "model.onnx"
        logging.disable(logging.WARNING)
        quantization.quantize_static(model, path, reader, per_channel=True)
        options = onnxruntime.SessionOptions()
        # Its integer kernels saturate on some processors.
        options.graph_optimization_level = (
            onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        )
        (result,) = onnxruntime.InferenceSession(path, options).run(None, feeds[0])
        for kind, array in (("input", feeds[0]["x"]), ("output", result)):
            onnx.save_tensor(
                numpy_helper.from_array(array), folder / f"test_data_set_0/{kind}_0.pb"
            )
        quantized = onnx.load(path).graph
        step = next(
            w for w in quantized.initializer if w.name == quantized.node[-1].input[1]
        )
        (folder / "data.json").write_text(
            json.dumps({"atol": 1.5 * float(numpy_helper.to_array(step))})
        )


def kws() -> Network:
    net = Network(49, 10, 1)
    net.conv(64, 10, 4, stride=2)
    for _ in range(4):
        net.conv(0, 3, 3)
        net.conv(64, 1, 1)
    return net.classify(12)


def vww() -> Network:
    net = Network(96, 96, 3)
    net.conv(8, 3, 3, stride=2)
    for i, channels in enumerate([16, 32, 32, 64, 64, *[128] * 6, 256, 256]):
        net.conv(0, 3, 3, stride=2 if i in (1, 3, 5, 11) else 1)
        net.conv(channels, 1, 1)
    return net.classify(2)


def resnet8() -> Network:
    net = Network(32, 32, 3)
    x = net.conv(16, 3, 3)
    for channels, stride in ((16, 1), (32, 2), (64, 2)):
        net.conv(channels, 3, 3, stride=stride)
        y, net.last = net.conv(channels, 3, 3, relu=False), x
        if stride > 1:
            net.conv(channels, 1, 1, stride=stride, relu=False)
        net.apply("Add", y)
        x = net.apply("Relu")
    return net.classify(10)


def autoencoder() -> Network:
    net = Network(640)
    for width in [*[128] * 4, 8, *[128] * 4]:
        net.dense(width)
        net.apply("Relu")
    net.dense(640)
    return net


NETWORKS: list[Callable[[], Network]] = [kws, vww, resnet8, autoencoder]
