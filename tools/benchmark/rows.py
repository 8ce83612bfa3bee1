"""The rows of the benchmark: a model, its inputs, and the speed-up to reach."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from cache import Cache
from numpy.typing import NDArray

Inputs = dict[str, NDArray[Any]]

PADDING = "--padding=attention_mask"


@dataclass(frozen=True)
class Row:
    model: str
    shape: str
    inputs: Callable[..., Inputs]
    target: float
    # The file of a small case; None for a model that export.py makes.
    path: Path | None = None
    options: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.model}:{self.shape}"


def tokens(batch: int, length: int, seed: int = 0) -> Inputs:
    """In a batch, sentences are padded to twice their length at most."""
    random = np.random.default_rng(seed)
    lengths = random.integers(length // 2, length, (batch, 1), endpoint=True)
    lengths[0] = length
    mask = (np.arange(length) < lengths).astype(np.int64)
    ids = random.integers(1000, 30000, mask.shape) * mask
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}


def uneven_texts(batch: int, length: int) -> Inputs:
    """Of 8 tokens or more, and mostly short: 31% of the tokens are real."""
    random = np.random.default_rng(0)
    lengths = 8 + (length - 8) * np.linspace(0, 1, batch) ** 2.87
    mask = (np.arange(length) < random.permutation(lengths.round())[:, None]) * 1
    ids = random.integers(1000, 30000, mask.shape) * mask
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}


def image(seed: int = 0) -> Inputs:
    random = np.random.default_rng(seed)
    return {"pixel_values": random.standard_normal((1, 3, 224, 224), np.float32)}


def decoding_step(past: int, seed: int = 0) -> Inputs:
    random = np.random.default_rng(seed)
    inputs: Inputs = {
        "input_ids": np.array([[464]]),
        "attention_mask": np.ones((1, past + 1), np.int64),
        "position_ids": np.array([[past]]),
    }
    for layer in range(6):
        for kind in ("key", "value"):
            cache = random.standard_normal((1, 12, past, 64), np.float32)
            inputs[f"past.{layer}.{kind}"] = cache
    return inputs


LARGE_ROWS = [
    Row("minilm", "1x16", partial(tokens, 1, 16), 1.35),
    Row("minilm", "1x128", partial(tokens, 1, 128), 1.1),
    Row("minilm", "32x64", partial(tokens, 32, 64), 1.1),
    Row("distilbert", "1x16", partial(tokens, 1, 16), 1.3),
    Row("distilbert", "1x128", partial(tokens, 1, 128), 1.25),
    Row("bert_base", "1x512", partial(tokens, 1, 512), 1.1),
    Row("vit_base", "1x224x224", image, 1.1),
    Row("swin_t", "1x224x224", image, 1.1),
    Row("resnet50", "1x224x224", image, 1.15),
    Row("mobilenet_v2", "1x224x224", image, 1.1),
    Row("distilgpt2", "64+1", partial(decoding_step, 64), 1.1),
]

PADDED_ROWS = [
    Row(model, "32x128", partial(uneven_texts, 32, 128), 3.5, options=options)
    for model, options in (("distilbert", ()), ("minilm", (PADDING,)))
]

# The shape of the first input of each model of the zoo.
ZOO_ROWS = {
    "yolo": "1x3x320x320",
    "efficientnet_b0": "1x3x224x224",
    "convnext": "1x3x224x224",
    "shufflenet_v2": "1x3x224x224",
    "unet": "1x3x192x192",
    "deeplab": "1x3x256x256",
    "superres": "1x3x96x96",
    "deformable_attention": "1x2100x256",
    "detection_post": "8400x80",
    "x3d": "1x3x8x112x112",
    "unet3d": "1x1x48x48x48",
    "preprocess": "1x720x1280x3",
    "eegnet": "8x1x64x512",
    "hifigan": "1x80x64",
    "wav2vec2": "1x16000",
    "whisper_encoder": "1x80x3000",
    "streaming_gru": "1x1x257",
    "mel_frontend": "1x160000",
    "llama_prefill": "1x512",
    "mamba": "1x256x256",
    "nucleus_sampling": "4x50257",
    "embedding_bag": "12261",
    "graph_net": "5000x64",
    "boosted_trees": "1000x50",
}

# The target of each model of small_models.py.
SMALL_ROWS = {
    "tiny_mlp": 10.0,
    "anomaly_autoencoder": 4.0,
    "kws_dscnn": 1.5,
    "lstm_tagger": 1.5,
}


def case_row(data_set: Path, target: float) -> Row:
    """The row of a folder in the layout of ONNX's backend tests."""
    paths = [data_set / f"input_{i}.pb" for i in range(count_inputs(data_set))]
    tensors = [onnx.load_tensor(str(path)) for path in paths]
    case = data_set.parent
    graph = onnx.load(str(case / "model.onnx"), load_external_data=False).graph
    weights = {tensor.name for tensor in graph.initializer}
    names = [port.name for port in graph.input if port.name not in weights]
    inputs = {
        tensor.name or name: onnx.numpy_helper.to_array(tensor)
        for tensor, name in zip(tensors, names)
    }
    shape = "x".join(map(str, tensors[0].dims))
    return Row(case.name, shape, lambda: inputs, target, case / "model.onnx")


def count_inputs(data_set: Path) -> int:
    return len(list(data_set.glob("input_*.pb")))


def zoo_rows(cache: Cache) -> list[Row]:
    def saved_inputs(name: str) -> Inputs:
        return dict(np.load(cache.model(name).with_suffix(".npz")))

    def prompt(length: int) -> Inputs:
        ids = np.resize(saved_inputs("llama_prefill")["input_ids"], (1, length))
        return {"input_ids": ids, "attention_mask": np.ones_like(ids)}

    rows = [
        Row(name, shape, partial(saved_inputs, name), 1.1)
        for name, shape in ZOO_ROWS.items()
    ]
    after = list(ZOO_ROWS).index("llama_prefill") + 1
    rows.insert(after, Row("llama_prefill", "1x2048", partial(prompt, 2048), 1.4))
    return rows


def table_rows(cache: Cache, cases: Path) -> list[Row]:
    return (
        LARGE_ROWS
        + zoo_rows(cache)
        + [
            case_row(cases / name / "test_data_set_0", target)
            for name, target in SMALL_ROWS.items()
            if (cases / name).is_dir()
        ]
    )


def every_case(cases: Path) -> list[Row]:
    """Each case on its largest data set."""

    def size(data_set: Path) -> int:
        return sum(path.stat().st_size for path in data_set.glob("input_*.pb"))

    return [
        case_row(max(sorted(model.parent.glob("test_data_set_*")), key=size), 1.0)
        for model in sorted(cases.glob("*/model.onnx"))
    ]
