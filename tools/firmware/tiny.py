"""MLPerf Tiny's networks on three processors, beside CMSIS-NN."""

from __future__ import annotations

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from image import Case, Measures, run_ingot
from networks import NETWORKS

CPUS = ("cortex-m0plus", "cortex-m4", "cortex-m55")
# Recorded for CMSIS-NN 7.0 at its best, with the same compiler and boards:
# millions of instructions on each processor, bytes of RAM, and kB of flash.
RECORDED = {
    "kws": ("29.0", "7.23", "1.814", "16,256", "54"),
    "vww": ("87.0", "22.60", "6.549", "65,536", "271"),
    "resnet8": ("97.6", "28.50", "4.909", "51,456", "103"),
    "autoencoder": ("1.60", "0.580", "0.153", "768", "291"),
}


def describe(name: str, measures: list[Measures]) -> str:
    """The sizes are the largest of any processor."""
    ours = [f"{each.instructions / 1e6:#.3g}" for each in measures]
    ours.append(f"{max(each.ram + each.ports for each in measures):,}")
    ours.append(f"{max(each.code + each.weights for each in measures) / 1000:.0f}")
    cells = [f"{own} / {other}" for own, other in zip(ours, RECORDED[name])]
    cells += [
        f"{max(each.stack for each in measures):,}",
        str(max(each.steps for each in measures)),
    ]
    return f"| {name} | {' | '.join(cells)} |"


def tiny_table(cases: Path | None, variables: list[str]) -> str:
    """`cases` may hold the networks with other weights."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        for build in [] if cases else NETWORKS:
            build().save(Path(scratch, build.__name__))

        def measure(name: str, cpu: str) -> Measures:
            case = Case(Path(cases or scratch, name, "test_data_set_0"))
            out = Path(scratch, f"{name}-{cpu}")
            return run_ingot(case, out, ["--quantized-io"], [f"CPU={cpu}", *variables])

        runs = {
            name: [pool.submit(measure, name, cpu) for cpu in CPUS] for name in RECORDED
        }
        lines = [
            describe(name, [run.result() for run in each])
            for name, each in runs.items()
        ]
    heading = "| network | M0+ | M4 | M55 | RAM | flash, kB | stack | steps off |"
    return "\n".join([heading, f"|---{'|--:' * 7}|", *lines])
