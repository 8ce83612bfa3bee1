# RUN: %pytest %s
"""Operators whose sizes depend on values."""

import ingot
import numpy as np
import pytest
from twin import Twin, assert_same, floats

NONZERO = "g (float[a,b,c] x) => (int64[3,?] y) { y = NonZero (x) }"


def test_nonzero():
    twin = Twin(NONZERO)
    for shape in ((2, 3, 17), (1, 1, 1), (2, 0, 3)):
        twin.check(np.maximum(floats(*shape), 0))
    twin.check(np.array([[[np.nan, -0.0, 0.25]]], np.float32))


def test_count_can_be_bounded_by_name():
    twin = Twin(NONZERO, dims={"y.count": (0, 3)})
    twin.check(np.eye(3, dtype=np.float32)[None])
    twin.refuses(r"y\.count = 4, but --dim", np.eye(4, dtype=np.float32)[None])
    with pytest.raises(ingot.Error, match=r"'y\.count'"):
        Twin(NONZERO, dims={"y.cuont": (0, 3)})


def test_compress_with_a_mask_of_another_length():
    twin = Twin("""
    g (float[2,n] x, bool[m] mask) => (float[2,?] y, float[?] z) {
      y = Compress <axis = -1> (x, mask)
      z = Compress (x, mask)
    }""")
    for size in (0, 3, 5, 8):
        twin.check(floats(2, 5), floats(size) > 0)


def test_top_k_prefers_earlier_elements():
    twin = Twin("""
    g (float[n,m] x, int64[1] k)
        => (float[?,m] a, int64[?,m] i, float[?,m] b, int64[?,m] j) {
      a, i = TopK <axis = 0> (x, k)
      b, j = TopK <axis = 0, largest = 0> (x, k)
    }""")
    for k in (0, 1, 7, 40):
        twin.check(floats(40, 3).round(), np.array([k]))
    twin.refuses("top 41 of 40", floats(40, 3), np.array([41]))


def test_top_k_of_unsigned_and_nan():
    twin = Twin("""
    g (uint64[4] x, float[4] y) => (uint64[2] a, int64[2] i, float[2] b, int64[2] j)
        <int64[1] k = {2}> {
      a, i = TopK (x, k)
      b, j = TopK (y, k)
    }""")
    x = np.array([1, 2**63, 5, 2**64 - 1], np.uint64)
    y = np.array([1, np.nan, np.inf, 2], np.float32)
    i, j = np.array([3, 1]), np.array([1, 2])
    assert_same(twin.run(x, y), [x[i], i, y[j], j])


@pytest.mark.parametrize("attributes", ["sorted = 1", "sorted = 0, axis = 1"])
def test_unique(attributes):
    twin = Twin(f"""
    g (float[2,n] x) => (float[] y, int64[?] first, int64[?] group, int64[?] count) {{
      y, first, group, count = Unique <{attributes}> (x)
    }}""")
    for size in (1, 50):
        twin.check(floats(2, size).round() + 0)


@pytest.mark.parametrize("centered", [0, 1])
def test_non_max_suppression(centered):
    twin = Twin(f"""
    g (float[b,n,4] boxes, float[b,c,n] scores, int64[1] most, float[1] overlap,
       float[1] least) => (int64[?,3] y) {{
      y = NonMaxSuppression <center_point_box = {centered}> (
          boxes, scores, most, overlap, least)
    }}""")
    boxes, scores = np.abs(floats(2, 60, 4)), floats(2, 3, 60).round(1)
    for most in (0, 4, 2**63 - 1):
        twin.check(boxes, scores, np.array([most]), np.float32([0.3]), np.float32([0]))
    twin.refuses(
        "iou_threshold", boxes, scores, np.array([1]), np.float32([2]), np.float32([0])
    )


def test_sorted_sizes_are_planned():
    twin = Twin("""
    g (float[a,b,3] x) => (float[?,?,?] y) <int64[1] k = {3}> {
      shape = Shape (x)
      sorted, order = TopK (shape, k)
      y = Reshape (x, sorted)
    }""")
    for a, b in ((1, 5), (3, 3), (4, 2)):
        twin.check(floats(a, b, 3))
