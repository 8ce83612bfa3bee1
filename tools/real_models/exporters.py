"""Makes the models that the benchmark lacks: `exporters.py FOLDER NAME...`.

Runs in the environment of tools/benchmark/export.yml.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import hf_hub_download
from onnxruntime.transformers import optimizer

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmark"))

import export as benchmark
from export import Adapter, export

IMAGE = {0: "batch", 2: "height", 3: "width"}
TARGET = {0: "batch", 1: "target"}


def bert_base_optimized(path: Path) -> None:
    """The optimiser finds attention only in its eager form."""
    model = transformers.AutoModel.from_pretrained(
        "google-bert/bert-base-uncased", attn_implementation="eager"
    )
    benchmark.export_encoder(model, "last_hidden_state", {0: "batch", 1: "seq"}, path)
    optimized = optimizer.optimize_model(str(path), "bert", 12, 768, opt_level=0)
    optimized.save_model_to_file(str(path))


def t5_small(path: Path) -> None:
    """Encoder and decoder."""
    model = transformers.T5ForConditionalGeneration.from_pretrained(
        "google-t5/t5-small"
    )

    def call(ids: torch.Tensor, mask: torch.Tensor, target: torch.Tensor) -> Any:
        return model(ids, mask, decoder_input_ids=target, use_cache=False).logits

    tokens = {0: "batch", 1: "seq"}
    ids = torch.ones(2, 8, dtype=torch.int64)
    inputs = {
        "input_ids": (ids * 7, tokens),
        "attention_mask": (ids, tokens),
        "decoder_input_ids": (ids.new_ones(2, 3), TARGET),
    }
    export(Adapter(model, call), inputs, {"logits": TARGET}, path)


def whisper_tiny(path: Path) -> None:
    """Encoder and decoder."""
    model = transformers.WhisperForConditionalGeneration.from_pretrained(
        "openai/whisper-tiny"
    )

    def call(features: torch.Tensor, target: torch.Tensor) -> Any:
        # The library's own way to make the causal mask cannot be traced.
        steps = torch.arange(target.shape[1])
        mask = (steps > steps[:, None])[None, None] * torch.finfo().min
        return model(
            features,
            decoder_input_ids=target,
            decoder_attention_mask=mask,
            use_cache=False,
        ).logits

    inputs = {
        "input_features": (torch.randn(1, 80, 3000), {0: "batch"}),
        "decoder_input_ids": (torch.ones(1, 3, dtype=torch.int64), TARGET),
    }
    export(Adapter(model, call), inputs, {"logits": TARGET}, path)


def detr(path: Path) -> None:
    model = transformers.DetrForObjectDetection.from_pretrained(
        "facebook/detr-resnet-50", use_pretrained_backbone=False
    )
    export(
        Adapter(model, lambda pixels: model(pixels)[:2]),
        {"pixel_values": (torch.randn(2, 3, 96, 128), IMAGE)},
        {"logits": {0: "batch"}, "boxes": {0: "batch"}},
        path,
    )


def swin_t_dynamic(path: Path) -> None:
    """With random weights, traced at a size that every stage has to pad."""
    model = transformers.SwinForImageClassification(
        transformers.SwinConfig(num_labels=1000)
    )
    torch.onnx.export(
        Adapter(model, lambda pixels: model(pixels).logits).eval(),
        (torch.randn(1, 3, 257, 289),),
        str(path),
        input_names=["pixel_values"],
        output_names=["logits"],
        dynamic_axes={"pixel_values": IMAGE, "logits": {0: "batch"}},
        opset_version=11,
        dynamo=False,
    )


def minilm_quantized(path: Path) -> None:
    name = "onnx/model_quantized.onnx"
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", name), path)


def piper(path: Path) -> None:
    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    shutil.copy(hf_hub_download("rhasspy/piper-voices", name), path)


def kokoro(path: Path) -> None:
    name = "onnx/model.onnx"
    shutil.copy(hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", name), path)


if __name__ == "__main__":
    for exporter in (
        bert_base_optimized,
        t5_small,
        whisper_tiny,
        detr,
        swin_t_dynamic,
        minilm_quantized,
        piper,
        kokoro,
    ):
        benchmark.EXPORTERS[exporter.__name__] = exporter
    benchmark.main(*sys.argv[1:])
