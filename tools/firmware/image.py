"""Builds a case into an image with examples/firmware, and runs it under QEMU."""

from __future__ import annotations

import json
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/firmware"

MAIN = """#include "board.h"
{declarations}
int main(void) {{
  uint32_t instructions, stack_bytes;
  board_start_measuring();
  const int status = {call};
  board_stop_measuring(&instructions, &stack_bytes);
  if (status != 0) {{
    board_print(MESSAGE);
    return status;
  }}
  board_print_number(instructions);
  board_print(" ");
  board_print_number(stack_bytes);
  for (unsigned i = 0; i < sizeof outputs; ++i) {{
    board_print(" ");
    board_print_number(outputs[i]);
  }}
  return status;
}}
"""

Array = NDArray[Any]


class FirmwareError(Exception):
    pass


@dataclass
class Measures:
    instructions: int
    stack: int
    # Bytes of instructions and constants, but for the weights.
    code: int
    weights: int
    # Static memory, but for inputs and outputs.
    ram: int
    symbols: set[str]
    # Bytes of inputs and outputs, and the most steps that a quantised one is off.
    ports: int = 0
    steps: int = 0


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    if done.returncode != 0:
        raise FirmwareError(
            f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}"
        )
    return done.stdout


def list_files(data_set: Path, kind: str) -> list[Path]:
    count = len(list(data_set.glob(f"{kind}_*.pb")))
    return [data_set / f"{kind}_{i}.pb" for i in range(count)]


class Case:
    """One data set of a folder in the layout of ONNX's backend tests."""

    def __init__(self, data_set: Path) -> None:
        self.model = (data_set.parent / "model.onnx").resolve()
        self.inputs, self.outputs = (
            [
                onnx.numpy_helper.to_array(onnx.load_tensor(str(path)))
                for path in list_files(data_set, kind)
            ]
            for kind in ("input", "output")
        )
        path = data_set.parent / "data.json"
        stated = json.loads(path.read_text()) if path.exists() else {}
        self.rtol, self.atol = stated.get("rtol", 1e-3), stated.get("atol", 1e-5)

    def check(self, results: list[Array]) -> None:
        for i, (got, want) in enumerate(zip(results, self.outputs, strict=True)):
            if not np.allclose(got, want, self.rtol, self.atol):
                raise FirmwareError(
                    f"output {i} is off by {np.abs(got - want).max():.3g}"
                )


def read_sections(image: Path) -> dict[str, int]:
    rows = re.findall(r"^(\.\S+) +(\d+)", run("llvm-size", "-A", image), re.MULTILINE)
    return defaultdict(int, {name: int(size) for name, size in rows})


def run_image(
    out: Path,
    variables: list[str],
    prelude: str,
    call: str,
    inputs: list[Array],
    outputs: list[Array],
) -> tuple[list[Array], Measures]:
    """`call` has `{}` for the tensors. Gives the results, which are like `outputs`."""
    offsets = np.cumsum([0, *(-(-array.nbytes // 8) * 8 for array in outputs)])
    lines = [prelude, f"_Alignas(8) static unsigned char outputs[{offsets[-1]}];"]
    for i, array in enumerate(inputs):
        text = ",".join(map(str, array.tobytes()))
        lines.append(f"_Alignas(8) static const unsigned char input{i}[] = {{{text}}};")
    tensors = [f"(void *)input{i}" for i in range(len(inputs))]
    tensors += [f"(void *)(outputs + {offset})" for offset in offsets[:-1]]
    (out / "main.c").write_text(
        MAIN.format(declarations="\n".join(lines), call=call.format(", ".join(tensors)))
    )

    printed = run("make", "-s", "-C", EXAMPLE, "run", f"MAIN={out}/main.c", *variables)
    instructions, stack, *data = map(int, printed.splitlines()[-1].split())
    results = [
        np.frombuffer(bytes(data), like.dtype, like.size, offset).reshape(like.shape)
        for like, offset in zip(outputs, offsets)
    ]
    sizes = read_sections(out / "image.elf")
    symbols = set(run("llvm-nm", "-j", out / "image.elf").split())
    return results, Measures(
        instructions,
        stack,
        sizes[".model"],
        sizes[".weights"],
        sizes[".model_bss"],
        symbols,
    )


def run_ingot(
    case: Case, out: Path, options: list[str], variables: list[str], runs: int = 1
) -> Measures:
    """A model with a state gets the inputs `runs` times, and gives its last outputs."""
    variables = [
        f"OUT={out}",
        f"MODEL={case.model}",
        f"OPTIONS={' '.join(options)}",
        *variables,
    ]
    run("make", "-s", "-C", EXAMPLE, out / "libmodel.a", *variables)
    defined = dict(
        re.findall(
            r"#define MODEL_(\w+) \(?([-+.\de]+)", (out / "model/model.h").read_text()
        )
    )
    for_import = [
        "--dim",
        "--shape",
        "--outputs",
        "--loop-over",
        "--functions",
        "--quantized-io",
        "--state",
    ]
    imported = [option for option in options if option.split("=")[0] in for_import]
    report = json.loads(run("ingot", "inspect", case.model, "--json", *imported))

    def get_quantization(port: str, array: Array) -> tuple[float, int] | None:
        if f"{port}_SCALE" not in defined or array.dtype.kind != "f":
            return None
        return float(defined[f"{port}_SCALE"]), int(defined[f"{port}_ZERO_POINT"])

    inputs = []
    dims: dict[str, int] = {}
    for i, (port, array) in enumerate(zip(report["inputs"], case.inputs)):
        dims |= {
            name: size
            for name, size in zip(port["shape"], array.shape)
            if str(name).isidentifier()
        }
        if found := get_quantization(f"INPUT_{i}", array):
            limits = np.iinfo(port["type"])
            array = (np.rint(array / np.float32(found[0])) + found[1]).clip(
                limits.min, limits.max
            )
        inputs.append(array.astype(port["type"]))
    outputs = [
        np.zeros(array.shape, port["type"])
        for port, array in zip(report["outputs"], case.outputs)
    ]

    fields = ", ".join(f".{name} = {size}" for name, size in dims.items()) or "0"
    prelude = f"""#include "model.h"
#define MESSAGE context.message
static unsigned char arena[MODEL_WORKSPACE_BYTES + 1];
static ingot_context context = {{
    .workspace = arena + 1, .workspace_bytes = MODEL_WORKSPACE_BYTES}};
static const model_dims dims = {{{fields}}};"""
    call = "model_run(&context, &dims, {})"
    if "STATE_BYTES" in defined:
        prelude += """
static int64_t held[MODEL_STATE_BYTES / 8 + 1];
static ingot_state state = {
    .memory = held, .bytes = sizeof held, .capacity = MODEL_STATE_CAPACITY};"""
        call = f"({' || '.join(['model_run(&context, &state, &dims, {0})'] * runs)})"
    results, measures = run_image(out, variables, prelude, call, inputs, outputs)
    for i, result in enumerate(results):
        if found := get_quantization(f"OUTPUT_{i}", case.outputs[i]):
            results[i] = (result.astype(np.float32) - found[1]) * found[0]
            error = np.abs(results[i] - case.outputs[i]).max() / found[0]
            measures.steps = max(measures.steps, round(float(error)))
    measures.ports = sum(array.nbytes for array in (*inputs, *outputs))
    case.check(results)
    measures.ram += int(defined["WORKSPACE_BYTES"]) + int(defined.get("STATE_BYTES", 0))
    return measures
