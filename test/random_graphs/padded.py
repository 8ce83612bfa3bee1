"""Random encoders, with each way to apply a mask and to read the tokens."""

import json

import numpy as np
import onnx
import pytest
from comparison import Comparison, compare
from harness import run

LOWEST = np.finfo(np.float32).min
WIDTH, HEADS = 32, 2

MASKS = ["add", "where", "infinity", "outer", "causal", "window", "biased", "ids"]
HEADS_OF = ["first", "last", "mean", "product", "max", "pooled", "tokens"]


class Encoder(Comparison):
    def __init__(self, seed, masking, head, batch="N", length="S"):
        super().__init__()
        self.random = np.random.default_rng(seed)
        self.ids = self.input(batch, length, dtype=np.int64)
        self.mask = self.input(batch, length, dtype=np.int64)
        source = self.ids if masking == "ids" else self.mask
        self.real = self.node("Cast", source, to=onnx.TensorProto.BOOL)
        self.ones = self.node("Cast", self.real, to=onnx.TensorProto.FLOAT)
        self.positions = self.node(
            "Range", 0, self.node("Gather", self.node("Shape", self.ids), 1), 1
        )
        self.masking = masking
        x = self.node("Gather", self.values(50, WIDTH), self.ids)
        x = self.node(
            "Add", x, self.node("Gather", self.values(99, WIDTH), self.positions)
        )
        for _ in range(2):
            x = self.layer(x)
        self.tolerances = {self.read(x, head): 1e-4}

    def dense(self, x):
        y = self.node("MatMul", x, self.values(WIDTH, WIDTH) / 6)
        return self.node("Add", y, self.values(WIDTH))

    def lift(self, x, *axes):
        return self.node("Unsqueeze", x, list(axes))

    def apply_mask(self, scores):
        keys, node = self.lift(self.real, 1, 2), self.node
        distance = node("Sub", self.lift(self.positions, 1), self.positions)
        if self.masking in ("add", "biased"):
            absent = node("Sub", np.float32(1), self.lift(self.ones, 1, 2))
            bias = node("Mul", absent, np.float32(-10000))
            if self.masking == "biased":
                table = self.values(HEADS, 199)
                bias = node("Add", bias, node("Gather", table, distance, axis=1))
            return node("Add", scores, bias)
        if self.masking == "outer":
            keys = node("And", keys, self.lift(self.real, 1, 3))
        elif self.masking == "causal":
            keys = node("And", keys, node("GreaterOrEqual", distance, 0))
        elif self.masking == "window":
            keys = node("And", keys, node("Less", node("Abs", distance), 3))
        elif self.masking == "infinity":
            keys = node("Or", keys, node("Equal", distance, 0))
            return node("Add", scores, node("Where", keys, *np.float32([0, -np.inf])))
        return node("Where", keys, scores, LOWEST)

    def layer(self, x):
        node, merges = self.node, self.random.random() < 0.5

        def heads(*order):
            split = node("Reshape", self.dense(x), [0, 0, HEADS, WIDTH // HEADS])
            return node("Transpose", split, perm=order)

        scores = node("MatMul", heads(0, 2, 1, 3), heads(0, 2, 3, 1))
        weights = node(
            "Softmax", self.apply_mask(node("Mul", scores, np.float32(0.25)))
        )
        blend = node("MatMul", weights, heads(0, 2, 1, 3))
        blend = node("Transpose", blend, perm=[0, 2, 1, 3])
        blend = node("Reshape", blend, [-1, WIDTH] if merges else [0, 0, WIDTH])
        y = self.dense(node(self.random.choice(["Relu", "Tanh"]), self.dense(blend)))
        x = node("Add", x, node("Reshape", y, node("Shape", x)))
        return node("LayerNormalization", x, self.values(WIDTH), self.values(WIDTH))

    def read(self, x, head):
        node = self.node
        if head in ("first", "last"):
            return self.dense(node("Gather", x, -(head == "last"), axis=1))
        if head == "mean":
            return node("ReduceSum", node("Mul", x, self.lift(self.ones, 2)), [1])
        if head == "product":
            return node("MatMul", self.lift(self.ones, 1), x)
        if head == "max":
            kept = node("Where", self.lift(self.real, 2), x, np.float32(-9))
            return node("ReduceMax", kept, [1])
        if head == "pooled":
            scores = node("MatMul", x, self.values(WIDTH))
            weights = node("Softmax", node("Where", self.real, scores, LOWEST))
            return node("ReduceSum", node("Mul", x, self.lift(weights, 2)), [1])
        return node("ReduceMean", x, [1]) if head == "unmasked" else x

    def draw(self, batch, length):
        """Rows with padding on either side, holes, none, and nothing else."""
        counts = self.random.integers(1, length + 1, batch)[:, None]
        kinds = [
            np.arange(length) < counts,
            np.arange(length) >= length - counts,
            self.random.random((batch, length)) < 0.5,
            np.ones((batch, length), bool),
            np.zeros((batch, length), bool),
        ]
        mask = np.choose(self.random.permutation(5)[np.arange(batch) % 5, None], kinds)
        ids = self.random.integers(1, 50, mask.shape) * mask
        return {self.ids: ids, self.mask: mask.astype(np.int64)}


def inspect(encoder, folder, *options):
    onnx.save(encoder.model(), folder / "m.onnx")
    return json.loads(run("inspect", folder / "m.onnx", "--json", *options))


def check(encoder, shapes, zeroes):
    model = encoder.compile(padding=encoder.mask if zeroes else None, threads=2)
    reference = encoder.onnxruntime()
    for shape in shapes:
        feed = encoder.draw(*shape)
        (got,), (want,) = model.run(None, feed), reference.run(None, feed)
        if zeroes:
            want = np.where(feed[encoder.mask][..., None], want, np.float32(0))
        # Around -10000, a row of padding alone keeps few digits of its scores.
        is_coarse = encoder.masking in ("add", "biased")
        rows = feed[encoder.mask].any(axis=1) | (not is_coarse)
        assert not compare(got[rows], want[rows], 2e-4), shape
        assert not compare(got[~rows], want[~rows], 5e-2), shape


@pytest.mark.parametrize("seed", range(2 * len(MASKS)))
def test_skips_padding(seed, tmp_path):
    head = HEADS_OF[seed % len(HEADS_OF)]
    encoder = Encoder(seed, MASKS[seed % len(MASKS)], head)
    options = [f"--padding={encoder.mask}"] if head == "tokens" else []
    assert inspect(encoder, tmp_path, *options)["skips_padding"]
    check(encoder, [(7, 19), (1, 1), (1, 9), (5, 70), (10, 2)], bool(options))


@pytest.mark.parametrize(
    ("batch", "length", "head"),
    [(1, WIDTH, "tokens"), (5, WIDTH, "mean"), (2, 2, "first")],
)
def test_fixed_sizes_like_those_of_other_axes(batch, length, head, tmp_path):
    encoder = Encoder(0, "where", head, batch, length)
    options = [f"--padding={encoder.mask}"] if head == "tokens" else []
    assert inspect(encoder, tmp_path, *options)["skips_padding"]
    check(encoder, [(batch, length)] * 8, bool(options))


@pytest.mark.parametrize(
    ("head", "node"), [("unmasked", "ReduceMean"), ("tokens", "output")]
)
def test_names_what_needs_every_token(head, node, tmp_path):
    report = inspect(Encoder(0, "add", head), tmp_path)
    assert not report["skips_padding"]
    assert report["needs_padding"].startswith(node)


def test_weak_mask_hides_nothing():
    encoder = Encoder(0, "add", "mean")
    for constant in encoder.constants:
        if np.array_equal(onnx.numpy_helper.to_array(constant), -10000):
            constant.CopyFrom(
                onnx.numpy_helper.from_array(np.float32(-3), constant.name)
            )
    check(encoder, [(7, 19)], zeroes=False)
