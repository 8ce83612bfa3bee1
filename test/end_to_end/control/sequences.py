# RUN: %pytest %s
"""Sequences and optionals."""

import numpy as np
from twin import Twin, assert_same, floats


def test_edits_leave_the_original_alone():
    twin = Twin("""
    g (seq(float[?]) s, float[n] x, int64 at) => (
        seq(float[?]) a, seq(float[?]) b, seq(float[?]) c, seq(float[?]) d,
        float[?] item, float[?] joined, int64 length) {
      a = SequenceInsert (s, x)
      negated = Neg (x)
      shorter = SequenceErase (a)
      b = SequenceInsert (shorter, negated)
      c = SequenceInsert (a, negated, at)
      d = SequenceErase (c, at)
      item = SequenceAt (a, at)
      joined = ConcatFromSequence <axis = 0> (c)
      length = SequenceLength (s)
    }""")
    items = [floats(2), floats(0), floats(5)]
    for position in (-4, -1, 0, 2, 3):
        twin.check(items, floats(3), position)
    twin.check([], floats(3), 0)
    twin.refuses("position 5 in a sequence of 4", items, floats(3), 5)
    twin.refuses("axes", [floats(2, 2)], floats(3), 0)


def test_loop_splits_and_collects():
    twin = Twin("""
    g (float[m,n,2] x) => (float[m,n,2] y, float[?,2] z) {
      columns = SplitToSequence <axis = 1, keepdims = 0> (x)
      count = SequenceLength (columns)
      empty = SequenceEmpty ()
      all = Loop (count, "", empty) <
        body = b (int64 i, bool c, seq(float[?,2]) s) => (bool d, seq(float[?,2]) t) {
          d = Identity (c)
          column = SequenceAt (columns, i)
          bent = Tanh (column)
          t = SequenceInsert (s, bent)
        }>
      y = ConcatFromSequence <axis = 1, new_axis = 1> (all)
      z = ConcatFromSequence <axis = -2> (all)
    }""")
    for size in (1, 4, 300):
        twin.check(floats(3, size, 2))


def test_split_by_a_size_and_by_sizes():
    twin = Twin("""
    g (float[2,n] x, int64 step, int64[k] sizes)
        => (seq(float[2,?]) a, seq(float[2,?]) b, float[2,n] y) {
      a = SplitToSequence <axis = 1> (x, step)
      b = SplitToSequence <axis = -1> (x, sizes)
      y = ConcatFromSequence <axis = 1> (b)
    }""")
    twin.check(floats(2, 7), 3, np.array([2, 0, 5]))
    twin.check(floats(2, 6), 9, np.array([6]))
    twin.refuses("add up to 5", floats(2, 7), 3, np.array([2, 3]))
    twin.refuses("takes 9 elements", floats(2, 7), 3, np.array([9, -2]))
    twin.refuses("parts of size 0", floats(2, 7), 0, np.array([7]))


def test_plain_list_read_at_a_position_given_at_run_time():
    twin = Twin("""
    g (float[n] x, float[m] y, int64 at) => (float[?] same, float[?] mixed) {
      negated = Neg (x)
      pair = SequenceConstruct (x, negated)
      same = SequenceAt (pair, at)
      other = SequenceConstruct (x, y)
      mixed = SequenceAt (other, at)
    }""")
    for position in (-1, 0):
        twin.check(floats(3), floats(4), position)


def test_map():
    twin = Twin("""
    g (seq(float[?]) s, float[1] x) => (seq(float[?]) sums, seq(int64[1]) shapes) {
      sums, shapes = SequenceMap (s, x) <
        body = b (float[?] item, float[1] extra) => (float[?] sum, int64[1] shape) {
          sum = Add (item, extra)
          shape = Shape (item)
        }>
    }""")
    twin.check([floats(2), floats(7)], floats(1))
    assert twin.run([], floats(1)) == [[], []]


def test_optionals_cross_a_branch():
    twin = Twin("""
    g (optional(float[?]) x) => (optional(float[?]) y, bool has) {
      has = OptionalHasElement (x)
      y = If (has) <
        then_branch = t () => (optional(float[?]) some) {
          value = OptionalGetElement (x)
          negated = Neg (value)
          some = Optional (negated)
        },
        else_branch = e () => (optional(float[?]) none) {
          none = Optional <type = float[?]> ()
        }>
    }""")
    assert_same(twin.run(floats(3)), [-floats(3), np.array(True)])
    assert_same(twin.run(None), [None, np.array(False)])


def test_empty_optional_cannot_be_read():
    twin = Twin("""
    g (optional(float[2]) x) => (float[2] y) { y = OptionalGetElement (x) }""")
    twin.check(floats(2))
    twin.refuses("optional that is empty", None)
    twin.refuses("size 2 on axis 0, but item 0 has 3", floats(3))


def test_splits_as_pytorch_writes_them():
    """For `unbind`, and for `repeat_interleave`."""
    twin = Twin("""
    g (float[n,2] x, int64 at) => (float[2] row, float[1,2] piece) <int64 one = {1}> {
      rows = SplitToSequence <keepdims = 0> (x, one)
      row = SequenceAt (rows, at)
      count = Shape <end = 1> (x)
      ones = ConstantOfShape <value = int64[1] {1}> (count)
      pieces = SplitToSequence (x, ones)
      piece = SequenceAt (pieces, at)
    }""")
    twin.check(floats(5, 2), -2)
    assert [port.shape for port in twin.model.get_outputs()] == [[2], [1, 2]]
