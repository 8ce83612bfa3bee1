"""A graph under construction, whose shapes are known at each of a few runs."""

import copy
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto, helper, numpy_helper

RUNS = 3
# Around the widths of vectors, panels and tiles.
STATIC_SIZES = [1, 1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 24, 32, 33, 48, 70]
DYNAMIC_SIZES = [1, 1, 2, 3, 4, 5, 6, 9, 15, 16, 19, 31, 40]
MOST_ELEMENTS = 60_000
INPUT_KINDS = ["uniform"] * 4 + ["mask", "whole", "ties", "sparse"]


class Unsuitable(Exception):
    """The step does not apply to the tensor that was drawn."""


def size(value):
    """A size is an array with an entry for each run."""
    return np.full(RUNS, value, np.int64)


def is_static(dim):
    return bool((dim == dim[0]).all())


@dataclass
class Tensor:
    name: str
    shape: list
    # Roughly the largest magnitude, so that steps can keep errors from growing.
    bound: float = 2.0
    # Whether all engines agree on every bit, so that it may be compared or rounded.
    exact: bool = False
    # Whether it holds small whole numbers, whose sums are exact in any order.
    whole: bool = False

    @property
    def rank(self):
        return len(self.shape)


class Outputs(list):
    """The names of a subgraph's results and, once it is closed, the subgraph."""

    body = None


class Graph:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.prefix = f"g{seed}_"
        self.nodes, self.constants, self.inputs, self.tensors = [], [], [], []
        self.outputs = []
        # The names of the float16 tensors.
        self.halves = set()
        self.feeds = [{} for _ in range(RUNS)]
        self.count = 0

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability):
        return self.rng.random() < probability

    def fresh(self):
        self.count += 1
        return f"{self.prefix}{self.count}"

    def new_size(self):
        if self.chance(0.55):
            return size(self.pick(STATIC_SIZES))
        dim = self.rng.choice(DYNAMIC_SIZES, RUNS)
        if self.chance(0.06):
            dim[-1] = 0
        return dim

    def declare(self, name, shape, element=TensorProto.FLOAT):
        """Sizes that are equal at every run share a name."""
        names = [
            int(dim[0]) if is_static(dim) else self.prefix + "x".join(map(str, dim))
            for dim in shape
        ]
        return helper.make_tensor_value_info(name, element, names)

    def draw(self, kind, shape):
        values = self.rng.uniform(-2, 2, shape)
        if kind == "mask":
            return values > self.pick([-1.99, 0, 1.99])
        if kind == "whole":
            return np.round(values)
        if kind == "ties":
            return self.rng.choice(self.rng.uniform(-2, 2, 3), shape)
        if kind == "sparse":
            # Zeros come in stretches, such as all the channels of a pixel.
            spans = [size if self.chance(0.6) else 1 for size in shape]
            return values * (self.rng.random(spans) < 0.1)
        return values

    def input(self, shape, kind=None):
        check_size(shape)
        kind = kind or self.pick(INPUT_KINDS)
        whole = kind in ("mask", "whole")
        tensor = Tensor(self.fresh(), list(shape), exact=True, whole=whole)
        self.inputs.append(self.declare(tensor.name, shape))
        for run, feed in enumerate(self.feeds):
            values = self.draw(kind, [dim[run] for dim in shape])
            feed[tensor.name] = np.asarray(values, np.float32)
        self.tensors.append(tensor)
        return tensor

    def constant(self, values, dtype=np.float32):
        name = self.fresh()
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def integers(self, values):
        return self.constant(values, np.int64)

    def weights(self, shape, scale=1.0):
        return self.constant(self.rng.uniform(-scale, scale, shape))

    def node(self, op, *inputs, **attributes):
        """Adds a node whose result no later step may draw."""
        name = self.fresh()
        names = [getattr(operand, "name", operand) for operand in inputs]
        self.nodes.append(helper.make_node(op, names, [name], name, **attributes))
        return name

    @contextmanager
    def subgraph(self, turn=None, going=None, state=None):
        """Collects the nodes that are added meanwhile. A loop names its inputs."""
        outer, self.nodes, outputs = self.nodes, [], Outputs()
        yield outputs
        declare = helper.make_tensor_value_info
        types = [TensorProto.BOOL, TensorProto.FLOAT][-len(outputs) :]
        results = [declare(*pair, None) for pair in zip(outputs, types, strict=True)]
        inputs = turn and [
            declare(turn, TensorProto.INT64, []),
            declare(going, TensorProto.BOOL, []),
            declare(state, TensorProto.FLOAT, None),
        ]
        outputs.body = helper.make_graph(self.nodes, "body", inputs or [], results)
        self.nodes = outer

    def result(self, name, shape, bound=2.0, exact=False, whole=False):
        check_size(shape)
        tensor = Tensor(name, list(shape), bound, exact, whole)
        self.tensors.append(tensor)
        return tensor

    def moved(self, name, source, shape):
        return self.result(name, shape, source.bound, source.exact, source.whole)

    def altered(self, name, source, shape):
        """Like `moved`, but the elements need not stay whole."""
        return self.result(name, shape, source.bound, source.exact)

    def size_of(self, tensor, axis):
        """A vector of one size, computed as exporters do."""
        if is_static(tensor.shape[axis]) and self.chance(0.7):
            return self.integers([tensor.shape[axis][0]])
        return self.node("Gather", self.node("Shape", tensor), self.integers([axis]))


def check_size(shape):
    if len(shape) > 6 or np.prod([size(1), *shape], axis=0).max() > MOST_ELEMENTS:
        raise Unsuitable


def need(condition):
    if not condition:
        raise Unsuitable


def is_never_empty(tensor):
    return all(dim.min() > 0 for dim in tensor.shape)


def round_each_half(nodes, halves):
    """Spells out that float16 results are rounded, which onnxruntime may skip."""
    for node in nodes:
        if node.op_type == "Cast" or halves.isdisjoint([*node.input, *node.output]):
            yield node
            continue
        wide = copy.deepcopy(node)
        for i, name in enumerate(node.input):
            if name in halves:
                wide.input[i] = f"{node.name}_wide{i}"
                yield helper.make_node("Cast", [name], [wide.input[i]], to=1)
        rounds = node.output[0] in halves
        wide.output[0] += "_wide" * rounds
        yield wide
        if rounds:
            yield helper.make_node("Cast", wide.output[:1], node.output[:1], to=10)


def make_model(graphs, for_reference=False):
    """One model that holds all the graphs side by side."""

    def gather(member):
        return [item for graph in graphs for item in getattr(graph, member)]

    outputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
        for name in gather("outputs")
    ]
    nodes = gather("nodes")
    if for_reference:
        nodes = list(round_each_half(nodes, set(gather("halves"))))
    body = helper.make_graph(
        nodes, "random", gather("inputs"), outputs, gather("constants")
    )
    opsets = [helper.make_opsetid("", 20)]
    return helper.make_model(body, opset_imports=opsets, ir_version=10)
