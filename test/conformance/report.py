"""Writes docs/operators.md from the operator table and the suite's results."""

import json
import re
import subprocess
from collections import Counter

import onnx
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def

INTRODUCTION = """\
# Operators

<!-- Written by `python test/conformance --write-docs`. Do not edit. -->

Ingot passes {passed:,} of the {total:,} cases in the backend suite of onnx {version}.
Each case is compiled, loaded and run by `ingot verify`, at the suite's tolerances.
`./dev exec python test/conformance` runs them all; `./dev test` runs one or more for each operator.

| cases that do not pass | why |
|---:|---|
{failures}

`ingot inspect model.onnx` lists the unsupported operators of a model.
An attribute, or a value of one, that Ingot does not implement is an error.

- **Opsets.** Versions 7 to {opset} each keep their own meaning. Older ones work as far as the suite has them.
- **Types.** All integers, bool, float64, float32, float16, bfloat16, and the 8-, 4- and 2-bit types.
  Floats narrower than 32 bits are [computed in float32](quantization.md#float16-and-bfloat16). There are no complex numbers or 6-bit floats.
  [tabular.md](tabular.md) describes strings and maps.
- **Speed.** Operators marked *scalar* run as loops without SIMD. So do integer division and, in float64, rounding and the elementary functions other than Exp and Sigmoid.
- **Files saved at `ORT_ENABLE_ALL`** hold channels in blocks of 8 or 16, by the processor that saved them, and do not say
  which. Ingot tells from the padding, or from how trained filters differ in size. Where neither shows it, as with
  random weights, it takes what onnxruntime takes on this processor, and warns.
- **Limits** on axes, nesting and nodes are in [testing.md](testing.md#limits).

In the tables, *cases* is how many of the suite's cases with the operator pass, out of how many.
"""


# Why Ingot lacks an operator that onnxruntime has, by a pattern for its name.
LACKS = {
    "Search|Sampling|Bifurcation|DecoderMasked|NGramRepeat": (
        "Generates text in a loop of its own, or serves such a loop. "
        "Export the decoder alone, and choose the tokens in your program."
    ),
    "": "Not implemented.",
}


def describe_lacks(table):
    kernels = {
        f"{kernel.domain}.{kernel.op_name}".removeprefix(".")
        for kernel in get_all_opkernel_def()
        if kernel.provider == "CPUExecutionProvider"
    }
    names = {pattern: [] for pattern in LACKS}
    for name in sorted(kernels - set(table)):
        names[next(p for p in LACKS if re.search(p, name))].append(name)
    version = ".".join(onnxruntime.__version__.split(".")[:2])
    return [
        "",
        f"## What onnxruntime {version} runs on a CPU, and Ingot does not",
        "",
        "| operators | why |",
        "|---|---|",
        *(f"| {', '.join(names[p])} | {why} |" for p, why in LACKS.items() if names[p]),
    ]


def load_table():
    return json.loads(subprocess.check_output(["ingot-list-operators"]))


def describe_domain(domain, table, passing, total):
    lines = [
        "",
        f"## {domain or 'ai.onnx'}",
        "",
        "| operator | cases | notes |",
        "|---|---:|---|",
    ]
    for name in sorted(table, key=str.lower):
        prefix, _, operator = name.rpartition(".")
        if prefix == domain:
            entry = table[name]
            notes = f"{'*Scalar.* ' if entry['scalar'] else ''}{entry['note']}".strip()
            cases = f"{passing[name]}/{total[name]}" if total[name] else ""
            lines.append(f"| {operator} | {cases} | {notes} |")
    return lines


def write_report(cases, passes, expected):
    """`passes` tells whether a case passes."""
    table = load_table()
    unsupported = set()
    for schema in onnx.defs.get_all_schemas():
        name = f"{schema.domain}.{schema.name}".removeprefix(".")
        if name not in table:
            unsupported.add(name)

    passed = [case for case in cases if passes(case)]
    reasons = Counter(
        (expected.find(case.name) or ("", "Fails"))[1]
        for case in cases
        if not passes(case)
    )
    lines = INTRODUCTION.format(
        passed=len(passed),
        total=len(cases),
        version=".".join(onnx.__version__.split(".")[:2]),
        opset=onnx.defs.onnx_opset_version(),
        failures="\n".join(
            f"| {count} | {reason}. |" for reason, count in reasons.most_common()
        ),
    ).splitlines()

    total = Counter(name for case in cases for name in case.operators)
    passing = Counter(name for case in passed for name in case.operators)
    for domain in sorted({name.rpartition(".")[0] for name in table}):
        lines += describe_domain(domain, table, passing, total)
    lines += ["", "## Not supported", "", ", ".join(sorted(unsupported)) + "."]
    lines += describe_lacks(table)
    return "\n".join(lines) + "\n"
