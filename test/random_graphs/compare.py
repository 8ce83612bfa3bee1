"""Compares Ingot's results for some graphs with onnxruntime's."""

import multiprocessing
import subprocess
import sys
import tempfile
from pathlib import Path

import ingot
import numpy as np
from graph import RUNS, make_model

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
from comparison import open_reference

# Relative to the largest element of an output, since sums cancel.
TOLERANCE = 1e-4


def get_feeds(graphs):
    return [
        {name: value for graph in graphs for name, value in graph.feeds[run].items()}
        for run in range(RUNS)
    ]


def run_reference(graphs):
    session = open_reference(make_model(graphs, for_reference=True).SerializeToString())
    return [session.run(None, feed) for feed in get_feeds(graphs)]


def find_mismatch(got, want, exact):
    if got.shape != want.shape:
        return f"has the shape {got.shape}, not {want.shape}"
    if not want.size:
        return None
    error = np.abs(got - want).max()
    allowed = 0 if exact else TOLERANCE * max(np.abs(want).max(), 1)
    return None if error <= allowed else f"is off by {error:.3g}"


def check_library(path, isa, graphs, expected):
    alone = ingot.load(path, isa=isa)
    if isa and alone.isa != isa:
        return None
    shared = ingot.load(path, isa=isa, threads=2)
    names = [name for graph in graphs for name in graph.outputs]
    exact = {t.name for graph in graphs for t in graph.tensors if t.exact}
    for feed, wanted in zip(get_feeds(graphs), expected, strict=True):
        results = zip(alone.run(None, feed), shared.run(None, feed), strict=True)
        for name, (got, again), want in zip(names, results, wanted, strict=True):
            if mismatch := find_mismatch(got, want, name in exact):
                return f"{name} {mismatch} on {alone.isa}"
            if got.tobytes() != again.tobytes():
                return f"{name} depends on the threads on {alone.isa}"
    return None


def list_builds(thorough):
    """The options of each library, and the instruction sets to run it on."""
    native = (["--cpu=native"], [None])
    if not thorough:
        return [native]
    plain = (["--cpu=native", "--unoptimized"], [None])
    # Compiling takes most of the time, so leave out code that cannot run.
    if "avx512vl" in Path("/proc/cpuinfo").read_text():
        return [([], ["baseline", "avx2", "avx512", "avx512_vnni"]), plain]
    return [native, (["--cpu=x86-64"], [None]), plain]


def check(graphs, thorough, folder):
    expected = run_reference(graphs)
    source = folder / "model.onnx"
    source.write_bytes(make_model(graphs).SerializeToString())
    for number, (options, sets) in enumerate(list_builds(thorough)):
        path = folder / f"libbuild{number}.so"
        command = ["ingot", "compile", source, "-o", path, *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            return f"does not compile with {options}: {done.stderr[-600:]}"
        for isa in sets:
            if fault := check_library(path, isa, graphs, expected):
                return f"{fault} with {options}"
    return None


def find_fault(graphs, thorough):
    """What is wrong, or None. The check has a process of its own, as it may crash."""

    def report(folder):
        try:
            fault = check(graphs, thorough, folder)
        except ingot.Error as error:
            fault = f"is refused: {error}"
        (folder / "verdict").write_text(fault or "")

    with tempfile.TemporaryDirectory() as name:
        child = multiprocessing.get_context("fork").Process(
            target=report, args=[Path(name)]
        )
        child.start()
        child.join()
        if child.exitcode:
            return f"ends with status {child.exitcode}"
        return Path(name, "verdict").read_text() or None
