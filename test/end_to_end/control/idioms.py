# RUN: %pytest %s
"""What exporters write that no single formula or rank describes."""

import ingot
import numpy as np
import pytest
from twin import Twin, floats, parse


def test_each_turn_adds_an_axis():
    twin = Twin("""g (float[n] x) => (float[] y, float[] sums) {
      three = Constant <value_int = 3> ()
      y, sums = Loop(three, "", x) <body = b (int64 i, bool go, float[] h)
          => (bool on, float[] wider, float sum) {
        on = Identity(go)
        axis = Constant <value_ints = [0]> ()
        row = Unsqueeze(h, axis)
        doubled = Add(row, row)
        wider = Concat <axis = 0> (row, doubled)
        sum = ReduceSum <keepdims = 0> (wider) }> }""")
    twin.check(floats(1))
    twin.check(floats(5))


def test_a_branch_that_only_its_own_turn_can_build():
    twin = Twin("""g (float[n, 6] x) => (float[] sums)
        <int64 two = {2}, int64 zero = {0}, int64[3] sizes = {1, -1, 3},
         int64[1] end = {3}, int64[1] first = {0}> {
      sums = Loop(two, "") <body = b (int64 i, bool go) => (bool on, float[] sum) {
        on = Identity(go)
        starts = Equal(i, zero)
        sum = If(starts) <
          then_branch = t () => (float[] all) { all = ReduceSum <keepdims = 0> (x) },
          else_branch = e () => (float[] most) {
            start = Unsqueeze(i, first)
            shape = Slice(sizes, start, end)
            shaped = Reshape(x, shape)
            most = ReduceMax <keepdims = 0> (shaped) }> }> }""")
    twin.check(floats(2, 6))


def test_a_body_that_never_runs_need_not_be_valid():
    twin = Twin("""g (float[0] x) => (float[] y) <int64 zero = {0}> {
      y = Loop(zero, "", x) <body = b (int64 i, bool go, float[] h)
          => (bool on, float[] item) { on = Identity(go)  item = Gather(x, i) }> }""")
    twin.check(floats(0))


def test_the_data_picks_the_turn_that_changes_a_rank():
    twin = Twin("""g (float[n] x, int64 turns, int64 pick) => (float[] y, int64[] s) {
      y = Loop(turns, "", x) <body = b (int64 i, bool go, float[] h)
          => (bool on, float[] next) {
        on = Identity(go)
        now = Equal(i, pick)
        next = If(now) <
          then_branch = t () => (float[] flat) { flat = Flatten <axis = 0> (h) },
          else_branch = e () => (float[] twice) { twice = Add(h, h) }> }>
      s = Shape(y) }""")
    for turns, pick in (0, 0), (3, 0), (3, 2), (3, 7):
        twin.check(floats(4), turns, pick)


def test_a_map_whose_body_declares_no_types():
    model = parse("""g (float[n, 2] x) => (int64[] y) {
      rows = SplitToSequence(x)
      signs = SequenceMap(rows) <body = b (float[] row) => (int64[] sign) {
        sign = Cast <to = 7> (row) }>
      y = ConcatFromSequence <axis = 1> (signs) }""")
    body = model.graph.node[1].attribute[0].g
    for value in *body.input, *body.output:
        value.ClearField("type")
    x = floats(3, 2) * 9
    np.testing.assert_array_equal(Twin(model).run(x)[0], x.reshape(1, 6).astype(int))


def test_empty_parts_may_have_other_sizes():
    twin = Twin("""g (int64[2] first, int64[2] second) => (float[] y) {
      a = ConstantOfShape <value = float[1] {1}> (first)
      b = ConstantOfShape <value = float[1] {2}> (second)
      y = Concat <axis = 0> (a, b) }""")
    for pair in [(2, 3), (1, 3)], [(0, 7), (2, 3)], [(2, 3), (0, 0)], [(0, 2), (0, 5)]:
        twin.check(*map(np.array, pair))
    twin.refuses("joins", np.array([1, 2]), np.array([1, 3]))


def without_shapes(text):
    model = parse(text)
    for port in model.graph.input:
        port.type.tensor_type.ClearField("shape")
    return model


def test_readers_settle_the_ranks_of_inputs():
    twin = Twin(
        without_shapes("""g (float[] a, float[] b, float[] rows) => (float[] y, float[?, ?] z) {
      both = Concat <axis = 1> (a, b)
      y = MaxPool <kernel_shape = [2, 2]> (both)
      z = Softmax(rows) }""")
    )
    twin.check(floats(1, 2, 4, 5), floats(1, 1, 4, 5), floats(2, 3))


def test_a_rank_that_stays_open_is_asked_for():
    with pytest.raises(ingot.Error, match="give one with --shape x="):
        Twin(without_shapes("g (float[] x) => (float[] y) { y = Relu(x) }"))


def test_unnamed_sizes_are_usually_equal_and_may_be_one():
    twin = Twin("""g (float[?, ?, 4] a, float[?, ?, 4] b, float[?, 1, ?] mask)
        => (float[?, ?, 4] y) <float[4, 4] w = {1,2,3,4,5,6,7,8,9,8,7,6,5,4,3,2}> {
      sum = Add(a, b)
      projected = MatMul(sum, w)
      keys = Transpose <perm = [0, 2, 1]> (sum)
      scores = MatMul(sum, keys)
      masked = Add(scores, mask)
      shares = Softmax(masked)
      y = MatMul(shares, projected) }""")
    twin.check(floats(2, 5, 4), floats(2, 5, 4) / 2, floats(2, 1, 5))
    twin.check(floats(2, 5, 4), floats(1, 5, 4), floats(2, 1, 1))
    twin.check(floats(1, 1, 4), floats(1, 3, 4), floats(4, 1, 3))
    twin.refuses("Add 'sum'", floats(2, 5, 4), floats(3, 5, 4), floats(2, 1, 5))
