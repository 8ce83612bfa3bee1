"""A step of training beside PyTorch's, on the model of examples/training."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np
from cache import HERE, BenchmarkError, Cache, run
from report import processor_name

ROUNDS = 6
TRAINS = ["--loss=cross-entropy", "--optimizer=adam", "--train"]
SIDES = {
    "Ingot, all weights": [*TRAINS, "*"],
    "Ingot, the head alone": [*TRAINS, "*classifier.*"],
    "Ingot, a forward pass": [],
}


def take_step(worker: subprocess.Popen[bytes]) -> list[float]:
    assert worker.stdin and worker.stdout
    worker.stdin.write(b"\n")
    worker.stdin.flush()
    if not (line := worker.stdout.readline()):
        raise BenchmarkError(f"{worker.args!r} has failed")
    return [float(word) for word in line.split()]


def training_table(cache: Cache) -> Iterator[str]:
    python = cache.environment("export") / "bin/python"
    folder = cache.subfolder("training")
    model = folder / "model.onnx"
    if not model.exists():
        run(python, HERE.parents[1] / "examples/training/export.py", folder)

    sides = {"PyTorch, all weights": "pytorch"}
    for i, (name, options) in enumerate(SIDES.items()):
        sides[name] = str(folder / f"libstep{i}.so")
        run("ingot", "compile", model, "-o", sides[name], "--cpu=native", *options)
    with ExitStack() as stack:
        workers = [
            stack.enter_context(
                subprocess.Popen(
                    [python, HERE / "training_step.py", side],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                )
            )
            for side in sides.values()
        ]
        steps = np.array(
            [[take_step(worker) for worker in workers] for _ in range(ROUNDS)]
        )
    rows = {
        name: (np.median(steps[1:, i, 0]), steps[-1, i, 1], steps[:, i, 2])
        for i, name in enumerate(sides)
    }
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
