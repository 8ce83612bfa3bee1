# RUN: %pytest %s
"""Loop and Scan."""

import numpy as np
from twin import Twin, assert_same, floats

GROWING = """
g (float[n] x, int64 most, float limit) => (float[?] y, float[?,1] sums)
    <bool yes = {1}> {
  y, sums = Loop (most, yes, x) <
    body = b (int64 i, bool c, float[?] s) => (bool on, float[?] t, float[1] u) {
      sum = ReduceSum (s)
      plain = Squeeze (sum)
      on = Less (plain, limit)
      t = Concat <axis = 0> (s, sum)
      u = Identity (sum)
    }>
}"""


def test_state_grows_until_a_condition():
    twin = Twin(GROWING)
    for most in (-1, 0, 1, 3, 2**63 - 1):
        twin.check(np.ones(3, np.float32), most, np.float32(1000))


def test_bound_on_the_turns_is_enforced():
    twin = Twin(GROWING, dims={"y.turns": (0, 4)})
    twin.check(np.ones(3, np.float32), 4, np.float32(1000))
    twin.check(np.ones(3, np.float32), 99, np.float32(5))
    twin.refuses("4 turns", np.ones(3, np.float32), 5, np.float32(1000))


def test_states_change_at_once():
    twin = Twin("""
    g (int64 count, float[n,n] a0, float[n,n] b0, float[n,n] c0)
        => (float[n,n] a, float[n,n] b, float[n,n] c, float[?,n,n] olds) {
      a, b, c, olds = Loop (count, "", a0, b0, c0) <
        body = b (int64 i, bool on, float[n,n] p, float[n,n] q, float[n,n] r)
            => (bool on2, float[n,n] p2, float[n,n] q2, float[n,n] r2,
                float[n,n] old) {
          on2 = Identity (on)
          p2 = Identity (q)
          turned = Transpose (q)
          q2 = Add (p, turned)
          r2 = Transpose (r)
          old = Identity (p)
        }>
    }""")
    for count in (1, 2, 5):
        twin.check(count, floats(5, 5), floats(5, 5) ** 2, floats(5, 5) + 1)


def test_states_shrink_double_and_broadcast():
    twin = Twin("""
    g (int64 count, float[n] x) => (float[?] less, float[?] more, float[?] wide)
        <float[1] start = {2}, int64[1] one = {1}, int64[1] end = {1000}> {
      less, more, wide = Loop (count, "", x, x, start) <
        body = b (int64 i, bool on, float[?] p, float[?] q, float[?] r)
            => (bool on2, float[?] p2, float[?] q2, float[?] r2) {
          on2 = Identity (on)
          p2 = Slice (p, one, end)
          q2 = Concat <axis = 0> (q, q)
          r2 = Mul (r, x)
        }>
    }""")
    for count in (0, 1, 3, 6):
        twin.check(count, floats(4))


def test_nested_loops_read_outer_values():
    twin = Twin("""
    g (float[n,3] x) => (float[3] y, float[?,3] steps) <float[3] zero = {0, 0, 0}> {
      shape = Shape <end = 1> (x)
      count = Squeeze (shape)
      y, steps = Loop (count, "", zero) <
        body = outer (int64 i, bool c, float[3] s) => (bool d, float[3] t, float[3] u) {
          d = Identity (c)
          t = Loop (i, "", s) <
            body = inner (int64 j, bool e, float[3] p) => (bool f, float[3] q) {
              f = Identity (e)
              a = Gather (x, i)
              b = Gather (x, j)
              product = Mul (a, b)
              q = Add (p, product)
            }>
          u = Identity (t)
        }>
    }""")
    for size in (1, 2, 6):
        twin.check(floats(size, 3))


def test_state_starts_as_a_placeholder():
    twin = Twin("""
    g (int64 count, float[n,2] x) => (float[n,2] y, float[?] sums) <float zero = {0}> {
      y, sums = Loop (count, "", zero) <
        body = b (int64 i, bool c, float[] s) => (bool d, float[] t, float u) {
          d = Identity (c)
          t = Add (s, x)
          u = ReduceSum <keepdims = 0> (s)
        }>
    }""")
    for count in (1, 4):
        twin.check(count, floats(3, 2))
    twin.check(0, floats(3, 2))


def test_scan_output_must_keep_its_shape():
    twin = Twin("""
    g (int64 count, float[n] x) => (float[?,?] y) <int64[1] zero = {0}> {
      y = Loop (count, "") <body = b (int64 i, bool c) => (bool d, float[?] u) {
        d = Identity (c)
        end = Unsqueeze (i, zero)
        u = Slice (x, zero, end)
      }>
    }""")
    twin.check(1, floats(3))
    twin.refuses(
        "Loop 'y' needs items of size 0 on axis 0, but item 1 has 1", 2, floats(3)
    )


def test_scan_axes_and_directions():
    twin = Twin("""
    g (float[m] s0, float[m,n] a, float[n,m] b)
        => (float[m] s, float[m,n] u, float[n,m] v) {
      s, u, v = Scan <
        num_scan_inputs = 2, scan_input_axes = [-1, 0],
        scan_input_directions = [0, 1], scan_output_axes = [1, 0],
        scan_output_directions = [1, 0],
        body = b (float[m] p, float[m] x, float[m] y)
            => (float[m] q, float[m] first, float[m] second) {
          product = Mul (p, x)
          q = Add (product, y)
          first = Identity (q)
          second = Neg (product)
        }> (s0, a, b)
    }""")
    for size in (1, 5):
        twin.check(floats(3), floats(3, size), floats(size, 3))


def test_scan_with_batches_and_lengths():
    twin = Twin(
        """
    g (int64[b] lengths, float[b,2] s0, float[b,n,2] x)
        => (float[b,2] s, float[b,n,2] y) {
      s, y = Scan <num_scan_inputs = 1, directions = [1],
        body = b (float[2] p, float[2] item) => (float[2] q, float[2] u) {
          q = Add (p, item)
          u = Identity (q)
        }> (lengths, s0, x)
    }""",
        opset=8,
    )
    start, x = floats(2, 2), floats(2, 3, 2)
    y = np.zeros_like(x)
    y[0] = start[0] + x[0, ::-1].cumsum(0)
    y[1, :2] = start[1] + x[1, 1::-1].cumsum(0)
    assert_same(twin.run(np.array([3, 2]), start, x), [y[[0, 1], [2, 1]], y])
    twin.refuses("scans 4 of 3 items", np.array([3, 4]), start, x)


def test_state_that_is_passed_on_in_the_first_turn_only():
    twin = Twin("""
    g (int64 count, float[1] a0, float[0] b0, float[1] item)
        => (float[?] a, float[?] b, int64 total) <int64 zero = {0}> {
      a, b, total = Loop (count, "", a0, b0, zero) <
        body = b (int64 i, bool on, float[?] p, float[?] q, int64 sum)
            => (bool on2, float[?] p2, float[?] q2, int64 sum2) {
          on2 = Identity (on)
          p2 = Concat <axis = 0> (p, q)
          q2 = Concat <axis = 0> (q, item)
          size = Size (q)
          sum2 = Add (sum, size)
        }>
    }""")
    for count in (0, 1, 3):
        twin.check(count, floats(1), floats(0), floats(1) + 1)
