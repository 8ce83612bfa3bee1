"""Times the decoder: `turns.py FOLDER LIBRARY F16_LIBRARY THREADS ROUNDS`.

Runs in generation.yml's environment, and prints a Markdown table.
"""

from __future__ import annotations

import statistics
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
from decoders import Array, Decoder, Ingot, LlamaCpp, OnnxRuntime

# A name, the batch, the tokens that came before, and those of a timed step.
Case = tuple[str, int, int, int]

CASES: list[Case] = [
    ("prompt of 512", 1, 0, 512),
    ("a token after 16", 1, 16, 1),
    ("a token after 2,048", 1, 2048, 1),
]
BATCH: Case = ("a token after 128, for a batch of 8", 8, 128, 1)

STEPS = 16

# Long enough for an engine's threads to stop spinning.
PAUSE_SECONDS = 0.1


def time_case(
    engines: list[Decoder], case: Case, text: Array, rounds: int
) -> list[float]:
    """The median milliseconds per token of a row."""
    _, batch, past, tokens = case
    ids = np.resize(text, (batch, past + tokens))
    step = np.ascontiguousarray(ids[:, past:])
    for engine in engines:
        engine.truncate(0)
        if past:
            engine.run(np.ascontiguousarray(ids[:, :past]))
    times: list[list[float]] = [[] for _ in engines]
    for turn in range(rounds * len(engines)):
        index = (turn + turn // len(engines)) % len(engines)
        time.sleep(PAUSE_SECONDS)
        for _ in range(STEPS if tokens == 1 else 1):
            engines[index].truncate(past)
            start = time.perf_counter()
            engines[index].run(step)
            times[index].append(time.perf_counter() - start)
    return [statistics.median(own) * 1e3 / tokens for own in times]


def find_perplexity(engine: Decoder, text: Array) -> float:
    engine.truncate(0)
    losses = []
    for token, following in zip(text, text[1:]):
        logits = engine.run(np.array([[token]]))[0].astype(np.float64)
        losses.append(np.logaddexp.reduce(logits) - logits[following])
    return float(np.exp(np.mean(losses)))


def main(folder: Path, libraries: list[Path], threads: int, rounds: int) -> None:
    saved = np.load(folder / "text.npz")
    text = saved["ids"]
    ours: list[Decoder] = [Ingot(library, threads) for library in libraries]
    theirs = [LlamaCpp(folder / "q4_0.gguf", threads, on) for on in (False, True)]
    print("| ms per token | Ingot | with a float16 cache | peer | speed-up | target |")
    print("| --- | --: | --: | --: | --: | --: |")

    def show(case: Case, peers: list[Decoder], name: str, target: float) -> None:
        plain, halved, *others = time_case([*ours, *peers], case, text, rounds)
        print(
            f"| {case[0]} | {plain:.2f} | {halved:.2f} | {name} {min(others):.2f} "
            f"| **{min(others) / plain:.2f}** | {target:.2f} |",
            flush=True,
        )

    for case in CASES:
        show(case, [*theirs], "llama.cpp", 1.1)
    _, batch, past, tokens = BATCH
    reference = OnnxRuntime(folder / "model.onnx", threads, batch, past + tokens)
    show(BATCH, [reference], "onnxruntime", 1.2)

    packages = ("llama-cpp-python", "onnxruntime", "onnxruntime-genai")
    print(f"\n{', '.join(f'{name} {version(name)}' for name in packages)}.")
    if threads == 1:
        plain, halved, peer = (find_perplexity(e, text) for e in (*ours, theirs[0]))
        print(
            f"Perplexity: Ingot {plain:.2f}, with a float16 cache {halved:.2f}, "
            f"llama.cpp {peer:.2f}, PyTorch in float32 {saved['perplexity']:.2f}."
        )


if __name__ == "__main__":
    paths = list(map(Path, sys.argv[1:4]))
    main(paths[0], paths[1:], int(sys.argv[4]), int(sys.argv[5]))
