"""The random choices of one draw, and the model that they make."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

T = TypeVar("T")
Array = NDArray[Any]

CHANNELS = (1, 2, 3, 4, 8, 12, 16, 21, 24, 32, 48, 58, 64, 96, 128, 192, 256, 512)


class Draw:
    def __init__(self, seed: list[int]) -> None:
        self.random = np.random.default_rng(seed)
        self.is_dynamic = self.pick(False, True)
        self.inputs: dict[str, Array] = {}
        self.ports: list[onnx.ValueInfoProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.words: list[str] = []
        self.model = onnx.ModelProto()

    def pick(self, *choices: T) -> T:
        return choices[self.below(len(choices))]

    def below(self, limit: int) -> int:
        return int(self.random.integers(limit))

    def between(self, least: float, most: float) -> int:
        """Evenly on a logarithmic scale."""
        return round(least * math.pow(most / least, self.random.random()))

    def size(self, near: float) -> int:
        """A power of two half of the time, and otherwise any number."""
        return max(1, self.pick(1 << round(math.log2(max(near, 1))), round(near)))

    def channels(self, most: int = 512) -> int:
        return self.pick(*(count for count in CHANNELS if count <= most))

    def extents(self, rank: int, elements: float, least: int = 1) -> list[int]:
        side = elements ** (1 / rank)
        return [
            max(least, self.size(side * self.random.uniform(0.7, 1.4)))
            for _ in range(rank)
        ]

    def image(self, rank: int, least: int = 4, most: int = 2_000_000) -> list[int]:
        """A batch, channels and `rank` spatial sizes."""
        batch, channels = self.pick(1, 1, 1, 2, 8), self.channels()
        pixels = self.between(most / 50, most) / batch / channels
        return [batch, channels, *self.extents(rank, pixels, least)]

    def shape(self, least_rank: int = 1, most: int = 2_000_000) -> list[int]:
        """Of an image, of a batch of sequences, or of a table."""
        rank = self.pick(*(r for r in (1, 2, 2, 3, 3, 4, 4, 4, 5) if r >= least_rank))
        if rank > 3 or (rank == 3 and self.pick(False, True)):
            return self.image(rank - 2, most=most)
        count = self.between(most / 50, most)
        if rank == 1:
            return [self.size(count)]
        width = self.size(self.between(2, 4096))
        batch = [self.pick(1, 2, 8)] * (rank - 2)
        return [*batch, self.size(count / width / math.prod(batch)), width]

    def float_type(self) -> str:
        return self.pick(*["float32"] * 6, "float16", "float64")

    def any_type(self) -> str:
        others = ("float16", "float64", "int32", "int64", "uint8")
        return self.pick(*["float32"] * 7, *others)

    def values(self, shape: Sequence[int], dtype: str = "float32") -> Array:
        if dtype.startswith("float"):
            return self.random.standard_normal(shape, np.float32).astype(dtype)
        return self.random.integers(0, 100, shape).astype(dtype)

    def input(self, array: Array, varying: Sequence[int] = (0,)) -> str:
        """The `varying` axes have names in a dynamic draw."""
        name = f"x{len(self.inputs)}"
        self.inputs[name] = array
        sizes = [
            f"n{size}" if self.is_dynamic and axis in varying else size
            for axis, size in enumerate(array.shape)
        ]
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        self.ports.append(helper.make_tensor_value_info(name, element, sizes))
        self.words.append(f"{array.dtype}[{','.join(map(str, sizes))}]")
        return name

    def tensor(self, shape: Sequence[int], dtype: str = "float32") -> str:
        """An input whose batch and spatial sizes, or whose rows, may vary."""
        rank = len(shape)
        varying = [0, *range(2, rank)] if rank > 3 else range(max(rank - 1, 1))
        return self.input(self.values(shape, dtype), varying)

    def picture(self, shape: Sequence[int], dtype: str = "float32") -> str:
        return self.input(self.values(shape, dtype), [0, *range(2, len(shape))])

    def constant(self, value: Any, dtype: str | None = None) -> str:
        array = np.asarray(value, dtype)
        name = f"w{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(array, name))
        shown = array.tolist() if array.size <= 10 else f"w{list(array.shape)}"
        self.words.append(str(shown).replace(" ", "")[:40])
        return name

    def weight(self, shape: Sequence[int], dtype: str = "float32") -> str:
        scale = math.prod(shape[1:]) ** -0.5
        return self.constant(self.values(shape) * scale, dtype)

    def node(self, op: str, *inputs: str, results: int = 1, **attributes: Any) -> None:
        outputs = [f"y{i}" for i in range(results)]
        node = helper.make_node(op, inputs, outputs, **attributes)
        ports = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph([node], op, self.ports, ports, self.weights)
        opsets = [helper.make_opsetid("", 23 if op == "Attention" else 21)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        self.model = onnx.shape_inference.infer_shapes(model)
        for port in self.model.graph.output:
            port.type.tensor_type.ClearField("shape")
        settings = (f"{k}={v}".replace(" ", "") for k, v in attributes.items())
        self.words = [op, *self.words, *settings]
