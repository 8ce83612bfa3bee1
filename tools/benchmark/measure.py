"""Runs one row in each engine: checks the outputs, then times alternating rounds."""

from __future__ import annotations

import re
import statistics
import subprocess
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from cache import BenchmarkError, Cache, note
from numpy.typing import NDArray
from rows import PADDED_ROWS, PADDING, Row

PEERS = ("onnxruntime", "openvino")

# Of each output's largest magnitude.
TOLERANCE = 1e-4

# Long enough for an engine's threads to stop spinning.
PAUSE_SECONDS = 0.1

TRIAL_ROUNDS = 6


@dataclass(frozen=True)
class Settings:
    threads: int
    rounds: int
    seconds: float
    peers: list[str]
    # The peers' settings to try; each is timed with its best.
    variants: list[str]
    isa: str


@dataclass
class Timing:
    version: str
    # The median seconds per run of each round.
    rounds: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.rounds)

    @property
    def spread(self) -> float:
        """The median distance of a round from the median, relative to it."""
        distances = [abs(seconds - self.median) for seconds in self.rounds]
        return statistics.median(distances) / self.median


@dataclass
class Result:
    model: str
    shape: str
    target: float
    in_mean: bool
    flops: int
    timings: dict[str, Timing]

    @property
    def speed_up(self) -> float:
        peers = [self.timings[name].median for name in PEERS if name in self.timings]
        return min(peers) / self.timings["ingot"].median


class Workload:
    """A row's model and inputs, in the folder from which the callers read them."""

    def __init__(self, cache: Cache, row: Row) -> None:
        self.cache = cache
        self.model = (row.path or cache.model(row.model)).resolve()
        self.library = cache.library(row.model, self.model, *row.options)
        self.folder = cache.subfolder(f"runs/{row.model}-{row.shape}")
        graph = onnx.load(str(self.model), load_external_data=False).graph
        self.output_types = [
            onnx.helper.tensor_dtype_to_np_dtype(output.type.tensor_type.elem_type)
            for output in graph.output
        ]
        inputs = row.inputs()
        # The tokens at which outputs count, if not all do.
        self.mask = inputs["attention_mask"] if PADDING in row.options else None
        lines = []
        for i, port in enumerate(port for port in graph.input if port.name in inputs):
            array, declared = inputs[port.name], port.type.tensor_type
            data = array.tobytes()
            if array.dtype.kind == "U":
                data = "".join(f"{text}\0" for text in array.flat).encode()
            (self.folder / f"input_{i}.bin").write_bytes(data)
            numbers = (declared.elem_type, len(data), array.ndim, *array.shape)
            lines.append(f"input {' '.join(map(str, numbers))} {port.name}\n")
            for dim, size in zip(declared.shape.dim, array.shape):
                if dim.dim_param:
                    lines.append(f"dim {size} {dim.dim_param}\n")
        (self.folder / "request.txt").write_text("".join(lines))


class Caller:
    """A process that holds the model in one engine; see caller/main.cpp."""

    def __init__(self, work: Workload, engine: str, variant: str, threads: int) -> None:
        self.work, self.engine = work, engine
        self.pause = PAUSE_SECONDS if threads > 1 else 0
        model = work.library if engine == "ingot" else work.model
        program = work.cache.caller(engine)
        start = time.perf_counter()
        self.process = subprocess.Popen(
            [program, model, work.folder, str(threads), variant],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=work.folder,
        )
        self.version = self.answer()
        self.start_seconds = time.perf_counter() - start

    def answer(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        if not line:
            self.close()
            ending = f"status {self.process.returncode} on {self.work.model}"
            raise BenchmarkError(f"{self.engine} ended with {ending}")
        return line.strip()

    def ask(self, command: str) -> str:
        print(command, file=self.process.stdin, flush=True)
        return self.answer()

    def seconds_per_run(self, duration: float) -> float:
        time.sleep(self.pause)
        return float(self.ask(f"time {duration}"))

    def flops(self) -> int:
        return int(self.ask("flops"))

    def workspace_bytes(self) -> int:
        return int(self.ask("workspace"))

    def outputs(self) -> list[NDArray[Any]]:
        self.ask("save")
        return [
            np.fromfile(self.work.folder / f"output_{i}.bin", dtype).astype(np.float64)
            for i, dtype in enumerate(self.work.output_types)
        ]

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024

    def close(self) -> None:
        if self.process.returncode is None:
            self.process.communicate()


def are_best_classes(scores: NDArray[Any], labels: NDArray[Any]) -> bool:
    """Whether `labels` is the ArgMax of `scores`, which have a plane per class."""
    if not 0 < labels.size < scores.size or scores.size % labels.size:
        return False
    return np.array_equal(scores.reshape(-1, labels.size).argmax(0), labels)


def disagreement(a: Caller, b: Caller, tolerance: float = TOLERANCE) -> str | None:
    both = a.outputs(), b.outputs()
    for i, (got, want) in enumerate(zip(*both)):
        where = f"output {i} of {a.engine} differs from {b.engine}'s"
        if got.size != want.size:
            return f"{where} in size"
        # The scores agreed, so such labels differ only where rounding decides a tie.
        if i and all(are_best_classes(*outputs[i - 1 : i + 1]) for outputs in both):
            continue
        if (mask := a.work.mask) is not None:
            want = (want.reshape(*mask.shape, -1) * mask[..., None]).ravel()
        error = np.abs(got - want).max(initial=0)
        if not error <= tolerance * max(1, np.abs(want).max(initial=0)):
            return f"{where} by {error:.2g}"
    return None


def start_peer(work: Workload, engine: str, settings: Settings) -> Caller | None:
    """The engine in the fastest of its variants, if any of them runs the model."""
    callers = []
    for variant in settings.variants:
        try:
            callers.append(Caller(work, engine, variant, settings.threads))
        except BenchmarkError as error:
            note(f"{error} ({variant})")
    if len(callers) > 1:
        trials = [
            [caller.seconds_per_run(settings.seconds) for caller in callers]
            for _ in range(TRIAL_ROUNDS)
        ]
        callers = [callers[i] for i in np.argsort(np.min(trials, axis=0))]
    for slower in callers[1:]:
        slower.close()
    return callers[0] if callers else None


def time_in_turns(callers: dict[str, Caller], settings: Settings) -> dict[str, Timing]:
    timings = {name: Timing(c.version, []) for name, c in callers.items()}
    order = list(callers)
    for _ in range(settings.rounds):
        for name in order:
            timings[name].rounds.append(callers[name].seconds_per_run(settings.seconds))
        order.append(order.pop(0))
    return timings


def measure(cache: Cache, row: Row, settings: Settings) -> Result:
    work = Workload(cache, row)
    with ExitStack() as stack:
        ingot = Caller(work, "ingot", settings.isa, settings.threads)
        callers = [stack.enter_context(closing(ingot))]
        for engine in settings.peers:
            peer = start_peer(work, engine, settings)
            if peer is None:
                continue
            stack.enter_context(closing(peer))
            # The first peer is the reference; another that is wrong is not timed.
            problem = disagreement(ingot, peer)
            if problem is None:
                callers.append(peer)
            elif len(callers) == 1:
                raise BenchmarkError(f"{row.name}: {problem}")
            else:
                note(f"{row.name}: left out {engine}: {problem}")
        if len(callers) == 1:
            raise BenchmarkError(f"{row.name}: no peer runs this model")

        timings = time_in_turns({c.engine: c for c in callers}, settings)
        in_mean = row.path is None and row not in PADDED_ROWS
        return Result(row.model, row.shape, row.target, in_mean, ingot.flops(), timings)


def measure_start(
    cache: Cache, row: Row, settings: Settings
) -> dict[str, tuple[float, int]]:
    """The seconds from process start to the first result, and the peak memory."""
    work = Workload(cache, row)
    starts = {"Ingot": ("ingot", settings.isa)}
    if "onnxruntime" in settings.peers:
        Caller(work, "onnxruntime", "save", settings.threads).close()
        starts["onnxruntime"] = ("onnxruntime", "dynamic")
        starts["onnxruntime, saved and not prepacked"] = ("onnxruntime", "saved")
    if "openvino" in settings.peers:
        starts["OpenVINO"] = ("openvino", "dynamic")

    figures = {}
    for label, (engine, variant) in starts.items():
        samples = []
        # One more, which fills the file cache.
        for _ in range(settings.rounds + 1):
            with closing(Caller(work, engine, variant, settings.threads)) as caller:
                samples.append((caller.start_seconds, caller.peak_bytes()))
        figures[label] = sorted(samples[1:])[settings.rounds // 2]
    return figures
