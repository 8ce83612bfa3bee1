"""Times steps of DistilBERT in a process of their own: `training_step.py SIDE`.

SIDE is `pytorch` or a library. Prints the median seconds, peak bytes and losses.
"""

from __future__ import annotations

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "tools/python"), str(ROOT / "examples/training")]
STEPS, RATE = 6, 2e-5


def step_in_pytorch(batch: dict[str, Any]) -> Callable[[], float]:
    import torch

    sys.path.pop(0)
    from export import load_model  # type: ignore[attr-defined]

    torch.set_num_threads(1)
    model = load_model()
    optimizer = torch.optim.Adam(model.parameters(), RATE)
    ids, mask, labels = map(torch.from_numpy, batch.values())

    def step() -> float:
        optimizer.zero_grad()
        loss = model(ids, mask, labels=labels).loss
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return step


def step_in_ingot(library: str, batch: dict[str, Any]) -> Callable[[], float]:
    import ingot

    model = ingot.load(library)
    names = [port.name for port in model.get_inputs()]
    state = model.new_state() if "target" in names else None
    batch["learning_rate"] = np.array(RATE, np.float32)
    feed = {name: batch[name] for name in names}
    return lambda: float(model.run(None, feed, state=state)[0].flat[0])


def main(side: str) -> None:
    random = np.random.default_rng(0)
    batch = {
        "input_ids": random.integers(1000, 30000, (8, 128)),
        "attention_mask": np.ones((8, 128), np.int64),
        "target": random.integers(2, size=8),
    }
    step = step_in_pytorch(batch) if side == "pytorch" else step_in_ingot(side, batch)
    seconds, losses = [], []
    for _ in range(STEPS):
        start = time.perf_counter()
        losses.append(step())
        seconds.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(json.dumps([statistics.median(seconds[1:]), peak, losses]))


if __name__ == "__main__":
    main(sys.argv[1])
