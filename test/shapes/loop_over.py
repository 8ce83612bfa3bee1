# RUN: %pytest %s

from pathlib import Path

import ingot
import numpy as np
import pytest
from harness import run, write_model

BAKED = Path(__file__).parent / "Inputs/baked_batch.onnxtxt"

# Works on two columns at a time, and mixes them.
PAIRS = """g (float[3, n] x, float[2, 2] w) => (float[n, 3] y, float[3, n] same) {
  mixed = MatMul(x, w)
  y = Transpose(mixed)
  same = Identity(x)
}"""


def build(folder, model, *options):
    run("compile", model, "-o", folder / "libm.so", "--cpu=native", *options)
    return ingot.load(folder / "libm.so")


def draw(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(np.float32)


def test_runs_once_per_slice(tmp_path):
    model = build(tmp_path, BAKED, "--outputs=y", "--loop-over=batch")
    for batch, height, width in (1, 2, 2), (4, 1, 4), (0, 2, 2):
        picture, extra, bias = draw(batch, 3, height, width), draw(batch, 2), draw(5)
        (y,) = model.run(None, {"picture": picture, "extra": extra, "bias": bias})
        want = np.concatenate([picture.max(axis=(2, 3)), extra], axis=1) + bias
        np.testing.assert_array_equal(y, want)


def test_takes_multiples_of_a_larger_slice_within_bounds(tmp_path):
    source = write_model(tmp_path / "m.onnxtxt", PAIRS)
    model = build(tmp_path, source, "--loop-over=n", "--dim=n=4..8")
    x, w = draw(3, 6), draw(2, 2)
    y, same = model.run(None, {"x": x, "w": w})
    np.testing.assert_allclose(y, (x.reshape(3, 3, 2) @ w).reshape(3, 6).T, atol=1e-5)
    np.testing.assert_array_equal(same, x)
    with pytest.raises(ingot.Error, match="n % 2 == 0, but n = 5"):
        model.run(None, {"x": draw(3, 5), "w": w})
    with pytest.raises(ingot.Error, match="10"):
        model.run(None, {"x": draw(3, 10), "w": w})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--loop-over=batch"], "the output 'total' has no axis declared as 'batch'"),
        (["--loop-over=height"], "no single size of 'height'"),
        (["--loop-over=bach"], "'batch', 'height', 'width'"),
    ],
)
def test_says_why_it_cannot(options, words):
    assert words in run("inspect", BAKED, *options, status=1)
