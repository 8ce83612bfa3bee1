"""Generates text greedily with a decoder that has a key and value cache.

    ./dev exec python examples/generate/generate.py decoder.onnx "Once upon a"

The model is a Hugging Face decoder exported with its cache: it takes input_ids,
attention_mask, optionally position_ids, and the past keys and values, and gives
the logits followed by the new keys and values in the same order.
"""

import argparse
from collections.abc import Iterator

import ingot
import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

TOKEN_INPUTS = ("input_ids", "attention_mask", "position_ids")


def generate(model: ingot.Model, prompt: list[int], count: int) -> Iterator[int]:
    """One library serves the prompt and every later step, whatever their lengths."""
    names = {port.name for port in model.get_inputs()}
    # A cache starts as [1, heads, 0, width].
    cache = {
        port.name: np.zeros(
            (1, int(port.shape[1] or 0), 0, int(port.shape[3] or 0)), "f"
        )
        for port in model.get_inputs()
        if port.name not in TOKEN_INPUTS
    }
    tokens, seen = prompt, 0
    for _ in range(count):
        total = seen + len(tokens)
        step = {
            "input_ids": np.array([tokens], np.int64),
            "attention_mask": np.ones((1, total), np.int64),
            "position_ids": np.arange(seen, total, dtype=np.int64)[None],
        }
        feed = {name: value for name, value in step.items() if name in names}
        logits, *present = model.run(None, {**feed, **cache})
        cache = dict(zip(cache, present))
        tokens, seen = [int(logits[0, -1].argmax())], total
        yield tokens[0]


def main() -> None:
    parser = argparse.ArgumentParser(description="Continues a text.")
    parser.add_argument("model", help="the ONNX file")
    parser.add_argument("prompt")
    parser.add_argument("--tokenizer", default="distilbert/distilgpt2")
    parser.add_argument("--tokens", type=int, default=20)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()

    path = hf_hub_download(arguments.tokenizer, "tokenizer.json")
    tokenizer = Tokenizer.from_file(path)
    model = ingot.compile(arguments.model, cpu="native", threads=arguments.threads)
    prompt = tokenizer.encode(arguments.prompt).ids
    print(tokenizer.decode([*prompt, *generate(model, prompt, arguments.tokens)]))


if __name__ == "__main__":
    main()
