"""Exports DistilBERT with a new head, for inference as usual: `export.py FOLDER`.

Writes model.onnx and the tokenizer's vocab.txt.
"""

import sys
from pathlib import Path
from typing import Any

import torch
import transformers

CHECKPOINT = "distilbert/distilbert-base-uncased"


def load_model() -> Any:
    torch.manual_seed(0)
    classifier = transformers.AutoModelForSequenceClassification
    return classifier.from_pretrained(CHECKPOINT, num_labels=2).eval()


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHECKPOINT)
    tokenizer.save_vocabulary(str(folder))
    tokens = tokenizer(["a text", "a longer text"], padding=True, return_tensors="pt")
    names = ["input_ids", "attention_mask"]
    torch.onnx.export(
        load_model(),
        tuple(tokens[name] for name in names),
        folder / "model.onnx",
        input_names=names,
        output_names=["logits"],
        dynamic_axes={name: {0: "batch", 1: "seq"} for name in names},
        opset_version=20,
        dynamo=False,
        # Folding would transpose the matrices and drop their names.
        do_constant_folding=False,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
