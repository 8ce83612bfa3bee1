"""A step of training beside PyTorch's, on the model of examples/training."""

from __future__ import annotations

import json
from collections.abc import Iterator

import numpy as np
from cache import HERE, Cache, run
from report import processor_name

TRAINS = ["--loss=cross-entropy", "--optimizer=adam", "--train"]
SIDES = {
    "Ingot, all weights": [*TRAINS, "*"],
    "Ingot, the head alone": [*TRAINS, "*classifier.*"],
    "Ingot, a forward pass": [],
}


def training_table(cache: Cache) -> Iterator[str]:
    python = cache.environment("export") / "bin/python"
    folder = cache.subfolder("training")
    model, library = folder / "model.onnx", folder / "libstep.so"
    if not model.exists():
        run(python, HERE.parents[1] / "examples/training/export.py", folder)

    def measure(side: str) -> tuple[float, int, list[float]]:
        output = run(python, HERE / "training_step.py", side)
        seconds, peak, losses = json.loads(output.splitlines()[-1])
        return seconds, peak, losses

    rows = {"PyTorch, all weights": measure("pytorch")}
    for name, options in SIDES.items():
        run("ingot", "compile", model, "-o", library, "--cpu=native", *options)
        rows[name] = measure(str(library))
    yield "| | seconds | peak memory, MB |"
    yield "|---|--:|--:|"
    for name, (seconds, peak, _) in rows.items():
        yield f"| {name} | {seconds:.2f} | {peak / 1e6:,.0f} |"
    theirs, ours, head, forward = rows.values()
    yield (
        f"\nA step is {theirs[0] / ours[0]:.2f} times as fast as PyTorch's, in "
        f"{ours[1] / theirs[1]:.2f} of its memory, and the losses differ by at most "
        f"{np.abs(np.subtract(ours[2], theirs[2])).max():.0e}."
    )
    yield f"Training the head costs {head[0] / forward[0]:.2f} forward passes."
    yield f"{processor_name()}, 1 thread."
