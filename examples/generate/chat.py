"""A chat with a decoder whose cache stays inside the model.

    python -m onnxruntime_genai.models.builder -p int4 -e cpu -o smollm2 \\
        -m HuggingFaceTB/SmolLM2-135M-Instruct
    ./dev exec python examples/generate/chat.py smollm2

The folder holds model.onnx and tokenizer.json, for a model that speaks ChatML.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import ingot
import numpy as np
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

TURN = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
END = "<|im_end|>"
MOST_TOKENS = 256


def generate(model: ingot.Model, state: ingot.State, ids: list[int]) -> Iterator[int]:
    """Gives the likeliest token after `ids`, then after that one, and so on."""
    while True:
        mask = np.ones((1, state.length + len(ids)), np.int64)
        feed = {"input_ids": [ids], "attention_mask": mask}
        (logits,) = model.run(None, feed, state=state)
        ids = [int(logits.argmax())]
        yield ids[0]


def main() -> None:
    parser = argparse.ArgumentParser(description="Answers each line that it reads.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()

    tokenizer = Tokenizer.from_file(str(arguments.folder / "tokenizer.json"))
    model = ingot.compile(
        arguments.folder / "model.onnx",
        state={"past_key_values.*": "present.*"},
        outputs=["logits[:,-1]"],
        cpu="native",
        threads=arguments.threads,
    )
    state = model.new_state()
    for line in sys.stdin:
        text = (f"{END}\n" if state.length else "") + TURN.format(line.strip())
        stream, start = DecodeStream(), time.perf_counter()
        for count, token in enumerate(
            generate(model, state, tokenizer.encode(text).ids), 1
        ):
            if token == tokenizer.token_to_id(END) or count == MOST_TOKENS:
                break
            print(stream.step(tokenizer, token) or "", end="", flush=True)
        print(f"\n[{count / (time.perf_counter() - start):.0f} tokens per second]")


if __name__ == "__main__":
    main()
