"""Times the compiler on growing models, or on cases whose dimensions lose their
names: ./dev exec python tools/compile_time [CASE...]"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ingot
import onnx
from growing import KINDS, make_model
from onnx import numpy_helper

MOST_GROWTH = 15


def time_compile(model: onnx.ModelProto, output: Path) -> float:
    """The best of three, in seconds, as far as the C++ source."""
    path = output.with_name("model.onnx")
    onnx.save(model, path)
    command = ["ingot", "compile", str(path), f"-o{output}", "--emit=source"]
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([*command, "--cpu=native"], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def report_growth(scratch: Path) -> bool:
    print("| model | size | seconds | at a tenth of it | ratio |")
    print("|---|--:|--:|--:|--:|")
    ratios = []
    for kind, size in KINDS.items():
        large, small = (
            time_compile(make_model(kind, n), scratch / "source")
            for n in (size, size // 10)
        )
        ratios.append(large / small)
        cells = f"{size} | {large:.2f} | {small:.2f} | {ratios[-1]:.1f}"
        print(f"| {kind.__doc__} | {cells} |", flush=True)
    return max(ratios) <= MOST_GROWTH


def clear_names(model: onnx.ModelProto) -> onnx.ModelProto:
    cleared = onnx.ModelProto()
    cleared.CopyFrom(model)
    for port in *cleared.graph.input, *cleared.graph.output:
        for size in port.type.tensor_type.shape.dim:
            size.ClearField("dim_param")
    return cleared


def time_runs(models: list[onnx.ModelProto], case: Path, scratch: Path) -> list[float]:
    """The best run of each on the case's largest data set, taking turns."""
    folders = case.glob("test_data_set_*")
    data = max(folders, key=lambda x: sum(f.stat().st_size for f in x.iterdir()))
    loaded = []
    for i, model in enumerate(models):
        onnx.save(model, scratch / "model.onnx")
        library = scratch / f"lib{case.name}{i}.so"
        command = ["ingot", "compile", "model.onnx", "--cpu=native", f"-o{library}"]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        loaded.append(ingot.load(library, threads=1))
    feed = {
        port.name: numpy_helper.to_array(onnx.load_tensor(data / f"input_{i}.pb"))
        for i, port in enumerate(loaded[0].get_inputs())
    }
    best = [float("inf")] * len(models)
    deadline = time.perf_counter() + 1
    while time.perf_counter() < deadline:
        for i, compiled in enumerate(loaded):
            start = time.perf_counter()
            compiled.run(None, feed)
            best[i] = min(best[i], time.perf_counter() - start)
    return best


def report_names(cases: list[Path], scratch: Path) -> bool:
    print("| case | seconds | without names | time of a run without, over with |")
    print("|---|--:|--:|--:|")
    holds = True
    for case in cases:
        models = [onnx.load(case / "model.onnx")]
        models.append(clear_names(models[0]))
        if models[0] == models[1]:
            continue
        named, unnamed = (time_compile(m, scratch / "source") for m in models)
        with_names, without = time_runs(models, case, scratch)
        holds &= unnamed <= 3 * named + 2 and without <= 1.1 * with_names
        cells = f"{named:.2f} | {unnamed:.2f} | {without / with_names:.2f}"
        print(f"| {case.name} | {cells} |", flush=True)
    return holds


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/compile_time", description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="as ONNX's backend tests")
    cases = parser.parse_args().cases
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        return int(
            not (report_names(cases, scratch) if cases else report_growth(scratch))
        )


if __name__ == "__main__":
    sys.exit(main())
