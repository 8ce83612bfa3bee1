# REQUIRES: arm-none-eabi-g++, qemu-system-arm, qemu-aarch64, make
# RUN: %pytest %s
"""Training from C on other processors, with a save and a restore half way."""

import numpy as np
import onnx
from harness import ROOT, call, run
from learner import Learner

MAIN = """#include "model.h"
#include <string.h>
{print}
static unsigned char arena[MODEL_WORKSPACE_BYTES + 1];
static int64_t held[MODEL_STATE_BYTES / 8 + 1], saved[MODEL_STATE_BYTES / 4 + 500];
static ingot_context context = {{.workspace = arena, .workspace_bytes = sizeof arena}};
static ingot_state state = {{.memory = held, .bytes = sizeof held}};
static float loss, output[4096];

static int report(ingot_status status) {{
  if (status == INGOT_OK)
    PRINT((unsigned)(loss * 1e6f));
  return status;
}}

static int restart(void) {{
  size_t bytes = sizeof saved;
  if (model_state_save(&context, &state, saved, &bytes))
    return 1;
  memset(held, 0x55, sizeof held);
  state = (ingot_state){{.memory = held, .bytes = sizeof held}};
  return model_state_load(&context, &state, saved, bytes);
}}

int main(void) {{ return {steps}; }}
"""
ON_BOARD = """#include "board.h"
#define PRINT(x) board_print_number(x), board_print("\\n")"""
HOSTED = """#include <stdio.h>
#define PRINT(x) printf("%u\\n", x)"""


def write_main(folder, batches, printing):
    """The axes of a batch's first array are the model's dimensions."""

    def spell(array):
        kind = "float" if array.dtype.kind == "f" else "int64_t"
        return f"(const {kind}[]){{{', '.join(map(str, array.ravel().tolist()))}}}"

    steps = []
    for batch in batches:
        first = next(iter(batch.values()))
        sizes = first.shape[: first.ndim - (first.dtype.kind == "f")]
        dims = f"&(model_dims){{{', '.join(map(str, sizes))}}}"
        tensors = ", ".join(map(spell, batch.values()))
        steps.append(
            f"report(model_run(&context, &state, {dims}, {tensors}, &loss, output))"
        )
    steps.insert(len(steps) // 2, "restart()")
    (folder / "main.c").write_text(
        MAIN.format(print=printing, steps=" ||\n".join(steps))
    )
    return folder / "main.c"


def train_on_cortex_m4(model, options, batches, folder):
    printed = call(
        *("make", "-s", "-C", ROOT / "examples/firmware", "run", "CPU=cortex-m4"),
        *(f"OUT={folder}", f"MODEL={model}", f"OPTIONS={' '.join(options)}"),
        f"MAIN={write_main(folder, batches, ON_BOARD)}",
    )
    assert "malloc" not in call("llvm-nm", folder / "image.elf")
    return np.array(printed.split()[-len(batches) :], float) / 1e6


def train_on_aarch64(model, options, batches, folder):
    target, library = "aarch64-linux-musl", folder / "libmodel.a"
    run("compile", model, "-o", library, "--target", target, *options)
    main = write_main(folder, batches, HOSTED)
    call(
        "python-zig",
        "cc",
        "-target",
        target,
        "-O1",
        "-s",
        main,
        library,
        "-o",
        folder / "main",
    )
    return np.array(call("qemu-aarch64", folder / "main").split(), float) / 1e6


def check(train, folder):
    learner = Learner()
    onnx.save(learner.model(), folder / "model.onnx")
    batches = learner.draw(6)
    options = [
        "--train=table,head.*",
        "--loss=cross-entropy",
        "--optimizer=adam",
        "--dim=batch=1..9",
    ]
    losses = train(folder / "model.onnx", options, batches, folder)
    np.testing.assert_allclose(losses, learner.train("adam", batches), 2e-5)


def test_cortex_m4_without_a_heap(tmp_path):
    check(train_on_cortex_m4, tmp_path)


def test_aarch64(tmp_path):
    check(train_on_aarch64, tmp_path)
