"""Checks real models against onnxruntime: ./dev exec python tools/real_models"""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path
from typing import Any

import ingot
import kokoro
import numpy as np
from cases import CASES, Case, cached_text

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "benchmark"))

from cache import BenchmarkError, Cache, run  # noqa: E402
from narrow import open_exact  # noqa: E402

GREEDY_TOKENS = 20
# As a share of an output's largest magnitude.
TOLERANCE = 1e-4


def measure_difference(results: list[Any], expected: list[Any]) -> float:
    """The largest over all outputs, each as a share of its largest value."""
    shares = []
    for got, want in zip(results, expected):
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            raise BenchmarkError(
                f"got {got.dtype}{got.shape} instead of {want.dtype}{want.shape}"
            )
        shares.append(np.abs(got - want).max() / np.abs(want).max())
    return float(np.max(shares))


def decode_greedily(model: Any) -> list[int]:
    """Feeds distilgpt2 its own cache."""
    feed = cached_text(np.random.default_rng(0), 1, 4, 0)
    # "The meaning of life"
    feed["input_ids"] = np.array([[464, 3616, 286, 1204]])
    past = [name for name in feed if name.startswith("past.")]
    tokens = []
    for _ in range(GREEDY_TOKENS):
        logits, *present = model.run(None, feed)
        tokens.append(int(logits[0, -1].argmax()))
        length = present[0].shape[2]
        feed = dict(zip(past, present)) | {
            "input_ids": np.array([tokens[-1:]]),
            "attention_mask": np.ones((1, length + 1), np.int64),
            "position_ids": np.array([[length]]),
        }
    return tokens


def check(case: Case, cache: Cache) -> tuple[list[str], bool]:
    """Returns the row's last two cells, and whether the model agrees."""
    path = cache.model(case.name, HERE / "exporters.py")
    library = cache.subfolder("real_models") / f"lib{case.name}.so"
    is_kokoro = case.name == "kokoro"
    run("ingot", "compile", path, "-o", library, *(kokoro.OPTIONS if is_kokoro else []))

    model = ingot.load(library)
    peer: Any = kokoro.Peer(path) if is_kokoro else open_exact(path)
    random = np.random.default_rng(0)

    def compare(shape: tuple[int, ...]) -> float:
        feed = case.make_feed(random, *shape)
        results = model.run(None, feed)
        expected = peer.run(feed, results) if is_kokoro else peer.run(None, feed)
        return measure_difference(results, expected)

    tried = [[compare(shape) for _ in range(case.tries)] for shape in case.shapes]
    difference = np.min(tried, axis=1).max()
    agrees = bool(difference <= TOLERANCE)
    verdict = "agrees" if agrees else "DIFFERS"
    if case.make_feed is cached_text:
        equal = sum(np.equal(decode_greedily(model), decode_greedily(peer)))
        verdict += f"; {equal} of {GREEDY_TOKENS} greedy tokens equal"
        agrees &= equal == GREEDY_TOKENS
    cells = [f"{difference:.0e}", verdict]
    return cells, agrees


def main() -> int:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(prog="tools/real_models", description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", help=f"default: all of {', '.join(names)}")
    add("--cache", type=Path, default=home / "ingot/benchmark", metavar="DIR")
    add("--export-python", type=Path, help="one that has the packages of export.yml")
    options = parser.parse_args()
    if unknown := set(options.models) - set(names):
        parser.error(f"no model is named {', '.join(sorted(unknown))}")

    cache, failures = Cache(options.cache, options.export_python), 0
    print("| model | shapes | difference | result |")
    print("|---|---|--:|---|", flush=True)
    for case in CASES:
        if options.models and case.name not in options.models:
            continue
        try:
            cells, agrees = check(case, cache)
        except (BenchmarkError, ingot.Error) as error:
            print(f"error: {case.name}: {error}", file=sys.stderr)
            cells, agrees = ["", "FAILS"], False
        shapes = "; ".join("x".join(map(str, shape)) for shape in case.shapes)
        print("|", " | ".join([case.title, shapes, *cells]), "|", flush=True)
        failures += not agrees
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
