# RUN: %pytest %s
"""Each standard operator's gradient, against finite differences in float64.

The cases are those of ONNX's backend suite, with their floats widened. Many share a
model, since compiling takes most of the time.
"""

import functools
import json
import warnings
from collections import defaultdict

import ingot
import numpy as np
import onnx
import pytest
from comparison import Comparison
from harness import call
from onnx import TensorProto, helper, numpy_helper
from onnx.backend.test.loader import load_model_tests

CASES_OF_AN_OPERATOR = 4
CASES_IN_A_MODEL = 60
# Their floats are not what they compute on, or their results are drawn.
WITHOUT_DERIVATIVE = {
    *("Bernoulli", "Cast", "CastLike", "EyeLike", "Range", "OneHot", "BitCast"),
    *("RandomUniformLike", "RandomNormalLike", "Multinomial", "Unique"),
    *("DequantizeLinear", "DynamicQuantizeLinear", "MelWeightMatrix"),
    # Its schema does not say that its scales are sizes.
    "Upsample",
    # Flat, although its schema says otherwise.
    "Hardmax",
}
NO_SLOPE = onnx.defs.OpSchema.DifferentiationCategory.NonDifferentiable


def is_float(array):
    return isinstance(array, (np.ndarray, np.generic)) and array.dtype in ("f4", "f8")


def formal(parameters, index):
    return parameters[min(index, len(parameters) - 1)]


class Case:
    """One node. Each variable is a weight plus an input, which moves it."""

    def __init__(self, test):
        self.name, graph = test.name, test.model.graph
        self.node, self.opset = graph.node[0], test.model.opset_import[0].version
        self.schema = onnx.defs.get_schema(self.node.op_type, self.opset)
        inputs, outputs = test.data_sets[0]
        self.arrays = {value.name: x for value, x in zip(graph.input, inputs)}
        results = {value.name: y for value, y in zip(graph.output, outputs)}
        self.variables = self.choose(self.node.input, self.schema.inputs, self.arrays)
        self.results = self.choose(self.node.output, self.schema.outputs, results)
        self.dtype = np.float64
        for index, name in enumerate(self.node.input):
            types = formal(self.schema.inputs, index).types
            if name in self.variables and "tensor(double)" not in types:
                self.dtype = np.float32

    @staticmethod
    def choose(names, parameters, arrays):
        return {
            name: arrays[name]
            for index, name in enumerate(names)
            if is_float(arrays.get(name))
            and formal(parameters, index).differentiation_category != NO_SLOPE
        }

    def is_usable(self):
        values = [*self.variables.values(), *self.results.values()]
        return (
            self.variables
            and self.results
            and all(
                isinstance(x, (np.ndarray, np.generic)) for x in self.arrays.values()
            )
            and all(0 < x.size < 5000 and np.isfinite(x).all() for x in values)
            and "training_dropout" not in self.name
        )

    def build(self, graph, random):
        def own(name):
            return name and f"{self.name}.{name}"

        def add(op, inputs, output, **attributes):
            graph.node.append(helper.make_node(op, inputs, [own(output)], **attributes))
            return own(output)

        def store(name, array):
            graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
            return name

        element = helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype))
        for index, name in enumerate(self.node.input):
            if name in self.variables:
                array = self.arrays[name].astype(self.dtype)
                graph.input.append(
                    helper.make_tensor_value_info(
                        f"move.{own(name)}", element, array.shape
                    )
                )
                add("Add", [store(f"w.{own(name)}", array), f"move.{own(name)}"], name)
            elif name:
                array, types = (
                    self.arrays[name],
                    formal(self.schema.inputs, index).types,
                )
                widens = is_float(array) and "tensor(double)" in types
                store(own(name), array.astype(self.dtype) if widens else array)
        node = graph.node.add()
        node.CopyFrom(self.node)
        node.name = self.name
        node.input[:], node.output[:] = (
            map(own, self.node.input),
            map(own, self.node.output),
        )
        if "stash_type" in self.schema.attributes and self.dtype == np.float64:
            node.attribute.append(helper.make_attribute("stash_type", element))
        terms = []
        for name, result in self.results.items():
            wide = add("Cast", [own(name)], f"{name}.wide", to=TensorProto.DOUBLE)
            factors = store(own(f"{name}.by"), random.standard_normal(result.shape))
            product = add("Mul", [wide, factors], f"{name}.product")
            terms.append(add("ReduceSum", [product], f"{name}.sum", keepdims=0))
        graph.output.add(name=add("Sum", terms, "total"))


@functools.cache
def list_cases():
    cases = defaultdict(list)
    with warnings.catch_warnings(action="ignore"):
        tests = load_model_tests(kind="node")
    for test in tests:
        nodes = test.model.graph.node
        if (
            len(nodes) == 1
            and not nodes[0].domain
            and not any(a.HasField("g") for a in nodes[0].attribute)
        ):
            case = Case(test)
            if case.is_usable():
                cases[nodes[0].op_type].append(case)
    table = json.loads(call("ingot-list-operators"))
    return {
        # Each reduction of a scatter is code of its own.
        op: cases[op][
            :: 1 if "Scatter" in op else -(-len(cases[op]) // CASES_OF_AN_OPERATOR)
        ]
        for op in sorted(table)
        if cases[op] and op not in WITHOUT_DERIVATIVE
    }


def compile_cases(cases):
    random = np.random.default_rng(0)
    model = helper.make_model(
        onnx.GraphProto(name="all"),
        opset_imports=[helper.make_opsetid("", cases[0].opset)],
        ir_version=10,
    )
    for case in cases:
        case.build(model.graph, random)
    model.graph.node.append(
        helper.make_node("Sum", [y.name for y in model.graph.output], ["all"])
    )
    return ingot.compile(model, train="w.*", loss="all", optimizer="none", cpu="native")


def find_faults(cases):
    model, random = compile_cases(cases), np.random.default_rng(1)
    names = [output.name for output in model.get_outputs()]

    def run(feed):
        return dict(zip(names, model.run(None, feed, state=model.new_state())))

    # Away from ties and corners.
    start = {
        f"move.{case.name}.{name}": np.asarray(
            random.uniform(0.01, 0.04, x.shape) * np.where((x > 0.5) & (x < 1), -1, 1),
            case.dtype,
        )
        for case in cases
        for name, x in case.variables.items()
    }
    gradients = run(start)
    for case in cases:
        step, tolerance = (1e-6, 1e-5) if case.dtype == np.float64 else (1e-3, 2e-2)
        for name, x in case.variables.items():
            key, direction = f"{case.name}.{name}", random.standard_normal(x.shape)
            up, down = (
                run(
                    start
                    | {
                        f"move.{key}": np.asarray(
                            start[f"move.{key}"] + sign * step * direction, case.dtype
                        )
                    }
                )[f"{case.name}.total"]
                for sign in (1, -1)
            )
            wanted, got = (
                (up - down) / (2 * step),
                (gradients[f"grad.w.{key}"] * direction).sum(),
            )
            if not abs(got - wanted) <= tolerance * (1 + abs(wanted)):
                yield f"{key}: {got}, not {wanted}"


def test_gradients():
    cases = [case for own in list_cases().values() for case in own]
    assert len(cases) > 300
    by_opset = defaultdict(list)
    for case in cases:
        by_opset[case.opset].append(case)
    models = [
        group[i : i + CASES_IN_A_MODEL]
        for group in by_opset.values()
        for i in range(0, len(group), CASES_IN_A_MODEL)
    ]
    assert not [fault for model in models for fault in find_faults(model)]


@pytest.mark.parametrize("op", ["Ceil", "Floor", "Round", "Sign", "Hardmax"])
def test_without_a_gradient_the_node_is_named(op):
    c = Comparison()
    c.tolerances = {c.node(op, c.node("Mul", c.input(4), c.values(4))): 0}
    with pytest.raises(ingot.Error, match=f"{op} '{op}1_0'.* has no gradient"):
        c.compile(train="*", loss="mse", optimizer="sgd")
