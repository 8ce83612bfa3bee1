# REQUIRES: arm-none-eabi-g++, qemu-system-arm, make
# RUN: %pytest %s
"""The kernels for bare metal, on emulated boards."""

import sys

import numpy as np
import pytest
from comparison import Comparison
from harness import ROOT, call
from qdq_network import QdqNetwork


def run_on_board(data_set, *options):
    call(sys.executable, ROOT / "tools/firmware", data_set, *options)


@pytest.mark.parametrize("setting", ["OPTIMIZE=-O0", "FLOAT=soft"])
def test_float_network(setting, tmp_path):
    c = Comparison()
    x = c.input("N", 3, 7, 6)
    for channels in (5, 11):
        y = c.node(
            "Conv", x, c.values(channels, 3, 3, 2), pads=[1, 0, 1, 1], strides=[2, 1]
        )
        y = c.node(
            "Conv",
            y,
            c.values(channels, 1, 3, 3),
            pads=[1, 2] * 2,
            dilations=[1, 2],
            group=channels,
        )
        y = c.node("Tanh", c.node("Conv", y, c.values(7, channels, 1, 1) / 20))
        c.node(
            "Softmax", c.node("MatMul", c.node("Flatten", y), c.values(7 * 4 * 6, 9))
        )
    run_on_board(c.save_case(tmp_path, N=3), "--dim=N=1..4", f"--make={setting}")


@pytest.mark.parametrize(
    ("cpu", "dtype"), [("m3", np.int8), ("m4", np.uint8), ("m55", np.int8)]
)
def test_quantized_network_needs_no_floats(cpu, dtype, tmp_path):
    data_set = QdqNetwork(dtype).build(1, 3, 6, 6).save_case(tmp_path)
    run_on_board(
        data_set,
        f"--cpu=cortex-{cpu}",
        "--make=FLOAT=soft",
        "--quantized-io",
        "--no-float",
    )


@pytest.mark.parametrize("cpu", ["m3", "m4"])
def test_integer_sums_are_exact(cpu, tmp_path):
    c = Comparison()
    x, rows = c.input(2, 6, 4, 5, dtype=np.uint8), c.input(3, 13, dtype=np.uint8)
    c.node(
        "MatMulInteger",
        rows,
        c.values(13, 5, dtype=np.uint8),
        np.uint8(255),
        np.uint8(128),
    )
    for shape, group in (((3, 6, 3, 3), 1), ((6, 1, 3, 3), 6)):
        c.node(
            "ConvInteger",
            x,
            c.values(*shape, dtype=np.uint8),
            np.uint8(9),
            np.uint8(128),
            pads=[1] * 4,
            group=group,
        )
    run_on_board(c.save_case(tmp_path), f"--cpu=cortex-{cpu}")
