# RUN: %pytest %s
"""Where ONNX has corrected itself, or exporters rely on onnxruntime."""

import numpy as np
import pytest
from comparison import CONTRIB, Comparison
from twin import Twin, floats


def test_attention_over_a_partly_filled_cache():
    c = Comparison(opset=24)
    q, k, v = c.input(2, 2, "seq", 4), c.input(2, 2, 6, 4), c.input(2, 2, 6, 4)
    lengths = c.integers(2, high=6, dtype=np.int64)
    c.node("Attention", q, k, v, None, None, None, lengths, is_causal=1)
    c.check({"seq": 1}, {"seq": 3}, {"seq": 6}, reference=True)


@pytest.mark.parametrize("transform", ["half_pixel", "asymmetric", "align_corners"])
@pytest.mark.parametrize("tie", ["round_prefer_ceil", "round_prefer_floor"])
def test_resize_breaks_ties(transform, tie):
    twin = Twin(f"""g (float[n] x, int64[1] size) => (float[] y) {{
      y = Resize <coordinate_transformation_mode = "{transform}", nearest_mode = "{tie}">
        (x, "", "", size) }}""")
    for old in range(1, 31):
        for new in range(1, 31):
            twin.check(np.arange(old, dtype=np.float32), np.array([new]))


def test_resize_aligns_corners_with_scales():
    twin = Twin("""g (float[1, 1, 1, w] x, float[4] scales) => (float[] y) {
      y = Resize <coordinate_transformation_mode = "align_corners", mode = "linear">
        (x, "", scales) }""")
    for width, scale in (7, 0.5), (5, 1.5), (3, 0.5):
        twin.check(floats(1, 1, 1, width), np.float32([1, 1, 1, scale]))


@pytest.mark.parametrize("aligns", [0, 1])
def test_cubic_sampling_past_the_border(aligns):
    c = Comparison()
    options = {"mode": "cubic", "padding_mode": "border", "align_corners": aligns}
    c.node("GridSample", c.input(1, 2, 5, 4), c.input(1, 9, 9, 2), **options)
    c.check()


def test_sampling_at_nan():
    c = Comparison()
    points = np.float32([[[[0.3, np.nan], [np.nan, -0.2], [np.nan, np.nan]]]])
    x, grid = c.input(1, 2, 5, 4), c.input(1, 1, 3, 2, make=lambda *_: points)
    for padding in "zeros", "border":
        c.node("GridSample", x, grid, padding_mode=padding)
    c.check()


def test_unpooling_returns_each_maximum():
    twin = Twin("""g (float[n, 2, h, w] x) => (float[] y) {
      pooled, places = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (x)
      shape = Shape(x)
      y = MaxUnpool <kernel_shape = [2, 2], strides = [2, 2]> (pooled, places, shape) }""")
    x = floats(2, 2, 5, 7)
    twin.check(x)
    (y,) = twin.run(x)
    np.testing.assert_array_equal(y[y != 0], x[y != 0])


def test_loop_without_a_condition_breaks():
    twin = Twin("""g (float x) => (float y) <int64 most = {10}, float limit = {12}> {
      y = Loop(most, "", x) <body = b (int64 i, bool go, float total) => (bool on, float next) {
        next = Add(total, x)
        on = Less(next, limit) }> }""")
    assert [twin.run(np.float32(x))[0] for x in (5, 1)] == [15, 11]


def test_integer_product_takes_its_scales_in_either_order():
    c = Comparison()
    x, weights = c.input(5, 8, dtype=np.uint8), c.weights(8, 5, dtype=np.int8)
    for many in c.scales(5), c.scales(1, 5), c.scales(5, 1):
        for scales in (many, c.scales()), (c.scales(), many):
            c.node(CONTRIB + "MatMulIntegerToFloat", x, weights, *scales, np.uint8(3))
    c.check()


def test_first_prompt_counts_on_from_its_first_position():
    c = Comparison()
    parts = c.input(2, 4, 32), c.input(2, 4, 16), c.input(2, 4, 16)
    ids = np.array([[2, 0, 7, 1], [5, 5, 3, 0]])
    c.node(
        CONTRIB + "GroupQueryAttention",
        *parts,
        None,
        None,
        np.int32([3, 3]),
        np.int32(4),
        c.values(12, 8),
        c.values(12, 8),
        ids,
        results=(0, 1, 2),
        do_rotary=1,
        num_heads=2,
        kv_num_heads=1,
    )
    c.check()


def test_segment_table_without_ids():
    c = Comparison()
    tables = c.values(10, 8), c.values(6, 8), c.values(2, 8)
    c.node(
        CONTRIB + "EmbedLayerNormalization",
        c.integers(1, 5, high=9),
        None,
        *tables,
        c.values(8),
        c.values(8),
        results=(0, 1),
    )
    c.check()


def test_log_softmax_near_zero():
    twin = Twin("g (float[n, 3] x) => (float[] y) { y = LogSoftmax(x) }")
    (y,) = twin.run(np.float32([[0, -20, -30], [4, 4, -40]]))
    np.testing.assert_allclose(y[:, 0], [-np.exp(-20) - np.exp(-30), -np.log(2)], 1e-6)


@pytest.mark.parametrize("length", [16, 20, 37])
def test_phase_of_real_bins(length):
    twin = Twin(f"""g (float[1, n, 1] x) => (float[] phase)
      <int64 step = {{5}}, int64 length = {{{length}}}, int64 i0 = {{0}}, int64 i1 = {{1}},
       float zero = {{0}}, float pi = {{3.14159265}}> {{
      bins = STFT(x, step, "", length)
      re = Gather <axis = 3> (bins, i0)
      im = Gather <axis = 3> (bins, i1)
      slope = Div(im, re)
      angle = Atan(slope)
      up = Add(angle, pi)
      down = Sub(angle, pi)
      above = Greater(im, zero)
      turned = Where(above, up, down)
      left = Less(re, zero)
      phase = Where(left, turned, angle) }}""")
    x = floats(1, 200, 1)
    frames = np.lib.stride_tricks.sliding_window_view(x[0, :, 0], length)[::5]
    np.testing.assert_allclose(
        twin.run(x)[0][0], np.angle(np.fft.rfft(frames)), atol=1e-3
    )
    assert np.isfinite(twin.run(np.ones_like(x))[0]).all()
