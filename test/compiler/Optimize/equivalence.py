# RUN: %pytest %s
"""Optimised models give onnxruntime's results, on chains that the passes rewrite."""

import itertools

import numpy as np
import pytest
from comparison import Comparison
from onnx import TensorProto

F = np.float32
END = 2**62


def ints(*values):
    return np.array(values, np.int64)


def keep_only(c, outputs):
    """An intermediate that is also an output would keep most rules from applying."""
    c.tolerances = dict.fromkeys(outputs, 2e-4)


class Chain:
    """Applies random steps to `x`. Each method named `add_...` is a step."""

    def __init__(self, c, x, width):
        self.c, self.x, self.width = c, x, width
        self.node = c.node

    def pick(self, *choices):
        return choices[self.c.random.integers(len(choices))]

    def run(self, count):
        steps = [name for name in vars(type(self)) if name.startswith("add_")]
        for _ in range(count):
            self.x = getattr(self, self.pick(*steps))(self.x)
        return self.x

    def weights(self, *shape, fan):
        return self.c.values(*shape) / F(np.sqrt(fan))

    def affine(self, x, *shape):
        op = self.pick("Add", "Sub", "Mul", "Div")
        constant = F(1) + F(20) * self.c.scales(*self.pick(shape, ()))
        swaps = op != "Div" and self.pick(False, False, True)
        return self.node(op, constant, x) if swaps else self.node(op, x, constant)


class Image(Chain):
    def conv(self, x, filters, size=None):
        size = size or self.pick(1, 3)
        fan = self.width * size * size
        weights = self.weights(filters, self.width, size, size, fan=fan)
        return self.node(
            "Conv", x, weights, self.c.values(filters), pads=[size // 2] * 4
        )

    def add_conv(self, x):
        filters = self.pick(4, 12, 20)
        y, self.width = self.conv(x, filters), filters
        return self.add_affine(self.add_affine(y))

    def add_padded_conv(self, x):
        pads = self.pick(ints(0, 0, 1, 2, 0, 0, 0, 1), ints(0, 0, -1, 1, 0, 0, 2, 0))
        return self.conv(self.node("Pad", x, pads, F(self.pick(0, 0, 1))), self.width)

    def add_affine(self, x):
        return self.affine(x, self.width, 1, 1)

    def add_batch_norm(self, x):
        vectors = [self.c.values(self.width) for _ in range(3)]
        return self.node(
            "BatchNormalization", x, *vectors, 1 + self.c.scales(self.width)
        )

    def add_residual(self, x):
        return self.node("Tanh", self.node("Add", x, self.conv(x, self.width)))

    def add_excite(self, x):
        gate = self.conv(self.node("GlobalAveragePool", x), self.width, 1)
        return self.node("Mul", x, self.node("Sigmoid", gate))

    def add_pool(self, x):
        op = self.pick("MaxPool", "AveragePool")
        return self.node(op, x, kernel_shape=[3, 2], pads=[1, 1, 1, 0], strides=[2, 1])

    def add_resize(self, x):
        scales = np.array([1, 1, 2, 1], F)
        return self.node("Resize", x, None, scales, mode=self.pick("nearest", "linear"))

    def add_concat(self, x):
        axis = self.pick(1, 3)
        y = self.node("Concat", self.conv(x, self.width), x, axis=axis)
        self.width *= 2 if axis == 1 else 1
        return y

    def add_flip(self, x):
        return self.node(
            "Slice", x, ints(-1), ints(-END), ints(self.pick(1, 2)), ints(-1)
        )

    def add_permute_channels(self, x):
        return self.node("Gather", x, self.c.random.permutation(self.width), axis=1)

    def like(self, y, x):
        return self.node("Reshape", y, self.node("Shape", x))

    def add_shuffle(self, x):
        image = self.node("Shape", x, start=2)
        shape = self.node("Concat", ints(0, 2, self.width // 2), image, axis=0)
        y = self.node("Transpose", self.node("Reshape", x, shape), perm=[0, 2, 1, 3, 4])
        return self.like(y, x)

    def add_group_norm(self, x):
        rows = self.node("Reshape", x, ints(0, 2, -1))
        y = self.node(
            "InstanceNormalization",
            rows,
            self.c.values(2),
            self.c.values(2),
            epsilon=0.1,
        )
        return self.like(y, x)


class Sequence(Chain):
    def linear(self, x):
        y = self.node("MatMul", x, self.weights(self.width, self.width, fan=self.width))
        has_bias = self.pick(True, False)
        return self.node("Add", y, self.c.values(self.width)) if has_bias else y

    def scale(self, x):
        op = self.pick("Mul", "Div", None)
        return self.node(op, x, F(self.pick(0.7, 1.5))) if op else x

    def add_linear(self, x):
        return self.affine(self.affine(self.linear(x), self.width), self.width)

    def add_flat_linear(self, x):
        y = self.linear(self.node("Reshape", x, ints(-1, self.width)))
        return self.node("Reshape", self.scale(y), self.node("Shape", x))

    def add_residual(self, x):
        return self.node("Add", x, self.node("Tanh", self.linear(x)))

    def add_norm(self, x):
        vectors = self.c.values(self.width), self.c.values(self.width)
        return self.node("LayerNormalization", x, *vectors)

    def add_center_over_time(self, x):
        return self.node("Sub", x, self.node("ReduceMean", x, ints(self.pick(0, 1))))

    def add_swap(self, x):
        return self.node("Transpose", x, perm=[1, 0, 2])

    def add_rotate(self, x):
        low = self.node("Slice", x, ints(0), ints(5), ints(2))
        high = self.node("Slice", x, ints(5), ints(END), ints(2))
        return self.node("Concat", high, self.node("Neg", low), axis=2)

    def add_attention(self, x):
        def heads(*perm):
            y = self.node("Reshape", self.linear(x), ints(0, 0, 3, self.width // 3))
            return self.node("Transpose", self.scale(y), perm=perm)

        scores = self.node("MatMul", heads(0, 2, 1, 3), heads(0, 2, 3, 1))
        y = self.node(
            "MatMul", self.node("Softmax", self.scale(scores)), heads(0, 2, 1, 3)
        )
        y = self.node("Transpose", y, perm=[0, 2, 1, 3])
        return self.node("Reshape", y, ints(0, 0, self.width))

    def read_part(self):
        axis = self.pick(0, 1, 1, 1, 2)
        if self.pick(True, False):
            return self.node("Gather", self.x, np.int64(self.pick(0, -1)), axis=axis)
        start, end, step = self.pick(
            (1, END, 1), (0, END, 2), (-2, END, 1), (0, -1, 1), (-1, -END, -2)
        )
        return self.node(
            "Slice", self.x, ints(start), ints(end), ints(axis), ints(step)
        )


@pytest.mark.parametrize("seed", range(2))
def test_images(seed):
    c = Comparison()
    c.random = np.random.default_rng(seed)
    x = c.input("n", 4, "h", 5)
    chain = Image(c, x, 4)
    chain.x = chain.add_conv(x)
    keep_only(c, [chain.run(12)])
    c.check({"n": 1, "h": 4}, {"n": 2, "h": 9})


@pytest.mark.parametrize("seed", range(2))
def test_sequences(seed):
    c = Comparison()
    c.random = np.random.default_rng(seed)
    outputs = []
    for _ in range(3):
        chain = Sequence(c, c.input("n", "s", 24), 24)
        chain.run(4)
        outputs.append(chain.read_part())
    keep_only(c, outputs)
    c.check({"n": 1, "s": 1}, {"n": 2, "s": 7}, {"n": 3, "s": 2})


def test_folded_constants():
    c = Comparison()
    table = c.values(6, 35, 20)
    results = [
        c.node("Transpose", table, perm=p) for p in itertools.permutations(range(3))
    ]
    for dtype in (np.int8, np.int16, np.int64):
        results.append(c.node("Transpose", c.values(19, 37, dtype=dtype)))
    moved = results[3]
    quantized = c.values(40, 64, dtype=np.int8)
    results += [
        c.node("Slice", moved, ints(-2, 3), ints(0, 19), ints(0, 1), ints(-3, 2)),
        c.node("Concat", table, c.node("Neg", table), table[:, :3], axis=1),
        c.node("Pad", moved, ints(1, 0, 2, 0, 3, 1), F(7)),
        c.node("Gather", moved, ints(3, -1, 0, 3).reshape(2, 2), axis=1),
        c.node("Div", c.node("Sub", moved, c.values(20, 1)), c.scales(6)),
        c.node("Where", c.node("Less", table, F(0)), table, c.values(35, 1)),
        c.node("ReduceSum", table, ints(0)),
        c.node("ReduceMax", c.node("Reshape", moved, ints(70, 2, 30)), ints(1)),
        c.node("MatMul", table, c.values(20, 9)),
        c.node("Cast", c.values(300, 300, dtype=np.float16), to=TensorProto.FLOAT),
        c.node("DequantizeLinear", quantized, c.scales(40), quantized[:, 0], axis=0),
        c.node("DequantizeLinear", quantized, c.scales(40, 4), axis=1, block_size=16),
        c.node("Trilu", table[0]),
    ]
    keep_only(c, results)
    c.check()


def test_nan_rows_of_attention_become_zero():
    def spoil(sizes, _):
        mask = np.zeros(sizes, F)
        mask[0], mask[1, 2], mask[2, 0], mask[3, 1] = -np.inf, np.nan, np.inf, -np.inf
        return mask

    c = Comparison()
    scores = c.node("MatMul", c.input(2, "s", 8), c.input(2, 8, "s"))
    weights = c.node("Softmax", c.node("Add", scores, c.input("s", "s", make=spoil)))
    weights = c.node("Where", c.node("IsNaN", weights), F(0), weights)
    keep_only(c, [c.node("MatMul", weights, c.input(2, "s", 8))])
    c.check({"s": 5}, {"s": 37}, reference=True)


@pytest.mark.parametrize("queries", [1, 2])
def test_few_queries(queries):
    def hide_a_sentence(sizes, _):
        mask = np.zeros(sizes, F)
        mask[1:2], mask[:, :, :, 3:4] = -np.inf, -np.inf
        return mask

    c = Comparison()
    chain = Sequence(c, c.input("n", "s", 48), 48)

    def heads(*perm):
        y = c.node("MatMul", chain.x, chain.weights(48, 48, fan=48))
        y = c.node("Reshape", c.node("Add", c.values(48), y), ints(0, 0, 3, 16))
        return c.node("Transpose", y, perm=perm)

    scores = c.node("MatMul", c.input("n", 3, queries, 16), heads(0, 2, 3, 1))
    mask = c.input("n", 1, 1, "s", make=hide_a_sentence)
    weights = c.node("Softmax", c.node("Add", scores, mask))
    weights = c.node("Where", c.node("IsNaN", weights), F(0), weights)
    keep_only(c, [c.node("MatMul", weights, heads(0, 2, 1, 3))])
    c.check({"n": 1, "s": 1}, {"n": 3, "s": 37}, {"n": 20, "s": 5}, reference=True)
