"""The cases of ONNX's backend suite, and variants of them."""

import copy
import functools
import json
import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path

import onnx
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

KINDS = ("node", "simple")

VARIANTS = {
    "symbolic": "the sizes of the data inputs are symbols",
    "constant": "every input but the first is a constant",
    "folded": "every input is a constant",
}


@dataclass(frozen=True, eq=False)
class Case:
    #: One of the loader's. Those of operators are in memory, and the others files.
    source: object
    variant: str = ""

    @property
    def name(self):
        """`node/abs`, or `node/abs:symbolic` for a variant."""
        name = f"{self.source.kind}/{self.source.name.removeprefix('test_')}"
        return f"{name}:{self.variant}" if self.variant else name

    def load(self):
        if self.source.model_dir:
            return onnx.load(Path(self.source.model_dir, "model.onnx"))
        return copy.deepcopy(self.source.model)

    @functools.cached_property
    def operators(self):
        return frozenset(find_operators((self.source.model or self.load()).graph))

    def prepare(self, folder):
        """Writes the model, its first data set and its tolerances."""
        model, data = self.load(), folder / "test_data_set_0"
        if self.source.model_dir:
            shutil.copytree(Path(self.source.model_dir, data.name), data)
        else:
            write_data_set(model.graph, *self.source.data_sets[0], data)
        weights = {weight.name for weight in model.graph.initializer}
        inputs = [value for value in model.graph.input if value.name not in weights]
        if self.variant == "symbolic":
            make_symbolic(inputs)
        elif self.variant:
            make_constant(model, inputs, data, first=int(self.variant == "constant"))
        onnx.save(model, folder / "model.onnx")
        tolerances = {"rtol": self.source.rtol, "atol": self.source.atol}
        # As the suite's own runner does.
        types = {value.type.tensor_type.elem_type for value in model.graph.output}
        if types == {onnx.TensorProto.BFLOAT16}:
            tolerances["rtol"] = max(self.source.rtol, 2**-6)
        (folder / "data.json").write_text(json.dumps(tolerances))


def to_proto(value, declared):
    if isinstance(value, onnx.TensorProto):
        return value
    convert = {
        "sequence_type": numpy_helper.from_list,
        "optional_type": numpy_helper.from_optional,
    }.get(declared.type.WhichOneof("value"), numpy_helper.from_array)
    return convert(value, declared.name)


def write_data_set(graph, inputs, outputs, folder):
    folder.mkdir()
    for kind, values in ("input", inputs), ("output", outputs):
        for i, (value, declared) in enumerate(zip(values, getattr(graph, kind))):
            proto = to_proto(value, declared)
            (folder / f"{kind}_{i}.pb").write_bytes(proto.SerializeToString())


def find_operators(graph):
    for node in graph.node:
        yield f"{node.domain}.{node.op_type}".removeprefix(".")
        for attribute in node.attribute:
            yield from find_operators(attribute.g)


def make_symbolic(inputs):
    """Keeps the last size of indices and of later vectors, which is often a rank."""
    for i, value in enumerate(inputs):
        tensor = value.type.tensor_type
        sizes = list(tensor.shape.dim)
        if tensor.elem_type == onnx.TensorProto.INT64 or (i > 0 and len(sizes) == 1):
            sizes = sizes[:-1]
        for axis, size in enumerate(sizes):
            size.dim_param = f"d{i}_{axis}"


def make_constant(model, inputs, data, first):
    kept = 0
    for i, value in enumerate(inputs):
        path = data / f"input_{i}.pb"
        if i < first or not value.type.HasField("tensor_type"):
            path.rename(data / f"input_{kept}.pb")
            kept += 1
            continue
        weight = model.graph.initializer.add()
        weight.CopyFrom(onnx.load_tensor(path))
        weight.name = value.name
        path.unlink()


def all_cases():
    # The cases compute their expected values as they load, overflows included.
    with warnings.catch_warnings(action="ignore"):
        cases = [Case(case) for kind in KINDS for case in load_model_tests(kind=kind)]
    return sorted(cases, key=lambda case: case.name)


def one_per_operator(cases):
    """For each operator, the first of the cases with the fewest others."""
    chosen = {}
    for case in sorted(cases, key=lambda case: len(case.operators)):
        for operator in case.operators:
            chosen.setdefault(operator, case)
    return sorted(set(chosen.values()), key=lambda case: case.name)


def sample_variants(cases):
    """Each variant of every twelfth case, and of different ones."""
    return [
        Case(case.source, variant)
        for i, variant in enumerate(VARIANTS)
        for case in cases[4 * i :: 12]
    ]
