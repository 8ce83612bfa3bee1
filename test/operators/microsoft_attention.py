# RUN: %pytest %s
"""onnxruntime's attention operators, against onnxruntime."""

import ingot
import numpy as np
import pytest
from comparison import CONTRIB, Comparison

SIZES = {"N": 2, "S": 5, "P": 3, "T": 8}, {"N": 3, "S": 1, "P": 6, "T": 7}


def flags(c, *shape):
    """A mask that always keeps the first key."""

    def make(sizes, dims):
        mask = c.random.integers(0, 2, sizes)
        mask[..., 0] = 1
        return mask

    return c.input(*shape, dtype=np.int32, make=make)


def test_attention():
    c = Comparison()
    x = c.input("N", "S", 12)
    projection = x, c.values(12, 48) / 3, c.values(48)
    past = c.input(2, "N", 2, "P", 8)

    def attend(*operands, **attributes):
        c.node(CONTRIB + "Attention", *operands, num_heads=2, **attributes)

    attend(*projection)
    attend(*projection, c.integers("N", low=1, high="S"), scale=0.2)
    attend(*projection, flags(c, "N", "S"), mask_filter_value=-2.0)
    attend(*projection, flags(c, "N", "S", "S"), unidirectional=1)
    attend(*projection, None, None, c.input(1, 2, "S", "S"))
    attend(*projection, flags(c, "N", "T"), past, results=(0, 1), unidirectional=1)
    attend(*projection, qkv_hidden_sizes=[12, 12, 24])
    ends_and_starts = np.array([4, 3, 0, 1], np.int32)
    attend(c.input(2, 4, 12), *projection[1:], ends_and_starts)

    quantized = c.input("N", "S", 12, dtype=np.uint8)
    weights = c.weights(12, 48, dtype=np.int8)
    operands = quantized, weights, c.values(48), c.scales() / 4
    op = CONTRIB + "QAttention"
    c.node(op, *operands, c.scales() / 4, num_heads=2, atol=1e-4)
    c.node(
        op,
        *(*operands, c.scales(48) / 4, flags(c, "N", "T")),
        *(np.uint8(120), c.values(48, dtype=np.int8) // 16, past),
        results=(0, 1),
        num_heads=2,
        unidirectional=1,
        atol=1e-4,
    )
    c.check(*SIZES)


def test_multi_head_attention():
    c = Comparison()
    own = [c.input("N", "S", 16) for _ in range(3)]
    cross = own[0], c.input("N", "T", 16), c.input("N", "T", 24)
    past = [c.input("N", 2, "P", 8) for _ in range(2)]

    def attend(*operands, **attributes):
        c.node(CONTRIB + "MultiHeadAttention", *operands, num_heads=2, **attributes)

    attend(*own, unidirectional=1)
    attend(*own, c.values(48), c.integers("N", low=1, high="S"), scale=0.3)
    attend(*cross, c.values(56), flags(c, "N", "T"), c.input("N", 1, "S", "T"))
    attend(*cross, unidirectional=1)
    attend(own[0], *past)
    attend(*own, None, None, None, *past, results=(0, 1, 2), unidirectional=1)
    attend(*own, None, None, None, *past, results=(0, 1, 2, 3))
    c.declare_float("MultiHeadAttention6_3")
    c.check(*SIZES)


def test_packed_heads_equal_separate_ones():
    """onnxruntime has these forms only on GPUs."""
    c = Comparison()
    c.node(CONTRIB + "MultiHeadAttention", c.input(2, 5, 2, 3, 8), num_heads=2)
    pair = c.input(2, 5, 16), c.input(2, 5, 2, 2, 8)
    c.node(CONTRIB + "MultiHeadAttention", *pair, num_heads=2)
    separate = [c.input(2, 5, 16) for _ in range(3)]
    c.node(CONTRIB + "MultiHeadAttention", *separate, num_heads=2)
    packed = c.values(2, 5, 2, 3, 8)
    parts = [packed[:, :, :, i].reshape(2, 5, 16) for i in range(3)]
    feed = dict(zip(c.makers, [packed, parts[0], packed[:, :, :, 1:], *parts]))
    *results, expected = c.compile().run(None, feed)
    np.testing.assert_allclose(results, [expected] * 2, atol=1e-5)


def test_group_query_attention():
    c = Comparison()
    own = c.input("N", "S", 64), c.input("N", "S", 32), c.input("N", "S", 32)
    past = c.input("N", 2, "P", 16), c.input("N", 2, "P", 16)

    def make_lasts(sizes, dims):
        return [dims["T"] - 1 - (row if dims["S"] == 1 else 0) for row in range(*sizes)]

    lengths = (
        c.input("N", dtype=np.int32, make=make_lasts),
        c.input(dtype=np.int32, make=lambda _, dims: dims["T"]),
    )
    tables = c.values(12, 8), c.values(12, 8)

    def attend(*extra, heads=own, results=(0, 1, 2), **attributes):
        c.node(
            CONTRIB + "GroupQueryAttention",
            *(*heads, *past, *lengths, *extra),
            results=results,
            num_heads=4,
            kv_num_heads=2,
            atol=1e-4,
            **attributes,
        )

    attend()
    attend(heads=(c.input("N", "S", 128), None, None), scale=0.1, softcap=1.5)
    attend(*tables, do_rotary=1, local_window_size=3)
    attend(*tables, do_rotary=1, rotary_interleaved=1, smooth_softmax=1)
    attend(None, None, None, c.input("N", 1, "S", "T"), c.values(4))
    c.check(
        {"N": 2, "S": 5, "P": 0, "T": 5},
        {"N": 3, "S": 1, "P": 6, "T": 7},
        {"N": 1, "S": 3, "P": 4, "T": 7},
        {"N": 2, "S": 1, "P": 9, "T": 4},
    )
    with pytest.raises(ingot.Error, match="appends 1 positions to 6 of a past of 2"):
        c.compile().run(None, c.feed(N=1, S=1, P=2, T=7))


class Decoding:
    """GroupQueryAttention with 4 heads of 16 over 2 of keys, after `L` tokens each."""

    def __init__(self, cache=np.float32, depth=16):
        self.c = c = Comparison()
        self.own = c.input("N", "S", 64), c.input("N", "S", 32), c.input("N", "S", 32)
        self.past = [c.input("N", 2, "P", depth, dtype=cache) for _ in range(2)]
        self.lengths = (
            c.input("N", dtype=np.int32, make=lambda _, d: np.array(d["L"]) - 1),
            c.input(dtype=np.int32, make=lambda _, d: max(d["L"])),
        )

    def attend(self, later=None, **attributes):
        """`later` gives inputs by their index."""
        operands = [*self.own, *self.past, *self.lengths]
        operands += map((later or {}).get, range(7, max(later or [6]) + 1))
        options = {"num_heads": 4, "kv_num_heads": 2, "atol": 1e-4}
        options |= {"results": (0, 1, 2)} | attributes
        return self.c.node(CONTRIB + "GroupQueryAttention", *operands, **options)


def test_group_query_attention_in_both_directions():
    d = Decoding()
    d.attend(causal=0)
    d.c.check({"N": 2, "S": 4, "P": 0, "L": [4, 4]}, {"N": 1, "S": 2, "P": 3, "L": [5]})


def test_group_query_attention_on_padded_chunks():
    d = Decoding()
    counts = d.c.input("N", dtype=np.int32, make=lambda _, dims: dims["Q"])
    tables = {7: d.c.values(9, 8), 8: d.c.values(9, 8)}
    name = d.attend(tables | {16: counts}, do_rotary=1, local_window_size=4)
    feed = d.c.feed(N=3, S=4, P=12, L=[9, 2, 6], Q=[3, 2, 4])
    (got,), (want,) = (e.run([name], feed) for e in (d.c.compile(), d.c.onnxruntime()))
    for row, count in enumerate([3, 2, 4]):
        np.testing.assert_allclose(got[row, :count], want[row, :count], atol=1e-4)


def test_group_query_attention_with_a_windowed_cache():
    d = Decoding()
    d.attend(sliding_window_cache=1, local_window_size=3)
    engines = d.c.compile(), d.c.onnxruntime()
    for step, total, kept in (1, 2, 2), (1, 6, 3), (1, 8, 5), (7, 7, 4), (4, 13, 4):
        feed = d.c.feed(N=1, S=step, P=5, L=[total])
        got, want = (engine.run(None, feed) for engine in engines)
        np.testing.assert_allclose(got[0], want[0], atol=1e-4)
        for cache, expected in zip(got[1:], want[1:]):
            np.testing.assert_array_equal(cache[:, :, :kept], expected[:, :, :kept])


@pytest.mark.parametrize("bits", [8, 4])
def test_group_query_attention_with_a_quantized_cache(bits):
    d = Decoding(np.int8 if bits == 8 else np.uint8, 2 * bits)
    for kind, shape in ("PER_TENSOR", [1]), ("PER_CHANNEL", [1, 2, 1, 16]):
        scales = {i: d.c.scales(*shape) * 2 ** (8 - bits) for i in (12, 13)}
        kinds = {"k_quant_type": kind, "v_quant_type": kind}
        d.attend(scales, kv_cache_bit_width=bits, **kinds)
    d.c.check({"N": 2, "S": 3, "P": 0, "L": [3, 3]}, {"N": 1, "S": 1, "P": 4, "L": [5]})


def test_group_query_attention_normalizes_heads():
    """onnxruntime's CPU takes only the separate nodes."""
    d = Decoding()
    weights = d.c.values(16), d.c.values(16)
    fused = d.attend({14: weights[0], 15: weights[1]}, k_norm_epsilon=0.5)

    def normalize(x, weight, epsilon):
        x = d.c.node("Reshape", x, np.array([0, 0, -1, 16]))
        x = d.c.node("SimplifiedLayerNormalization", x, weight, epsilon=epsilon)
        return d.c.node("Reshape", x, np.array([0, 0, -1]))

    d.own = *map(normalize, d.own, weights, [1e-6, 0.5]), d.own[2]
    separate = d.attend()
    feed = d.c.feed(N=1, S=3, P=2, L=[5])
    np.testing.assert_allclose(*d.c.compile().run([fused, separate], feed), atol=1e-5)


def test_rotary_embedding():
    c = Comparison()
    merged, split = c.input("N", "S", 24), c.input("N", 3, "S", 8)
    ids = c.integers("N", "S", high=9, dtype=np.int64)
    tables = c.values(10, 4), c.values(10, 4)
    op = CONTRIB + "RotaryEmbedding"
    c.node(op, merged, ids, *tables)
    c.node(op, split, ids, *tables, interleaved=1)
    c.node(op, merged, c.integers(1, high=4, dtype=np.int64), *tables)
    halves = c.values(10, 2), c.values(10, 2)
    c.node(op, merged, ids, *halves, rotary_embedding_dim=4, num_heads=3)
    c.check(*SIZES)


def test_shared_buffer_is_refused():
    c = Comparison()
    operands = c.input(1, 2, 4), c.values(4, 12), c.values(12)
    c.node(CONTRIB + "Attention", *operands, num_heads=2, past_present_share_buffer=1)
    with pytest.raises(ingot.Error, match="'past_present_share_buffer' set"):
        c.compile()
