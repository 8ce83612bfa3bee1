"""Looks for cliffs: times single operators beside onnxruntime, and lists the worst."""

from __future__ import annotations

import os
import shutil
import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

import onnx
import report
from cache import BenchmarkError, Cache, note
from draws import make_draw
from measure import TOLERANCE, Caller, Settings, Workload, disagreement, time_in_turns
from rows import Row

# Below this, the cost of a call hides that of the operator.
LEAST_SECONDS = 50e-6
CLIFF = 0.7
SPARE_WORKSPACE = 16 << 20
# Draws are compiled this many at a time, and then timed with nothing else running.
BATCH = 32
LISTED = 25


@dataclass(frozen=True)
class Figure:
    name: str
    description: str
    ours: float
    theirs: float
    # Over the bound of twice the inputs and outputs, and SPARE_WORKSPACE.
    workspace_share: float

    @property
    def speed_up(self) -> float:
        return self.theirs / self.ours

    def line(self) -> str:
        times = (report.duration(self.ours), report.duration(self.theirs))
        return report.line(self.name, f"{self.speed_up:.2f}", *times, self.description)


def prepare(cache: Cache, name: str, seed: int, isa: str) -> tuple[Workload, str]:
    draw = make_draw(name, seed)
    path = cache.subfolder("draws") / f"{name}.onnx"
    onnx.save(draw.model, path)
    row = Row(
        name,
        "draw",
        lambda: draw.inputs,
        1,
        path,
        (f"--cpu={'native' if isa == 'best' else 'x86-64-v3'}",),
    )
    return Workload(cache, row), " ".join(draw.words)


def get_tolerance(work: Workload, description: str) -> float:
    """Rounding may differ by a step, and onnxruntime's transforms lose digits."""
    if description.startswith(("QLinear", "Quantize")):
        return 0.01
    is_rough = "float16" in work.output_types or description.startswith(("DFT", "STFT"))
    return 0.01 if is_rough else TOLERANCE


def time_draw(work: Workload, description: str, settings: Settings) -> Figure | None:
    """None if onnxruntime does not run the draw."""
    name = work.model.stem
    try:
        peer = Caller(work, "onnxruntime", "static", settings.threads)
    except BenchmarkError:
        return None
    with (
        closing(peer),
        closing(Caller(work, "ingot", settings.isa, settings.threads)) as ingot,
    ):
        if problem := disagreement(ingot, peer, get_tolerance(work, description)):
            raise BenchmarkError(problem)
        callers = {"ingot": ingot, "onnxruntime": peer}
        ours, theirs = (
            min(t.rounds) for t in time_in_turns(callers, settings).values()
        )
        traffic = sum(path.stat().st_size for path in work.folder.glob("*put_*.bin"))
        share = ingot.workspace_bytes() / (2 * traffic + SPARE_WORKSPACE)
    return Figure(name, description, ours, theirs, share)


def time_draws(
    cache: Cache, names: list[str], seed: int, settings: Settings
) -> tuple[list[Figure], int]:
    """The figures, and how many draws Ingot refused or got wrong."""
    figures, faults = [], 0
    for first in range(0, len(names), BATCH):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            jobs = {
                name: pool.submit(prepare, cache, name, seed, settings.isa)
                for name in names[first : first + BATCH]
            }
        for name, job in jobs.items():
            try:
                work, description = job.result()
                if figure := time_draw(work, description, settings):
                    figures.append(figure)
                    note(figure.line())
            except BenchmarkError as error:
                note(f"error: {name}: {error}")
                faults += 1
                continue
            shutil.rmtree(work.folder)
            work.library.unlink()
            work.model.unlink()
    return figures, faults


def summarize(figures: list[Figure]) -> Iterator[str]:
    heavy = sorted(
        (f for f in figures if max(f.ours, f.theirs) > LEAST_SECONDS),
        key=lambda figure: figure.speed_up,
    )
    if not heavy:
        raise BenchmarkError(f"no draw takes over {report.duration(LEAST_SECONDS)}")
    ratios = [figure.speed_up for figure in heavy]
    hungry = [figure.name for figure in figures if figure.workspace_share > 1]
    yield (
        f"Of {len(figures)} draws that onnxruntime runs, {len(heavy)} take over "
        f"{report.duration(LEAST_SECONDS)}. Of those, "
        f"{sum(ratio > 1 for ratio in ratios) / len(ratios):.1%} are faster in Ingot "
        f"and {sum(ratio < CLIFF for ratio in ratios)} are below {CLIFF}; "
        f"their geometric mean is {statistics.geometric_mean(ratios):.2f}."
    )
    yield f"Over the bound on workspace: {', '.join(hungry) or 'none'}.\n"
    yield report.line("draw", "speed-up", "Ingot", "onnxruntime", "operator")
    yield report.line("---", *["--:"] * 3, "---")
    yield from (figure.line() for figure in heavy[:LISTED] if figure.speed_up < 1)
