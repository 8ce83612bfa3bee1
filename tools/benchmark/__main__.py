"""Times Ingot against onnxruntime and OpenVINO: ./dev exec python tools/benchmark"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import cliffs
import narrow
import report
from accuracy import accuracy_table
from cache import HERE, BenchmarkError, Cache, is_stale, note
from draws import draw_names
from generate import generation_table
from measure import PEERS, Settings, measure, measure_start
from rows import PADDED_ROWS, Row, every_case, table_rows
from small_models import write_cases
from tables import tabular_table
from training import training_table
from web import web_table


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(prog="tools/benchmark", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", help="MODEL or MODEL:SHAPE, with wildcards; default: all")
    add("--threads", type=positive, default=1)
    add("--rounds", type=positive, help="default: 21, or 5 for --operators")
    add("--seconds", type=float, help="per engine and round; default: 0.15, or 0.005")
    add("--peer", action="append", choices=PEERS, help="default: both")
    add(
        "--peer-shapes",
        choices=("static", "dynamic"),
        help="default: whichever a trial finds faster",
    )
    add("--isa", choices=("best", "avx2"), default="best", help="a cap, on Ingot alone")
    add("--start-up", action="store_true", help="time process start to first result")
    add("--generate", action="store_true", help="time a decoder beside llama.cpp")
    add("--padded", action="store_true", help="time batches of uneven texts")
    add("--tabular", action="store_true", help="time trees and pipelines of strings")
    add("--training", action="store_true", help="time a step beside PyTorch's")
    add("--web", action="store_true", help="time WebAssembly in Node")
    add("--quantized", action="store_true", help="time the quantised models")
    add(
        "--modes",
        action="store_true",
        help="time --weights-type, --precision and float16",
    )
    add(
        "--operators",
        type=positive,
        metavar="DRAWS",
        help="time single operators beside onnxruntime; a row is FAMILY.INDEX",
    )
    add("--seed", type=int, default=0, help="of --operators")
    add("--accuracy", action="store_true", help="compare their answers with float32's")
    add("--cache", type=Path, default=home / "ingot/benchmark", metavar="DIR")
    add(
        "--cases",
        type=Path,
        metavar="DIR",
        help="other small models, in the layout of ONNX's backend tests",
    )
    add("--every-case", action="store_true", help="take the rows from --cases alone")
    add("--export-python", type=Path, help="one that has the packages of export.yml")
    add("--update", type=Path, metavar="PAGE", help="rewrite this page's table")
    add("--chart", type=Path, metavar="SVG")
    return parser.parse_args()


def select(rows: list[Row], patterns: list[str]) -> list[Row]:
    def matches(row: Row, pattern: str) -> bool:
        return fnmatchcase(row.name, pattern) or fnmatchcase(row.model, pattern)

    patterns = patterns or ["*"]
    for pattern in patterns:
        if not any(matches(row, pattern) for row in rows):
            names = " ".join(row.name for row in rows)
            raise BenchmarkError(f"no row matches {pattern}; the rows are: {names}")
    return [row for row in rows if any(matches(row, p) for p in patterns)]


def show(lines: Iterable[str]) -> str:
    """Prints each line as it comes, and gives them all."""
    shown = []
    for line in lines:
        print(line, flush=True)
        shown.append(line)
    return "\n".join(shown)


def compare_starts(cache: Cache, rows: list[Row], settings: Settings) -> str:
    tables = [
        f"{row.model} at {row.shape}:\n\n"
        + report.start_table(measure_start(cache, row, settings))
        for row in rows
    ]
    text = "\n\n".join(tables)
    print(text)
    return text


def compare_runs(
    cache: Cache, rows: list[Row], settings: Settings, chart: Path | None
) -> tuple[str, bool]:
    """Returns the table, and whether every row could be measured."""
    peak = cache.peak_flops() * settings.threads
    lines = [report.heading()]
    print(lines[0], flush=True)
    results = []
    for row in rows:
        try:
            result = measure(cache, row, settings)
        except BenchmarkError as error:
            note(f"error: {error}")
            continue
        # With more threads, the target is only to be no slower.
        results.append(result if settings.threads == 1 else replace(result, target=1))
        lines.append(report.result_line(results[-1], peak))
        print(lines[-1], flush=True)
    lines.append("\n" + report.summary(results, settings.threads, peak))
    print(lines[-1])
    if chart:
        chart.write_text(report.chart(results, settings.threads))
    return "\n".join(lines), len(results) == len(rows)


def main() -> int:
    options = parse_arguments()
    settings = Settings(
        options.threads,
        options.rounds or (5 if options.operators else 21),
        options.seconds or (0.005 if options.operators else 0.15),
        options.peer or list(PEERS),
        [options.peer_shapes] if options.peer_shapes else ["static", "dynamic"],
        options.isa,
    )
    cache = Cache(options.cache, options.export_python)
    cases = options.cases or cache.subfolder("small")
    if not options.cases and is_stale(cases / "written", HERE / "small_models.py"):
        write_cases(cases)
        (cases / "written").touch()
    rows = every_case(cases) if options.every_case else table_rows(cache, cases)
    if options.operators:
        names = [
            name
            for name in draw_names(options.operators)
            if any(fnmatchcase(name, pattern) for pattern in options.rows or ["*"])
        ]
        figures, faults = cliffs.time_draws(cache, names, options.seed, settings)
        name, table, complete = "operators", show(cliffs.summarize(figures)), not faults
    elif options.generate:
        name = f"generation, {report.thread_count(settings.threads)}"
        table, complete = show([generation_table(cache, settings)]), True
    elif options.padded:
        name, rows = "padding", select(PADDED_ROWS, options.rows)
        table, complete = compare_runs(cache, rows, settings, None)
    elif options.tabular:
        name, table, complete = "tabular", show(tabular_table(cache, settings)), True
    elif options.training:
        name, table, complete = "training", show(training_table(cache)), True
    elif options.web:
        name, table, complete = "web", show(web_table(cache, settings)), True
    elif options.accuracy:
        name, table, complete = "accuracy", show(accuracy_table(cache)), True
    elif options.quantized or options.modes:
        if options.modes:
            name, lines = (
                "modes",
                narrow.mode_table(
                    cache, select(narrow.mode_rows(), options.rows), settings
                ),
            )
        else:
            rows = rows if options.every_case else narrow.quantized_rows(cases)
            name, lines = (
                "quantised",
                narrow.quantized_table(cache, select(rows, options.rows), settings),
            )
        footer = f"{report.processor_name()}, {report.thread_count(settings.threads)}."
        table, complete = f"{show(lines)}\n\n{footer}", True
    elif options.start_up:
        rows = select(rows, options.rows or ["minilm:1x16"])
        name, table, complete = "start-up", compare_starts(cache, rows, settings), True
    else:
        name = report.thread_count(settings.threads)
        rows = select(rows, options.rows)
        table, complete = compare_runs(cache, rows, settings, options.chart)
    if options.update:
        report.update_page(options.update, name, table)
    return 0 if complete else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchmarkError as error:
        sys.exit(f"error: {error}")
