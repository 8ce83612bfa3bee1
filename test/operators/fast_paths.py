# RUN: %pytest %s
"""What makes a model quick must not show in its results."""

import ingot
import numpy as np
import pytest
from comparison import open_reference
from onnx import numpy_helper
from twin import floats, parse


def build(graph, **weights):
    model = parse(graph, 20)
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(value, np.float32), name)
        for name, value in weights.items()
    )
    return model


def run(model, **feed):
    return ingot.compile(model, cpu="native").run(None, feed)


def run_both(model, **feed):
    return run(model, **feed), open_reference(model.SerializeToString()).run(None, feed)


def conv(channels, weights):
    return build(
        f"""g (float[1, {channels}, h, w] x) => (float[] y) {{
          y = Conv <pads = [1, 1, 1, 1]> (x, k, bias) }}""",
        k=weights,
        bias=np.arange(len(weights)),
    )


@pytest.mark.parametrize("weights", [np.ones, lambda shape: floats(*shape).round()])
def test_convolution_counts_exactly(weights):
    mask = (floats(1, 32, 11, 14) > 0).astype(np.float32)
    (got,), (want,) = run_both(conv(32, weights((32, 32, 3, 3))), x=mask)
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("channels", [32, 272])
def test_convolution_keeps_a_stray_value_in_its_windows(channels):
    model = conv(channels, floats(channels, channels, 3, 3) / channels**0.5 / 3)
    compiled, peer = (
        ingot.compile(model, cpu="native"),
        open_reference(model.SerializeToString()),
    )
    for stray in (np.nan, np.inf, 1e20, -9999):
        x = floats(1, channels, 9, 10)
        x[0, 3, 4, 5] = stray
        (got,), (want,) = (engine.run(None, {"x": x}) for engine in (compiled, peer))
        covered = np.s_[..., 3:6, 4:7]
        np.testing.assert_allclose(got[covered], want[covered], rtol=1e-5, atol=0.01)
        got[covered] = want[covered]
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=3e-5)

    for size in (1, 1e-30):
        x = np.zeros((1, channels, 9, 10), np.float32)
        x[0, :, 4, 5] = size
        (got,) = compiled.run(None, {"x": x})
        got[0, :, 3:6, 4:7] = got[0, :, :1, :1]
        assert (got == np.arange(channels)[:, None, None]).all()


def test_paired_outputs_keep_a_stray_value_in_its_windows():
    model = build(
        """g (float[1, 64, w] x) => (float[] y) { y = Conv (x, k) }""",
        k=floats(64, 64, 3) / 14,
    )
    compiled = ingot.compile(model, cpu="native")
    peer = open_reference(model.SerializeToString())
    for stray in (np.nan, np.inf, 3e38, 1e20, -9999):
        for place in (20, 21):
            x = floats(1, 64, 41)
            x[0, 3, place] = stray
            (got,), (want,) = (e.run(None, {"x": x}) for e in (compiled, peer))
            covered = np.s_[..., place - 2 : place + 1]
            slack = 1e-6 * abs(stray) if np.isfinite(stray) else 0
            np.testing.assert_allclose(got[covered], want[covered], atol=slack)
            got[covered] = want[covered] = 0
            np.testing.assert_allclose(got, want, atol=1e-5)


def test_sparse_weights_ignore_what_they_do_not_read():
    weights = floats(32, 32, 3, 3)
    weights[16:, :16] = 0
    x = floats(1, 32, 8, 8)
    x[0, 16:, :4] = 0
    (got,) = run(conv(32, weights), x=x)
    assert (got[0, 16:, :3] == np.arange(16, 32)[:, None, None]).all()


def test_quotients_are_rounded_correctly():
    model = build(
        """g (float[n, 8] x, float[8, 8] z) => (float[] a, float[] b, float[] c) {
          a = Div(x, d)
          sums = MatMul(x, ones)
          b = Div(sums, d)
          c = MatMul(a, z) }""",
        d=41,
        ones=np.ones((8, 8)),
    )
    x = np.arange(800, dtype=np.float32).reshape(-1, 8)
    a, b, c = run(model, x=x * 41, z=np.ones((8, 8), np.float32))
    np.testing.assert_array_equal(a, x)
    assert (b == x.sum(1, keepdims=True)).all()
    np.testing.assert_array_equal(b, c)


def test_products_of_the_model_cancel():
    model = build(
        "g (float[n, 2] a, float[n, 2] b) => (float[] y) <int64[1] last = {1}>"
        "{ p = Mul(a, b) y = ReduceSum(p, last) }"
    )
    a = floats(50, 2)
    (y,) = run(model, a=a, b=a[:, ::-1] * np.float32([1, -1]))
    assert not y.any()


@pytest.mark.parametrize(("name", "number"), [("float16", 10), ("bfloat16", 16)])
def test_a_narrow_tensor_has_one_value(name, number):
    model = build(f"""g (float[n, 8] a, float[n, 8] b)
      => (bool[] best, bool[] overflows, float[] shown, float[] gap)
      <int64[1] one = {{1}}> {{
        x = Cast <to = {number}> (a)
        y = Cast <to = {number}> (b)
        p = Mul(x, y)
        top = ReduceMax(p, one)
        best = GreaterOrEqual(p, top)
        q = Mul(p, p)
        overflows = IsInf(q)
        shown = Cast <to = 1> (q)
        s = Add(x, y)
        wide = Cast <to = 1> (s)
        copy = Cast <to = {number}> (wide)
        difference = Sub(s, copy)
        gap = Cast <to = 1> (difference) }}""")
    best, overflows, shown, gap = run(model, a=floats(90, 8) * 200, b=floats(8, 90).T)
    assert best.any(axis=1).all()
    np.testing.assert_array_equal(overflows, np.isinf(shown))
    assert overflows.any() == (name == "float16")
    assert not gap.any()


def mean_over(*axes):
    return lambda x: x.mean(axes, keepdims=True)


LONG_SUMS = {
    "pool": ("y = GlobalAveragePool(x)", (1, 3, 1080, 1920), mean_over(2, 3)),
    "pool of channels": (
        "y = GlobalAveragePool(x)",
        (1, 16, 540, 960),
        mean_over(2, 3),
    ),
    "columns": (
        "axes = Constant <value_ints = [0]> () y = ReduceMean(x, axes)",
        (500_000, 16),
        mean_over(0),
    ),
    "window": (
        "y = AveragePool <kernel_shape = [700, 900]> (x)",
        (1, 8, 700, 900),
        mean_over(2, 3),
    ),
    "softmax": (
        "y = Softmax(x)",
        (2, 1_000_000),
        lambda x: np.exp(x) / np.exp(x).sum(1, keepdims=True),
    ),
    "product": ("t = Transpose(x) y = MatMul(x, t)", (8, 1_000_000), lambda x: x @ x.T),
    "weights": (
        "y = MatMul(x, w)",
        (7, 200_000),
        lambda x: x @ np.full((200_000, 2), np.float32(0.1)),
    ),
}


@pytest.mark.parametrize("name", LONG_SUMS)
def test_long_sums_are_as_accurate_as_onnxruntimes(name):
    nodes, shape, exact = LONG_SUMS[name]
    sizes = ["n", shape[1], "h", "w"][: len(shape)]
    weights = {"w": np.full((shape[1], 2), 0.1)} if name == "weights" else {}
    model = build(
        f"g (float[{','.join(map(str, sizes))}] x) => (float[] y) {{ {nodes} }}",
        **weights,
    )
    x = (np.random.default_rng(0).random(shape) / 50 + 0.7).astype(np.float32)
    want = exact(x.astype(np.float64))
    ours, theirs = (np.abs(y / want - 1).max() for (y,) in run_both(model, x=x))
    # Below a few roundings it is luck who comes closer.
    assert ours <= max(theirs, 1e-6)


def test_long_sums_keep_infinities():
    model = build(
        "g (float[3, n] x) => (float[] y) <int64[1] last = {1}> { y = ReduceSum(x, last) }"
    )
    x = np.ones((3, 50_000), np.float32)
    x[0, 9], x[1, 9], x[1, 40_000] = np.inf, np.inf, -np.inf
    np.testing.assert_array_equal(run(model, x=x)[0].ravel(), [np.inf, np.nan, 50_000])
