"""Small models with seeded random weights, in the layout of ONNX's backend tests."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime import quantization

Feed = dict[str, NDArray[Any]]


class Network:
    """Nodes take names or arrays. The last one's result is the output."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.feed: Feed = {}

    def normal(self, *shape: int, fan_in: float = 1) -> NDArray[np.float32]:
        return self.random.normal(0, fan_in**-0.5, shape).astype(np.float32)

    def input(self, name: str, example: NDArray[Any], *dynamic: str) -> str:
        """`dynamic` names the leading axes."""
        element = helper.np_dtype_to_tensor_dtype(example.dtype)
        shape = [*dynamic, *example.shape[len(dynamic) :]]
        self.inputs.append(helper.make_tensor_value_info(name, element, shape))
        self.feed[name] = example
        return name

    def name(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        name = f"weight{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(operand), name))
        return name

    def node(self, op: str, *operands: Any, **attributes: Any) -> str:
        result = f"{op.lower()}{len(self.nodes)}"
        inputs = [self.name(operand) for operand in operands]
        self.nodes.append(helper.make_node(op, inputs, [result], **attributes))
        return result

    def linear(self, x: str, inputs: int, outputs: int) -> str:
        weights = self.normal(outputs, inputs, fan_in=inputs)
        return self.node("Gemm", x, weights, self.normal(outputs) / 10, transB=1)

    def conv(self, x: str, *shape: int, **attributes: Any) -> str:
        weights = self.normal(*shape, fan_in=float(np.prod(shape[1:])) / 2)
        bias = self.normal(shape[0]) / 10
        return self.node("Relu", self.node("Conv", x, weights, bias, **attributes))

    def save(self, path: Path) -> None:
        output = helper.make_empty_tensor_value_info(self.nodes[-1].output[0])
        graph = helper.make_graph(
            self.nodes, "small", self.inputs, [output], self.constants
        )
        opsets = [helper.make_opsetid("", 17)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        onnx.save(onnx.shape_inference.infer_shapes(model), path)


def tiny_mlp(n: Network) -> None:
    x = n.node("Relu", n.linear(n.input("input", n.normal(1, 6)), 6, 17))
    n.node("Softmax", n.linear(n.node("Tanh", n.linear(x, 17, 9)), 9, 3))


def anomaly_autoencoder(n: Network) -> None:
    x = features = n.input("features", n.normal(1, 130), "N")
    widths = [130, 64, 36, 8, 36, 64]
    for inputs, width in zip(widths, widths[1:]):
        scale, shift, mean, spread = n.normal(4, width) / 10
        x = n.linear(x, inputs, width)
        x = n.node("BatchNormalization", x, 1 + scale, shift, mean, 1 + spread)
        x = n.node("Relu", x)
    error = n.node("Sub", n.linear(x, 64, 130), features)
    n.node("ReduceMean", n.node("Pow", error, np.float32(2)), axes=[1], keepdims=0)


def kws_dscnn(n: Network) -> None:
    x = n.input("mfcc", n.normal(1, 1, 49, 10))
    x = n.conv(x, 28, 1, 10, 4, strides=[2, 2], pads=[5, 1, 5, 1])
    for _ in range(4):
        x = n.conv(n.conv(x, 28, 1, 3, 3, group=28, pads=[1] * 4), 28, 28, 1, 1)
    n.linear(n.node("Flatten", n.node("AveragePool", x, kernel_shape=[25, 5])), 28, 12)


def lstm_tagger(n: Network) -> None:
    tokens = n.input("tokens", n.random.integers(0, 101, (3, 37)), "N", "S")
    lengths = n.input("lengths", np.array([37, 20, 29], np.int32), "N")
    x = n.node("Transpose", n.node("Gather", n.normal(101, 22), tokens), perm=[1, 0, 2])
    for width in 22, 52:
        weights = [n.normal(2, 104, size, fan_in=size) for size in (width, 26)]
        options = {"direction": "bidirectional", "hidden_size": 26}
        x = n.node("LSTM", x, *weights, n.normal(2, 208) / 10, lengths, **options)
        x = n.node("Reshape", n.node("Transpose", x, perm=[0, 2, 1, 3]), [0, 0, 52])
    x = n.node("MatMul", n.node("Transpose", x, perm=[1, 0, 2]), n.normal(52, 9))
    n.node("LogSoftmax", n.node("Add", x, n.normal(9)))


MODELS = tiny_mlp, anomaly_autoencoder, kws_dscnn, lstm_tagger


class OneFeed:
    """What the quantiser calibrates on."""

    def __init__(self, feed: Feed) -> None:
        self.feeds = iter([feed])

    def get_next(self) -> Feed | None:
        return next(self.feeds, None)


def write_case(
    case: Path, build: Callable[[Network], None], quantized: bool = False
) -> None:
    """The outputs are onnxruntime's, without its optimisations."""
    network, model = Network(), case / "model.onnx"
    (case / "test_data_set_0").mkdir(parents=True, exist_ok=True)
    build(network)
    network.save(model)
    if quantized:
        quantization.quantize_static(
            model, model, OneFeed(network.feed), per_channel=True
        )
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    outputs = onnxruntime.InferenceSession(model, options).run(None, network.feed)
    for kind, arrays in ("input", network.feed.values()), ("output", outputs):
        for i, array in enumerate(arrays):
            path = case / f"test_data_set_0/{kind}_{i}.pb"
            onnx.save_tensor(numpy_helper.from_array(array), path)
    # A rounding that flips moves a quantised result by a few of its 255 steps.
    spread = float(np.ptp(np.append(outputs[0], 0)))
    atol = 3 * spread / 255 if quantized else 1e-5
    (case / "data.json").write_text(json.dumps({"rtol": 1e-3, "atol": atol}))


def write_cases(folder: Path) -> None:
    for build in MODELS:
        write_case(folder / build.__name__, build)
    write_case(folder / "kws_dscnn_int8", kws_dscnn, quantized=True)
