# RUN: %pytest %s
"""Operators that only onnxruntime defines, or that ONNX has withdrawn."""

import ingot
import numpy as np
import pytest
from comparison import CONTRIB, Comparison


def test_retired_operators():
    c = Comparison(opset=9)
    x = c.input("n", 3, "h", 7)
    c.node("Affine", x, alpha=2.0, beta=-1.0)
    c.node("Crop", x, border=[1, 2, 3, 1])
    c.node("Crop", x, border=[1, 2, 0, 0], scale=[2, 3])
    c.node("DynamicSlice", x, np.array([1]), np.array([-1]), np.array([2]))
    c.node("ImageScaler", x, scale=0.5, bias=[1.0, 2.0, 3.0])
    c.node("ParametricSoftplus", x, alpha=2.0, beta=30.0)
    c.node("Scale", x, scale=3.0)
    c.node("ScaledTanh", x, alpha=2.0, beta=0.5)
    c.check({"n": 2, "h": 5}, {"n": 1, "h": 9})


def test_stand_ins_for_standard_operators():
    c = Comparison()
    x = c.input("n", 2, 5, 5)
    c.node(CONTRIB + "Trilu", x, np.array(1), upper=0)
    c.node(CONTRIB + "GatherND", x, np.int32([[0, 1], [0, 0]]))
    c.node(CONTRIB + "GridSample", x, c.input("n", 3, 4, 2), padding_mode="border")
    c.node(CONTRIB + "Pad", x, np.array([[0, 0, 1, 2, 0, 0, 2, 1]]), mode="reflect")
    c.node(CONTRIB + "ExpandDims", x, np.int32(-2))
    c.node(CONTRIB + "Range", np.int32(2), c.integers(low=3, high=9))
    c.node(CONTRIB + "UnfoldTensor", x, dim=2, size=2, step=2)
    repeats = c.input(12, make=lambda shape, _: c.random.integers(0, 5, shape))
    c.node(CONTRIB + "Unique", repeats, results=(0, 1, 2))
    pads = c.integers(4, high=1, dtype=np.int64)
    transposed = CONTRIB + "ConvTransposeWithDynamicPads"
    c.node(transposed, x, c.values(2, 3, 3, 3), pads, c.values(3), strides=[2, 2])
    factor = c.values(2, 3, dtype=np.int16) // 4
    c.node(CONTRIB + "MatMulInteger16", c.input("n", 2, dtype=np.int16), factor)
    c.check({"n": 1}, {"n": 3})


def test_inverse():
    c = Comparison()

    def make(shape, _):
        # Needs pivots, and is well conditioned.
        return 0.1 * c.values(*shape) + np.roll(np.eye(shape[-1]), 1, 0)

    c.node(CONTRIB + "Inverse", c.input("n", "k", "k", make=make))
    c.check({"n": 2, "k": 1}, {"n": 3, "k": 4}, {"n": 1, "k": 19})


@pytest.mark.parametrize("mode", ["bilinear", "nearest"])
def test_crop_and_resize(mode):
    c = Comparison()
    boxes = c.input("n", 4, make=lambda shape, _: c.random.uniform(-0.2, 1.2, shape))
    x, images = c.input(2, 3, 7, 9), c.integers("n", high=1)
    for size in [4, 5], [1, 3]:
        operands = x, boxes, images, np.int32(size)
        c.node(CONTRIB + "CropAndResize", *operands, mode=mode, extrapolation_value=7.0)
    c.check({"n": 6})


def test_dynamic_time_warping():
    c = Comparison()
    c.node(CONTRIB + "DynamicTimeWarping", c.input(1, "m", "n"))
    c.check(*({"m": m, "n": n} for m, n in [(1, 1), (1, 5), (6, 1), (9, 14)]))


@pytest.mark.parametrize("kind", [0, 1])
def test_bnb4(kind):
    c = Comparison()
    operands = c.input("n", 21), c.values(53, dtype=np.uint8), c.scales(7) * 50
    sizes = {"K": 21, "N": 5, "block_size": 16}
    c.node(CONTRIB + "MatMulBnb4", *operands, quant_type=kind, **sizes)
    c.check({"n": 3})


def test_gates_and_norms():
    c = Comparison()
    x, y, heads = c.input(2, "t", 12), c.input(2, "t", 12), c.input(2, "t", 3, 4)
    for activation in "silu", "sigmoid":
        c.node(CONTRIB + "GatedRMSNorm", x, c.values(4), y, activation=activation)
    c.node(CONTRIB + "GatedAdd", x, y, c.input(2, "t", 1))
    c.node(CONTRIB + "ScaledSiLU", x, alpha=0.5)
    c.node(CONTRIB + "ScaledSiLU", x, np.float32(3))
    gate = x, c.values(12), c.values(12), y
    c.node(CONTRIB + "LinearAttentionGate", *gate, results=(0, 1))
    block, scales = c.input(2, "t", 4), [c.values(3, 4) for _ in range(3)]
    engram = heads, c.input(2, "t", 3, 4), block, *scales
    c.node(CONTRIB + "EngramGate", *engram, results=(0, 1))
    for scale in None, c.values(4), c.values(12), c.values(3, 4):
        c.node(CONTRIB + "BranchwiseRMSNorm", x, scale, num_branches=3)
    mix = c.input(2, "t", 3)
    c.node(CONTRIB + "HyperConnectionPreMix", heads, mix, reduction_scale=0.5)
    c.node(CONTRIB + "HyperConnectionPreMix", x, y, num_branches=3)
    c.node(CONTRIB + "HyperConnectionPostMix", heads, block, mix, c.input(2, "t", 3, 3))
    c.node(CONTRIB + "HyperConnectionPostMix", x, block, heads, num_branches=3)
    c.check({"t": 1}, {"t": 5})


def test_multimodal_rotary_embedding():
    c = Comparison()
    ids = c.integers(3, 2, "t", high=9, dtype=np.int64)
    operands = c.input(2, "t", 32), ids, c.values(10, 8), c.values(10, 8)
    for layout, scale in (0, 1.0), (1, 0.5):
        options = {"mrope_layout": layout, "interleaved": layout, "scale": scale}
        options["num_heads"] = 2
        c.node(
            CONTRIB + "MRotaryEmbedding", *operands, mrope_section=[4, 2, 2], **options
        )
    c.check({"t": 1}, {"t": 6})


def test_recurrences_with_a_state():
    c = Comparison()
    convolve = CONTRIB + "CausalConvWithState"
    taps = c.values(4, 1, 3), c.values(4)
    first = c.input(2, 4, "t"), *taps, c.input(2, 4, 2)
    c.node(convolve, *first, results=(0, 1), activation="silu")
    last = c.input(2, "t", 4), *taps, c.input(2, 4, 4)
    c.node(convolve, *last, results=(0, 1), channels_last=1, dilation=2)

    def small(*shape):
        return c.input(*shape, make=lambda sizes, _: -c.random.uniform(0, 0.5, sizes))

    packed = [small(2, "t", 8) for _ in range(3)]
    rest = c.input(2, 2, 4, 4), small(2, "t", 2), small(2, "t", 2)
    heads = {"q_num_heads": 2, "kv_num_heads": 2}
    c.node(CONTRIB + "LinearAttention", *packed, *rest, results=(0, 1), **heads)

    qkv = c.input(2, "t", 2, 4), c.input(2, "t", 2, 4), c.input(2, "t", 4, 3)
    rest = c.input(2, "t", 4), c.input(2, 4, 3, 4), c.values(4), c.values(4)
    options = {"results": (0, 1), "qk_l2_norm": 1, "beta_activation": "sigmoid"}
    for gate, decay in ("softplus", [4]), ("sigmoid", [4, 4]):
        operands = *qkv, None, c.input(2, "t", *decay), *rest
        c.node(CONTRIB + "GatedDeltaNet", *operands, gate_activation=gate, **options)
    c.check({"t": 1}, {"t": 5})


ACTIVATIONS = [
    {"activation_type": "relu"},
    {"activation_type": "gelu", "normalize_routing_weights": 1},
    {"activation_type": "silu"},
    {"activation_type": "identity"},
    {"activation_type": "swiglu", "swiglu_fusion": 1, "normalize_routing_weights": 1},
    {
        "activation_type": "swiglu",
        "swiglu_fusion": 1,
        "swiglu_limit": 1.5,
        "activation_alpha": 1.702,
        "activation_beta": 1.0,
    },
]


def test_mixture_of_experts():
    c = Comparison()
    x, logits = c.input("t", 8), c.input("t", 5)
    for options in ACTIVATIONS:
        units = 12 if "swiglu_fusion" in options else 6
        first = c.values(5, units, 8), c.values(5, units)
        second = c.values(5, 8, 6) / 4, c.values(5, 8)
        c.node(CONTRIB + "MoE", x, logits, *first, *second, k=2, **options)
    c.check({"t": 1}, {"t": 7})


@pytest.mark.parametrize("bits", [2, 4, 8])
def test_quantized_mixture_of_experts(bits):
    c = Comparison()
    x, logits = c.input("t", 64), c.input("t", 4)
    weights = c.input("t", 4, make=lambda shape, _: c.random.uniform(0, 1, shape))

    def layer(width, blocks, has_zeros):
        shape = (4, width, *blocks)
        packed = c.values(4, width, 64 * bits // 8, dtype=np.uint8)
        zeros = c.values(*shape[:-1], -(-shape[-1] * bits // 8), dtype=np.uint8)
        scales = c.scales(*shape) * 16 / 2**bits
        return (packed, scales, c.values(4, width)), zeros if has_zeros else None

    for options, blocks, has_zeros, given in [
        (ACTIVATIONS[4], [], False, None),
        (ACTIVATIONS[5], [], True, None),
        (ACTIVATIONS[5], [2], True, weights),
        (ACTIVATIONS[4], [4], False, weights),
    ]:
        first, first_zeros = layer(128, blocks, has_zeros)
        second, second_zeros = layer(64, blocks, has_zeros)
        operands = *first, *second, *[None] * 3, first_zeros, second_zeros, None, given
        sizes = {"block_size": 64 // blocks[0]} if blocks else {}
        sizes |= {"k": 2, "expert_weight_bits": bits}
        # For these, onnxruntime rounds the activations to 8 bits.
        atol = 5e-2 if blocks and bits != 4 else 1e-4
        c.node(CONTRIB + "QMoE", x, logits, *operands, atol=atol, **options, **sizes)
    c.check({"t": 1}, {"t": 7})


def test_router_of_groups():
    c = Comparison()
    operands = c.input(2, "t", 12), c.values(12) / 8
    c.node(CONTRIB + "MoEGroupRouter", *operands, top_k=3, n_group=4, topk_group=2)
    c.node(CONTRIB + "MoEGroupRouter", *operands, top_k=3, results=(1, 2))
    c.check({"t": 4})


def test_beam_search_says_how_to_do_without():
    c = Comparison()
    c.node(CONTRIB + "BeamSearch", c.integers(1, "t", high=9))
    with pytest.raises(ingot.Error, match="export the decoder"):
        c.compile()
