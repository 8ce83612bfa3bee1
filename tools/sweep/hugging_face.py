"""Architectures of transformers, from their default configurations made small."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import transformers
from subject import Catalogue, Flat, Subject, list_tensors, randomize
from torch import Tensor

VOCABULARY = 128
SMALL = {
    32: "hidden_size d_model n_embd embedding_size dim emb_dim projection_dim "
    "projection_size word_embed_proj_dim pooler_hidden_size attention_hidden_size "
    "output_hidden_size",
    48: "intermediate_size ffn_dim d_ff hidden_dim d_inner encoder_ffn_dim "
    "decoder_ffn_dim moe_intermediate_size shared_expert_intermediate_size",
    8: "head_dim d_kv d_head",
    4: "num_attention_heads n_head n_heads num_heads encoder_attention_heads "
    "decoder_attention_heads num_local_experts num_experts rotary_dim "
    "num_conv_pos_embedding_groups",
    2: "num_hidden_layers n_layer n_layers num_layers encoder_layers decoder_layers "
    "num_decoder_layers num_key_value_heads num_experts_per_tok",
    6: "sliding_window",
    64: "image_size",
    VOCABULARY: "vocab_size",
}

# For each input: its shape, with names for dynamic axes, and how to fill it.
Inputs = dict[str, tuple[list[Any], Callable[..., Tensor]]]
SIZES = [
    dict(batch=2, length=9, past=5, target=4, height=64, width=96, samples=4000),
    dict(batch=3, length=15, past=9, target=1, height=128, width=64, samples=6173),
]


def tokens(*shape: int) -> Tensor:
    return torch.randint(4, VOCABULARY, shape)


def padded(*shape: int) -> Tensor:
    mask = torch.ones(shape, dtype=torch.int64)
    mask[-1, -2:] = 0
    return mask


def noise(*shape: Any) -> tuple[list[Any], Callable[..., Tensor]]:
    return list(shape), torch.randn


TEXT: Inputs = {
    "input_ids": (["batch", "length"], tokens),
    "attention_mask": (["batch", "length"], padded),
}
TARGET: Inputs = {"decoder_input_ids": (["batch", "target"], tokens)}
IMAGE: Inputs = {"pixel_values": noise("batch", 3, "height", "width")}
SQUARE: Inputs = {"pixel_values": noise("batch", 3, 64, 64)}
WAVE: Inputs = {"input_values": noise("batch", "samples")}
MODELS: list[tuple[str, Inputs]] = [
    (
        """albert bert big_bird convbert deberta deberta-v2 distilbert electra ernie esm
        funnel layoutlm longformer mobilebert modernbert mpnet nystromformer rembert
        roberta roformer squeezebert xlm xlnet mamba rwkv""",
        TEXT,
    ),
    (
        "bart blenderbot-small longt5 m2m_100 marian mbart pegasus t5 umt5",
        TEXT | TARGET,
    ),
    (
        """bit conditional_detr convnextv2 cvt deformable_detr detr dinov2 glpn
        mobilenet_v1 mobilevit poolformer segformer swin swin2sr swinv2
        table-transformer yolos""",
        IMAGE,
    ),
    ("beit deit dpt ijepa vit", SQUARE),
    ("timesformer videomae", {"pixel_values": noise("batch", 4, 3, 64, 64)}),
    ("data2vec-audio hubert sew unispeech-sat wav2vec2 wav2vec2-conformer wavlm", WAVE),
    ("dac encodec", {"input_values": noise("batch", 1, "samples")}),
    ("moonshine", WAVE | TARGET),
    ("audio-spectrogram-transformer", {"input_values": noise("batch", 64, 128)}),
    ("whisper", {"input_features": noise("batch", 80, 60)} | TARGET),
    ("speech_to_text", {"input_features": noise("batch", "height", 80)} | TARGET),
    ("wav2vec2-bert", {"input_features": noise("batch", "length", 160)}),
    ("blip chinese_clip clip git groupvit layoutlmv3 owlvit siglip", TEXT | SQUARE),
    ("patchtst patchtsmixer", {"past_values": noise("batch", 32, 1)}),
]
DECODERS = """
    biogpt bloom codegen cohere falcon gemma gemma2 gemma3_text gpt2 gpt_bigcode gpt_neo
    gpt_neox gptj granite llama mistral mixtral mpt olmo2 opt phi phi3 qwen2 qwen2_moe
    qwen3 smollm3 stablelm starcoder2 xglm
""".split()

BACKBONE = {"use_pretrained_backbone": False, "backbone": "resnet10t"}
NARROW_AUDIO = {"conv_dim": [16] * 7}
OPTIONS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(["conditional_detr", "deformable_detr"], BACKBONE),
    **dict.fromkeys(["detr", "table-transformer"], BACKBONE),
    **dict.fromkeys(["data2vec-audio", "hubert", "unispeech-sat"], NARROW_AUDIO),
    **dict.fromkeys(["wav2vec2", "wav2vec2-conformer", "wavlm"], NARROW_AUDIO),
    **{name: {"depths": [2, 2], "num_heads": [3, 6]} for name in ("swin", "swinv2")},
    **{name: {"num_frames": 4} for name in ("timesformer", "videomae")},
    "audio-spectrogram-transformer": {"max_length": 64},
    "bit": {"depths": [1, 1, 1, 1]},
    "convnextv2": {"depths": [1, 1, 1, 1]},
    "cvt": {"depth": [1, 2, 3]},
    "dac": {"encoder_hidden_size": 2, "decoder_hidden_size": 32, "n_codebooks": 2},
    "encodec": {"num_filters": 4, "codebook_dim": 32, "target_bandwidths": [1.5]},
    "esm": {
        "vocab_size": VOCABULARY,
        "pad_token_id": 1,
        "position_embedding_type": "rotary",
    },
    "funnel": {"block_sizes": [1, 1], "architectures": ["FunnelModel"]},
    "gpt_neo": {"num_layers": 2, "attention_types": [[["global", "local"], 1]]},
    "layoutlmv3": {"coordinate_size": 6, "shape_size": 4, "input_size": 64},
    "longformer": {"attention_window": 4},
    "swin2sr": {"depths": [2], "num_heads": [6]},
    "whisper": {"max_source_positions": 30},
}


def shrink(config: Any, kept: dict[str, Any]) -> None:
    for size, names in SMALL.items():
        for name in names.split():
            if type(vars(config).get(name)) is int and name not in kept:
                setattr(config, name, size)
    for name, value in vars(config).items():
        if name.endswith("_token_id") and type(value) is int:
            setattr(config, name, min(value, 3))
        elif name == "layer_types" and value:
            config.layer_types = [value[0], "full_attention"]
        elif isinstance(value, transformers.PretrainedConfig):
            shrink(value, {})
    config.initializer_range = 0.1


def make_model(kind: str, family: Any) -> Any:
    options = OPTIONS.get(kind, {})
    config = transformers.AutoConfig.for_model(kind, **options)
    shrink(config, options)
    return family.from_config(config).eval()


def fill(inputs: Inputs, sizes: dict[str, int]) -> list[Tensor]:
    return [make(*[sizes.get(s, s) for s in shape]) for shape, make in inputs.values()]


def make_subject(module: Flat, inputs: Inputs) -> Subject:
    all_sizes = [s | {"total": s["past"] + s["target"]} for s in SIZES]
    axes = [
        {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}
        for shape, _ in inputs.values()
    ]
    return randomize(Subject(module, [fill(inputs, s) for s in all_sizes], axes))


def make_plain(kind: str, inputs: Inputs) -> Subject:
    model = make_model(kind, transformers.AutoModel)
    model.config.use_cache = False
    return make_subject(Flat(model, lambda m, *x: m(**dict(zip(inputs, x)))), inputs)


def make_decoder(kind: str) -> Subject:
    """A step that takes and gives the cache."""
    model = make_model(kind, transformers.AutoModelForCausalLM)

    def step(model: Any, ids: Tensor, mask: Tensor, *past: Tensor) -> Any:
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2])):
            cache.update(keys, values, layer)
        return model(ids, attention_mask=mask, past_key_values=cache, use_cache=True)

    _, *cache = list_tensors(step(model, tokens(1, 3), padded(1, 3)))
    inputs: Inputs = {
        "ids": (["batch", "target"], tokens),
        "mask": (["batch", "total"], padded),
    }
    for i, part in enumerate(cache):
        inputs[f"past{i}"] = noise("batch", part.shape[1], "past", part.shape[3])
    return make_subject(Flat(model, step), inputs)


def build_masks_by_broadcasting() -> None:
    """transformers builds masks with vmap, which the older exporter cannot trace."""

    def over_grid(function: Callable[..., Tensor], bh_indices: bool = True) -> Any:
        return lambda *axes: function(*torch.meshgrid(*axes, indexing="ij"))

    transformers.masking_utils._vmap_for_bhqkv = over_grid
    transformers.masking_utils.TransformGetItemToIndex = contextlib.nullcontext


def list_subjects() -> Catalogue:
    build_masks_by_broadcasting()
    return {
        f"transformers.{kind}": partial(make_plain, kind, inputs)
        for kinds, inputs in MODELS
        for kind in kinds.split()
    } | {f"transformers.{kind}": partial(make_decoder, kind) for kind in DECODERS}
