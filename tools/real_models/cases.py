"""The models, and the inputs that each is run on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Feed = dict[str, NDArray[Any]]
Random = np.random.Generator


@dataclass(frozen=True)
class Case:
    title: str
    #: The exporter's name for the file.
    name: str
    #: Takes a generator and one of `shapes`.
    make_feed: Callable[..., Feed]
    shapes: list[tuple[int, ...]]
    #: How many inputs of each shape are tried; the closest result counts.
    tries: int = 1


def text(random: Random, batch: int, length: int) -> Feed:
    """Each row is padded a little more than the one before."""
    mask = np.arange(length) < length - 2 * np.arange(batch)[:, None]
    return {
        "input_ids": random.integers(1000, 20000, (batch, length)) * mask,
        "attention_mask": mask.astype(np.int64),
    }


def typed_text(random: Random, batch: int, length: int) -> Feed:
    types = np.zeros((batch, length), np.int64)
    return text(random, batch, length) | {"token_type_ids": types}


def cached_text(random: Random, batch: int, length: int, past: int) -> Feed:
    return {
        "input_ids": random.integers(0, 50000, (batch, length)),
        "attention_mask": np.ones((batch, past + length), np.int64),
        "position_ids": np.tile(np.arange(past, past + length), (batch, 1)),
    } | {
        f"past.{layer}.{kind}": random.standard_normal(
            (batch, 12, past, 64), np.float32
        )
        for layer in range(6)
        for kind in ("key", "value")
    }


def translation(random: Random, batch: int, length: int, target: int) -> Feed:
    ids = random.integers(0, 30000, (batch, target))
    return text(random, batch, length) | {"decoder_input_ids": ids}


def speech(random: Random, batch: int, target: int) -> Feed:
    return {
        "input_features": random.standard_normal((batch, 80, 3000), np.float32) / 2,
        "decoder_input_ids": random.integers(0, 50000, (batch, target)),
    }


def images(random: Random, batch: int, height: int, width: int) -> Feed:
    shape = (batch, 3, height, width)
    return {"pixel_values": random.standard_normal(shape, np.float32)}


def phonemes(random: Random, length: int) -> Feed:
    """With both kinds of noise at zero."""
    return {
        "input": random.integers(0, 60, (1, length)),
        "input_lengths": np.array([length]),
        "scales": np.array([0, 1, 0], np.float32),
    }


def styled_phonemes(random: Random, length: int, spread: int) -> Feed:
    """The style's spread is in hundredths."""
    return {
        "input_ids": np.pad(random.integers(40, 160, (1, length)), ((0, 0), (1, 1))),
        "style": random.standard_normal((1, 256), np.float32) * spread / 100,
        "speed": np.ones(1, np.float32),
    }


TEXTS: list[tuple[int, ...]] = [(1, 16), (3, 37)]
SQUARES: list[tuple[int, ...]] = [(1, 224, 224), (2, 224, 224)]

CASES = [
    Case("bert-base-uncased", "bert_base", text, TEXTS),
    Case("bert-base-uncased, optimised", "bert_base_optimized", text, TEXTS),
    Case("distilgpt2", "distilgpt2", cached_text, [(1, 9, 0), (2, 1, 17)]),
    Case("t5-small", "t5_small", translation, [(1, 16, 1), (2, 23, 7)]),
    Case("whisper-tiny", "whisper_tiny", speech, [(1, 1), (2, 6)]),
    Case("vit-base-patch16-224", "vit_base", images, SQUARES),
    Case("resnet-50", "resnet50", images, SQUARES),
    Case("detr-resnet-50", "detr", images, [(1, 240, 320), (2, 161, 131)]),
    Case("Swin-T, opset 11", "swin_t_dynamic", images, [(1, 257, 289), (2, 230, 301)]),
    # A last bit can flip a rounding, and the flip spreads: onnxruntime then differs
    # from itself at another level of optimisation. Short inputs often have no flip.
    Case(
        "all-MiniLM-L6-v2, int8", "minilm_quantized", typed_text, [(1, 16), (2, 7)], 8
    ),
    Case("Piper en_US-ljspeech-medium", "piper", phonemes, [(11,), (40,)]),
    Case("Kokoro-82M", "kokoro", styled_phonemes, [(10, 10), (23, 0)]),
]
