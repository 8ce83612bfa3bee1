"""Compiles one exported file, and compares it with onnxruntime."""

from __future__ import annotations

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import ingot
import numpy as np
import onnx
import onnxruntime

# As a share of an output's largest magnitude.
TOLERANCE = 1e-4
RANDOM = ("Random", "Bernoulli", "Multinomial", "Dropout")

PASSES, SKIPPED, FAILS, WRONG = "passes", "skipped", "fails", "wrong"


def to_input(array: Any, kind: str) -> Any:
    if kind.startswith("map"):
        return json.loads(array.item())
    return array.astype(object) if array.dtype.kind == "U" else array


def run_reference(folder: Path) -> list[tuple[Path, dict[str, Any], list[Any]]]:
    """The feeds that onnxruntime runs, each with its file and its results."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    runs = []
    for path in sorted(folder.glob("feed*.npz")):
        try:
            session = onnxruntime.InferenceSession(folder / "model.onnx", options)
            arrays = np.load(path)
            feed = {
                port.name: to_input(arrays[port.name], port.type)
                for port in session.get_inputs()
            }
            runs.append((path, feed, session.run(None, feed)))
        except Exception:  # Its errors have no narrower base.
            continue
    return runs


def draws(folder: Path) -> bool:
    model = onnx.load(folder / "model.onnx", load_external_data=False)
    return any(node.op_type.startswith(RANDOM) for node in model.graph.node)


def find_difference(got: Any, want: Any, with_values: bool) -> str | None:
    if isinstance(want, list) and want and isinstance(want[0], dict):
        if [row.keys() for row in got] != [row.keys() for row in want]:
            return "has other keys"
        got, want = (
            np.array([[row[key] for key in want[0]] for row in x], "f")
            for x in (got, want)
        )
    if isinstance(want, list):
        if len(got) != len(want):
            return f"has {len(got)} items, not {len(want)}"
        found = (find_difference(*pair, with_values) for pair in zip(got, want))
        return next(filter(None, found), None)
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
    if not with_values:
        return None
    if want.dtype.kind != "f":
        return None if (got == want).all() else f"differs in {(got != want).sum()}"
    scale = np.abs(want[np.isfinite(want)]).max(initial=0)
    # A sum that cancels to nothing keeps the rounding of its terms.
    allowed = max(TOLERANCE, float(np.finfo(want.dtype).eps)) * max(scale, 1e-2)
    wrong = ~np.isclose(got, want, 0, allowed, equal_nan=True)
    if not wrong.any():
        return None
    error = np.abs(got[wrong] - want[wrong]).max()
    return f"is off by {error:.3g} of {scale:.3g} in {wrong.sum()} of {want.size}"


def is_own_result(got: Any, feed: Path, index: int) -> bool:
    """Whether the library that trained the model gives it, if that is on record."""
    path = feed.with_name(feed.name.replace("feed", "own"))
    own = list(np.load(path).values()) if path.exists() else []
    if isinstance(got, list) and got and isinstance(got[0], dict):
        got = np.array([[row[key] for key in sorted(row)] for row in got], "f")
    if index >= len(own) or isinstance(got, list) or own[index].size != got.size:
        return False
    return not find_difference(
        got, own[index].astype(got.dtype).reshape(got.shape), True
    )


def judge(folder: Path) -> tuple[str, str]:
    """Gives the verdict and its reason."""
    verdict = folder / "verdict"
    # What stands in the file if the process does not live to say more.
    verdict.write_text(f"{SKIPPED} onnxruntime crashes")
    runs = run_reference(folder)
    if not runs:
        return SKIPPED, "onnxruntime does not run it"
    verdict.write_text(f"{FAILS} ")

    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch) / "libmodel.so"
        command = ["ingot", "compile", "model.onnx", "--cpu=native", f"-o{library}"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            return FAILS, done.stderr.strip().partition("\n")[0]
        model = ingot.load(library)
    with_values = not draws(folder)
    for path, feed, expected in runs:
        try:
            results = model.run(None, feed)
        except ingot.Error as error:
            return FAILS, str(error).partition("\n")[0]
        for i, (got, want) in enumerate(zip(results, expected, strict=True)):
            difference = find_difference(got, want, with_values)
            if difference and not is_own_result(got, path, i):
                return WRONG, f"output {i} {difference}"
    return PASSES, f"{len(runs)}"


def check(folder: Path) -> None:
    (folder / "verdict").write_text(" ".join(judge(folder)))
