"""Fetches or exports the benchmark's models: `export.py FOLDER NAME...`.

Runs in the environment of export.yml. Every model has a dynamic batch, and the
text models a dynamic length. A model of the zoo comes with its inputs, in NAME.npz.
"""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import torchvision
import transformers
import zoo
from huggingface_hub import hf_hub_download

Axes = dict[int, str]


class Adapter(torch.nn.Module):  # type: ignore[misc]
    """Gives a model the positional tensors and flat results that ONNX wants."""

    def __init__(self, model: torch.nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.model = model
        self.call = call

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.call(*inputs)


def export(
    model: torch.nn.Module,
    inputs: dict[str, tuple[torch.Tensor, Axes]],
    outputs: dict[str, Axes],
    path: Path,
) -> None:
    torch.onnx.export(
        model.eval(),
        tuple(tensor for tensor, _ in inputs.values()),
        str(path),
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_axes={name: axes for name, (_, axes) in inputs.items()} | outputs,
        opset_version=17,
        dynamo=False,
    )


def export_encoder(model: Any, output: str, axes: Axes, path: Path) -> None:
    tokens = {0: "batch", 1: "seq"}
    mask = torch.ones(2, 8, dtype=torch.int64)
    mask[1, 5:] = 0
    export(
        Adapter(model, lambda ids, mask: model(ids, attention_mask=mask)[0]),
        {"input_ids": (mask * 7, tokens), "attention_mask": (mask, tokens)},
        {output: axes},
        path,
    )


def export_classifier(model: torch.nn.Module, path: Path) -> None:
    batch = {0: "batch"}
    pixels = torch.randn(2, 3, 224, 224)
    export(model, {"pixel_values": (pixels, batch)}, {"logits": batch}, path)


def minilm(path: Path) -> None:
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)


def distilbert(path: Path) -> None:
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    )
    export_encoder(model, "logits", {0: "batch"}, path)


def bert_base(path: Path) -> None:
    model = transformers.AutoModel.from_pretrained("google-bert/bert-base-uncased")
    export_encoder(model, "last_hidden_state", {0: "batch", 1: "seq"}, path)


def vit_base(path: Path) -> None:
    model = transformers.AutoModelForImageClassification.from_pretrained(
        "google/vit-base-patch16-224"
    )
    export_classifier(Adapter(model, lambda pixels: model(pixels).logits), path)


def resnet50(path: Path) -> None:
    model = transformers.AutoModelForImageClassification.from_pretrained(
        "microsoft/resnet-50"
    )
    export_classifier(Adapter(model, lambda pixels: model(pixels).logits), path)


def swin_t(path: Path) -> None:
    """With random weights."""
    model = transformers.SwinForImageClassification(
        transformers.SwinConfig(num_labels=1000)
    )
    export_classifier(Adapter(model, lambda pixels: model(pixels).logits), path)


def mobilenet_v2(path: Path) -> None:
    """With random weights, and statistics that keep activations from vanishing."""
    model = torchvision.models.mobilenet_v2()
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    model.train()(torch.randn(4, 3, 224, 224))
    export_classifier(model, path)


def export_decoder(model: Any, path: Path) -> None:
    """One step of decoding, which takes and returns the keys and values."""
    config = model.config
    heads = config.num_attention_heads

    def step(
        ids: torch.Tensor,
        mask: torch.Tensor,
        positions: torch.Tensor,
        *past: torch.Tensor,
    ) -> tuple[torch.Tensor, ...]:
        layers = tuple(zip(past[::2], past[1::2], strict=True))
        # The library's own way to build this mask cannot be traced.
        keys = torch.arange(mask.shape[1])
        queries = torch.arange(ids.shape[1]) + past[0].shape[2]
        visible = (keys <= queries[:, None]) & mask[:, None, None, :].bool()
        result = model(
            ids,
            attention_mask=torch.where(visible, 0.0, torch.finfo(torch.float32).min),
            position_ids=positions,
            past_key_values=transformers.DynamicCache.from_legacy_cache(layers),
        )
        present = result.past_key_values.to_legacy_cache()
        return result.logits, *(tensor for layer in present for tensor in layer)

    tokens = {0: "batch", 1: "seq"}
    ids = torch.ones(2, 3, dtype=torch.int64)
    inputs = {
        "input_ids": (ids, tokens),
        "attention_mask": (ids.new_ones(2, 8), {0: "batch", 1: "total"}),
        "position_ids": (ids.cumsum(1) + 4, tokens),
    }
    outputs = {"logits": tokens}
    for layer in range(config.num_hidden_layers):
        for kind in ("key", "value"):
            past = torch.randn(2, heads, 5, config.hidden_size // heads)
            inputs[f"past.{layer}.{kind}"] = (past, {0: "batch", 2: "past"})
            outputs[f"present.{layer}.{kind}"] = {0: "batch", 2: "total"}
    export(Adapter(model, step), inputs, outputs, path)


def distilgpt2(path: Path) -> None:
    name = "distilbert/distilgpt2"
    export_decoder(transformers.AutoModelForCausalLM.from_pretrained(name), path)


def llama(path: Path) -> None:
    """With 110 million random weights, besides its table of tokens."""
    config = transformers.LlamaConfig(
        vocab_size=32000,
        hidden_size=768,
        intermediate_size=5120,
        num_hidden_layers=6,
        num_attention_heads=12,
    )
    export_decoder(transformers.LlamaForCausalLM(config), path)


EXPORTERS = {
    exporter.__name__: exporter
    for exporter in (
        minilm,
        distilbert,
        bert_base,
        vit_base,
        resnet50,
        swin_t,
        mobilenet_v2,
        distilgpt2,
        llama,
    )
}


def main(folder: str, *names: str) -> None:
    for name in names:
        torch.manual_seed(0)
        # An interrupted export must not pass for a model.
        partial = Path(folder, f"{name}.partial")
        if make := zoo.find(name):
            model, inputs = make()
            onnx.save(model, partial, format="protobuf")
            np.savez(partial.with_suffix(".npz"), allow_pickle=False, **inputs)
        else:
            with torch.no_grad():
                EXPORTERS[name](partial)
        partial.rename(partial.with_suffix(".onnx"))


if __name__ == "__main__":
    main(*sys.argv[1:])
