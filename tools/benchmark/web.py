"""Times WebAssembly in Node beside the native library's baseline code."""

from __future__ import annotations

import json
import statistics
import time
from collections.abc import Iterator

import ingot
import report
from cache import HERE, Cache, run
from measure import Settings
from rows import tokens

SHAPES = ((1, 16), (1, 128))
RUNS = 5


def web_table(cache: Cache, settings: Settings) -> Iterator[str]:
    model = cache.model("minilm")
    native = ingot.load(cache.library("minilm", model), isa="baseline")
    folder = cache.subfolder("web")
    run("ingot", "compile", model, "-o", folder / "minilm.wasm", "--weights=external")

    yield report.line("minilm", "WebAssembly", "native SSE2", "share of its speed")
    yield report.line("---", "--:", "--:", "--:")
    for shape in SHAPES:
        inputs = tokens(*shape)
        feed = {port.name: inputs[port.name] for port in native.get_inputs()}
        lists = {name: array.ravel().tolist() for name, array in feed.items()}
        job = json.dumps({"shape": shape, "inputs": lists, "runs": RUNS})
        in_node, in_python = [], []
        for _ in range(settings.rounds):
            in_node += json.loads(
                run("node", HERE / "web.mjs", folder / "minilm.mjs", job)
            )
            for _ in range(RUNS):
                start = time.perf_counter()
                native.run(None, feed)
                in_python.append(time.perf_counter() - start)
        ours, baseline = map(statistics.median, (in_node, in_python))
        yield report.line(
            "x".join(map(str, shape)),
            report.duration(ours),
            report.duration(baseline),
            f"**{baseline / ours:.2f}**",
        )
    size = (folder / "minilm.wasm").stat().st_size
    yield (
        f"\n{report.processor_name()}, Node {run('node', '--version').strip()}. "
        f"The module without its weights has {size / 1000:.0f} kB."
    )
