# RUN: %pytest %s
"""Random operators, by their distributions."""

import math

import numpy as np
from twin import Twin, assert_same

COUNT = 100_000


def assert_follows(draws, cdf):
    """Kolmogorov's test, which a true sample fails once in 30,000 times."""
    quantiles = np.vectorize(cdf)(np.sort(draws.ravel()).astype(float))
    distance = np.abs(quantiles - np.arange(draws.size) / draws.size).max()
    assert distance < 2.35 / math.sqrt(draws.size)


def assert_share(events, chance):
    assert abs(events.mean() - chance) <= 4.5 * math.sqrt(chance / events.size)


def assert_independent(a, b):
    assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 4.5 / math.sqrt(a.size)


DISTRIBUTIONS = f"""
g (float[n] x) => (float[{COUNT}] u, double[{COUNT}] v, float[n] w, float[n] z) {{
  u = RandomUniform <low = -2.0, high = 6.0, shape = [{COUNT}]> ()
  v = RandomNormal <mean = 3.0, scale = 2.0, dtype = 11, shape = [{COUNT}]> ()
  w = RandomUniformLike <seed = 1.0> (x)
  z = RandomNormalLike <seed = 1.0> (x)
}}"""


def test_uniform_and_normal():
    u, v, w, z = Twin(DISTRIBUTIONS).run(np.zeros(COUNT, np.float32))
    assert_follows(u, lambda x: (x + 2) / 8)
    assert_follows(v, lambda x: (1 + math.erf((x - 3) / math.sqrt(8))) / 2)
    assert_follows(w, lambda x: x)
    assert_follows(z, lambda x: (1 + math.erf(x / math.sqrt(2))) / 2)
    assert_independent(u, w)
    assert_independent(w, z)
    assert_independent(w[1:], w[:-1])


def test_runs_differ_and_a_seed_repeats_them_on_any_threads():
    x = np.zeros(COUNT, np.float32)
    twin = Twin(DISTRIBUTIONS)
    first, second = twin.run(x), twin.run(x)
    assert_independent(first[2], second[2])
    twin.model.seed(0)
    assert_same(twin.run(x), first)
    twin.model.seed(1000)
    assert_independent(twin.run(x)[2], first[2])
    assert_same(Twin(DISTRIBUTIONS, threads=2).run(x), first)


def test_each_turn_draws_anew():
    (y,) = Twin("""
    g (int64 count) => (float[?,1] y) {
      y = Loop (count, "") <body = b (int64 i, bool c) => (bool d, float[1] u) {
        d = Identity (c)
        u = RandomUniform <seed = 5.0, shape = [1]> ()
      }>
    }""").run(COUNT)
    assert_follows(y, lambda x: x)
    assert_independent(y[1:], y[:-1])


def test_bernoulli_and_multinomial():
    twin = Twin(f"""
    g (float[n,4] p, float[2,4] logits) => (int32[n,4] b, int64[2,{COUNT}] m) {{
      b = Bernoulli <dtype = 6> (p)
      m = Multinomial <sample_size = {COUNT}, dtype = 7> (logits)
    }}""")
    chances = np.float32([[0, 0.1, 0.6, 0.3], [0.5, 0.25, 0.25, 0]])
    with np.errstate(divide="ignore"):
        b, m = twin.run(np.tile(chances[0], (COUNT, 1)), np.log(chances) + 200)
    for (row, column), chance in np.ndenumerate(chances):
        assert_share(m[row] == column, chance)
    for column, chance in enumerate(chances[0]):
        assert_share(b[:, column], chance)


def test_dropout():
    twin = Twin("""
    g (float[n] x, float ratio, bool training) => (float[n] y, bool[n] mask) {
      y, mask = Dropout <seed = 3> (x, ratio, training)
    }""")
    x = np.arange(COUNT, dtype=np.float32)
    y, mask = twin.run(x, np.float32(0.75), True)
    assert_share(mask, 0.25)
    assert_same(y, x * mask * 4)
    assert_same(twin.run(x, np.float32(0.75), False), [x, np.ones(COUNT, bool)])
    twin.refuses("ratio outside", x, np.float32(1), True)
