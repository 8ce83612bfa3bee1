"""Tabular and text pipelines beside their peers, with the scripts of tabular/."""

from __future__ import annotations

import json
import statistics
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from cache import HERE, Cache, note, run
from measure import Caller, Settings, Workload, time_in_turns
from report import processor_name
from rows import Inputs, Row

MODELS = (
    "random_forest",
    "xgboost",
    "lightgbm_deep",
    "lightgbm_categories",
    "string_columns",
    "tfidf",
)
PEERS = ("onnxruntime", "lleaves", "TL2cgen")


def time_one_row(cache: Cache, model: Path, settings: Settings) -> list[float]:
    """Ingot's seconds and onnxruntime's, from C++."""

    def first_row() -> Inputs:
        return {name: x[:1] for name, x in np.load(model.with_suffix(".npz")).items()}

    work = Workload(cache, Row(model.stem, "1", first_row, 2, model))
    with (
        closing(Caller(work, "ingot", settings.isa, 1)) as ours,
        closing(Caller(work, "onnxruntime", "dynamic", 1)) as theirs,
    ):
        timings = time_in_turns({"ours": ours, "theirs": theirs}, settings)
    return [timing.median for timing in timings.values()]


def tabular_table(cache: Cache, settings: Settings) -> Iterator[str]:
    python = cache.environment("tabular") / "bin/python"
    folder = cache.subfolder("pipelines")
    if not (folder / f"{MODELS[-1]}.onnx").exists():
        note(f"training in {folder}")
        run(python, HERE / "tabular/pipelines.py", folder)
    peers = " | ".join(PEERS)
    yield f"| model | 1,000 rows, ms | {peers} | one row, µs | onnxruntime |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    ratios = []
    for name in MODELS:
        model = folder / f"{name}.onnx"
        arguments = model, cache.library(name, model), str(settings.rounds)
        output = run(python, HERE / "tabular/batches.py", *arguments)
        seconds = json.loads(output.splitlines()[-1])
        ours = seconds["ingot"]
        ratios.append(seconds["onnxruntime"] / ours)
        cells = [f"{seconds[p] / ours:.1f}" if p in seconds else "" for p in PEERS]
        alone, theirs = time_one_row(cache, model, settings)
        cells += [f"{alone * 1e6:.1f}", f"{theirs / alone:.1f}"]
        yield f"| {name} | {ours * 1e3:.2f} | {' | '.join(cells)} |"
    mean = statistics.geometric_mean(ratios)
    yield f"\nGeometric mean on 1,000 rows: {mean:.1f} times onnxruntime."
    yield f"{processor_name()}, 1 thread."
