"""Builds one model out of many nodes, and compares Ingot with another engine on it."""

import json

import ingot
import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

CONTRIB = "com.microsoft."
ML = "ai.onnx.ml."


class Comparison:
    """Every node's results are outputs of the model. Nodes take names or arrays."""

    def __init__(self, opset=21, ml_opset=3):
        self.opsets = {"": opset, "com.microsoft": 1, "ai.onnx.ml": ml_opset}
        self.random = np.random.default_rng(0)
        self.nodes, self.inputs, self.constants = [], [], []
        self.makers, self.tolerances, self.declared = {}, {}, {}

    def values(self, *shape, dtype=np.float32):
        """Normal floats, or integers over the whole range of their type."""
        if np.issubdtype(dtype, np.integer):
            limits = np.iinfo(dtype)
            return self.random.integers(
                limits.min, limits.max, shape, dtype, endpoint=True
            )
        return np.asarray(self.random.standard_normal(shape), dtype)

    def weights(self, *shape, dtype):
        """With more than 7 bits, onnxruntime saturates on processors without VNNI."""
        values = self.values(*shape, dtype=dtype)
        return values // 2 if dtype == np.int8 else values

    def scales(self, *shape):
        return np.asarray(self.random.uniform(0.01, 0.03, shape), np.float32)

    def input(self, *shape, dtype=np.float32, make=None):
        """Sizes are numbers or names. `make(shape, dims)` gives the elements."""
        name = f"input{len(self.inputs)}"
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(name, element, shape))

        def maker(dims):
            sizes = [dims.get(size, size) for size in shape]
            if make is None:
                return self.values(*sizes, dtype=dtype)
            return np.asarray(make(sizes, dims), dtype).reshape(sizes)

        self.makers[name] = maker
        return name

    def strings(self, *shape, choices):
        def make(sizes, _):
            return np.array(choices, object)[
                self.random.integers(len(choices), size=sizes)
            ]

        return self.input(*shape, dtype=object, make=make)

    def integers(self, *shape, low=0, high, dtype=np.int32):
        """An input from `low` to `high` inclusive; `high` may name a size."""

        def make(sizes, dims):
            return self.random.integers(low, dims.get(high, high) + 1, sizes)

        return self.input(*shape, dtype=dtype, make=make)

    def name(self, operand):
        if operand is None or isinstance(operand, str):
            return operand or ""
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(operand), name))
        return name

    def node(self, op, *operands, results=(0,), atol=2e-5, **attributes):
        """`results` lists the outputs to ask for. Returns the first one's name."""
        domain, _, op = op.rpartition(".")
        names = [
            f"{op}{len(self.nodes)}_{i}" if i in results else ""
            for i in range(max(results) + 1)
        ]
        inputs = map(self.name, operands)
        self.nodes.append(
            helper.make_node(op, inputs, names, domain=domain, **attributes)
        )
        self.tolerances |= {name: atol for name in names if name}
        return names[results[0]]

    def declare_float(self, name):
        """For an output whose type onnxruntime cannot infer."""
        self.declared[name] = helper.make_tensor_value_info(
            name, TensorProto.FLOAT, None
        )

    def model(self):
        outputs = [
            self.declared.get(name) or helper.make_empty_tensor_value_info(name)
            for name in self.tolerances
        ]
        graph = helper.make_graph(
            self.nodes, "test", self.inputs, outputs, self.constants
        )
        opsets = [helper.make_opsetid(*entry) for entry in self.opsets.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def compile(self, **options):
        return ingot.compile(self.model(), cpu="native", **options)

    def feed(self, **dims):
        return {name: make(dims) for name, make in self.makers.items()}

    def onnxruntime(self):
        return open_reference(self.model().SerializeToString())

    def save_case(self, folder, **dims):
        """Writes the layout of ONNX's backend tests, and gives the data set."""
        data_set = folder / "test_data_set_0"
        data_set.mkdir(parents=True)
        (folder / "model.onnx").write_bytes(self.model().SerializeToString())
        tolerances = {"rtol": 1e-4, "atol": max(self.tolerances.values())}
        (folder / "data.json").write_text(json.dumps(tolerances))
        feed = self.feed(**dims)
        tensors = {"input": feed.values(), "output": self.onnxruntime().run(None, feed)}
        for kind, arrays in tensors.items():
            for i, array in enumerate(arrays):
                data = numpy_helper.from_array(array).SerializeToString()
                (data_set / f"{kind}_{i}.pb").write_bytes(data)
        return data_set

    def check(self, *sizes, reference=False):
        """Runs at each of `sizes`, against onnxruntime or else ONNX's reference."""
        peer = ReferenceEvaluator(self.model()) if reference else self.onnxruntime()
        feeds = [self.feed(**dims) for dims in sizes or [{}]]
        expected = [peer.run(None, feed) for feed in feeds]
        compiled = self.compile()
        faults = [
            f"{name}: {fault}"
            for feed, wanted in zip(feeds, expected)
            for (name, atol), got, want in zip(
                self.tolerances.items(), compiled.run(None, feed), wanted
            )
            if (fault := compare(got, want, atol))
        ]
        assert not faults, "\n".join(faults)


def open_reference(model):
    """onnxruntime without its optimisations, on a path or on bytes."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options)


def compare(got, want, atol, rtol=1e-4):
    """Describes the difference, if there is one."""
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"{got.dtype}{got.shape}, not {want.dtype}{want.shape}"
    if got.dtype == object:
        wrong = got != want
        return f"{got[wrong][:4]}, not {want[wrong][:4]}" if wrong.any() else None
    rtol = rtol if got.dtype.kind == "f" else 0
    got, want = got.astype(np.float64), want.astype(np.float64)
    wrong = ~np.isclose(got, want, rtol, atol, equal_nan=True)
    if wrong.any():
        return f"{wrong.sum()} of {got.size}: {got[wrong][:4]}, not {want[wrong][:4]}"
    return None
