"""Checks and measures a model on an emulated board: ./dev exec python tools/firmware"""

from __future__ import annotations

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

from image import Case, FirmwareError, Measures, run, run_image, run_ingot
from tiny import tiny_table

SOFT_FLOAT = r"__aeabi_(?:[fd]\w+|\w+2[fd])|__[a-z]+[sd]f[23]"
SOFT_DOUBLE = r"__aeabi_(?:d\w+|\w+2d)"
CPUS = ("cortex-m0plus", "cortex-m3", "cortex-m4", "cortex-m55", "rv32imc", "rv32imafc")
HEAP = r"_?malloc(?:_r)?|_sbrk"


def run_peer(case: Case, out: Path, program: Path, variables: list[str]) -> Measures:
    """emx-onnx-cgen, with the compiler and flags that Ingot gets."""
    run(
        program,
        "compile",
        case.model,
        out / "peer.c",
        "--model-name=peer",
        "--large-weight-threshold=0",
        "--large-temp-threshold=0",
    )
    count = len(case.inputs) + len(case.outputs)
    prelude = f"#define MESSAGE 0\nvoid peer({', '.join(['void *'] * count)});"
    variables = [
        f"OUT={out}",
        f"PEER={out}/peer.c",
        "-f",
        "Makefile",
        "-f",
        str(Path(__file__).with_name("peer.mk")),
        *variables,
    ]
    results, measures = run_image(
        out, variables, prelude, "(peer({}), 0)", case.inputs, case.outputs
    )
    case.check(results)
    return measures


def describe(name: str, measures: Measures, multiply_adds: float | None) -> str:
    each = f"{measures.instructions / multiply_adds:.2f}" if multiply_adds else ""
    sizes = (measures.code, measures.weights, measures.ram, measures.stack)
    return (
        " | ".join(
            [
                f"| {name}",
                f"{measures.instructions:,}",
                each,
                *(f"{size:,}" for size in sizes),
            ]
        )
        + " |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tools/firmware",
        description=__doc__,
        epilog="Other options, written as --NAME=VALUE, go to `ingot compile`.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "data_set",
        type=Path,
        nargs="?",
        help="a test_data_set folder, beside its model.onnx",
    )
    add("--cpu", default="cortex-m4", choices=CPUS)
    add("--runs", type=int, default=1, help="of a model with a state, on those inputs")
    add("--tiny", action="store_true", help="print the table of MLPerf Tiny's networks")
    add(
        "--make",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="such as OPTIMIZE=-Os",
    )
    add(
        "--no-float",
        action="store_true",
        help="fail if a floating-point routine is linked",
    )
    add("--peer", type=Path, metavar="PROGRAM", help="also measure this emx-onnx-cgen")
    arguments, options = parser.parse_known_args()
    if arguments.tiny:
        print(tiny_table(arguments.data_set, arguments.make))
        return
    if not arguments.data_set:
        parser.error("name a data set, or pass --tiny")

    case, variables = (
        Case(arguments.data_set),
        [f"CPU={arguments.cpu}", *arguments.make],
    )
    flops = json.loads(run("ingot", "inspect", case.model, "--json"))["flops"]["value"]
    print("| | instructions | per multiply-add | code | weights | RAM | stack |")
    with tempfile.TemporaryDirectory() as folder:
        measures = run_ingot(case, Path(folder), options, variables, arguments.runs)
    print(describe(case.model.parent.name, measures, flops and flops / 2))
    unwanted = f"{HEAP}|{SOFT_FLOAT if arguments.no_float else SOFT_DOUBLE}"
    if linked := sorted(
        name for name in measures.symbols if re.fullmatch(unwanted, name)
    ):
        raise FirmwareError(f"the image links {', '.join(linked)}")
    if arguments.peer:
        with tempfile.TemporaryDirectory() as folder:
            measures = run_peer(case, Path(folder), arguments.peer, variables)
        print(describe("emx-onnx-cgen", measures, flops and flops / 2))


if __name__ == "__main__":
    try:
        main()
    except FirmwareError as error:
        sys.exit(f"error: {error}")
