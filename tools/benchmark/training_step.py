"""Times steps of DistilBERT in a process of their own: `training_step.py SIDE`.

SIDE is `pytorch` or a library. Each line of input starts a step, whose seconds, peak
bytes and loss are printed.
"""

from __future__ import annotations

import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "tools/python"), str(ROOT / "examples/training")]
RATE = 2e-5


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
    for _ in sys.stdin:
        start = time.perf_counter()
        loss = step()
        seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print(seconds, peak, loss, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
