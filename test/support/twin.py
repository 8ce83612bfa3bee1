"""Runs a model in ONNX's text form with Ingot and with onnxruntime."""

import ingot
import numpy as np
import onnx.parser
import onnxruntime
import pytest


def parse(graph, opset=18):
    header = f'<ir_version: 10, opset_import: ["" : {opset}]>'
    return onnx.parser.parse_model(header + graph)


def floats(*shape):
    """The same numbers for the same shape."""
    return np.random.default_rng([7, *shape]).standard_normal(shape, np.float32)


def assert_same(actual, expected):
    if expected is None:
        assert actual is None
    elif isinstance(expected, list):
        assert isinstance(actual, list)
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    elif expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, 1e-4, 1e-5, strict=True)
    else:
        np.testing.assert_array_equal(actual, expected, strict=True)


class Twin:
    """Inputs are given in the graph's order; a number becomes a tensor."""

    def __init__(self, model, opset=18, **options):
        self.proto = parse(model, opset) if isinstance(model, str) else model
        self.model = ingot.compile(self.proto, cpu="native", **options)
        self.session = None

    def feed(self, inputs):
        names = [port.name for port in self.proto.graph.input]
        return {
            name: value if isinstance(value, list | None) else np.asarray(value)
            for name, value in zip(names, inputs, strict=True)
        }

    def run(self, *inputs):
        return self.model.run(None, self.feed(inputs))

    def check(self, *inputs):
        if not self.session:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1
            options.log_severity_level = 3
            self.session = onnxruntime.InferenceSession(
                self.proto.SerializeToString(), options
            )
        assert_same(self.run(*inputs), self.session.run(None, self.feed(inputs)))

    def refuses(self, message, *inputs):
        with pytest.raises(ingot.Error, match=message):
            self.run(*inputs)
