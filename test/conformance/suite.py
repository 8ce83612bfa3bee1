"""The cases of ONNX's backend suite, and variants of them."""

import functools
import shutil
from dataclasses import dataclass
from pathlib import Path

import onnx

DATA = Path(onnx.__file__).parent / "backend/test/data"

VARIANTS = {
    "symbolic": "the sizes of the data inputs are symbols",
    "constant": "every input but the first is a constant",
    "folded": "every input is a constant",
}


@dataclass(frozen=True)
class Case:
    folder: Path
    variant: str = ""

    @property
    def name(self):
        """`node/abs`, or `node/abs:symbolic` for a variant."""
        name = f"{self.folder.parent.name}/{self.folder.name.removeprefix('test_')}"
        return f"{name}:{self.variant}" if self.variant else name

    def load(self):
        return onnx.load(self.folder / "model.onnx")

    @functools.cached_property
    def operators(self):
        return frozenset(find_operators(self.load().graph))

    def prepare(self, scratch):
        """Gives a folder that holds the model and its data sets."""
        if not self.variant:
            return self.folder
        model = self.load()
        data = scratch / "test_data_set_0"
        shutil.copytree(self.folder / data.name, data)
        weights = {weight.name for weight in model.graph.initializer}
        inputs = [value for value in model.graph.input if value.name not in weights]
        if self.variant == "symbolic":
            make_symbolic(inputs)
        else:
            make_constant(model, inputs, data, first=int(self.variant == "constant"))
        onnx.save(model, scratch / "model.onnx")
        return scratch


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
    return [Case(path.parent) for path in sorted(DATA.glob("*/*/model.onnx"))]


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
        Case(case.folder, variant)
        for i, variant in enumerate(VARIANTS)
        for case in cases[4 * i :: 12]
    ]
