# RUN: %pytest %s
"""No float32 elementwise, reduction, pooling or normalisation operator is a scalar loop."""

import re
import subprocess

import numpy as np
import onnx
from comparison import Comparison

UNARY = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Celu Clip Cos Cosh Elu Erf Exp Floor Gelu
HardSigmoid HardSwish IsInf IsNaN LeakyRelu Log Mish Neg Reciprocal Relu Round Selu Shrink Sigmoid
Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu Trilu Softmax LogSoftmax Hardmax
GlobalAveragePool GlobalLpPool GlobalMaxPool LpNormalization MeanVarianceNormalization"""
BINARY = "Add Div Equal Greater LessOrEqual Max Mean Min Mul Pow PRelu Sub Sum"
REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare"


def find_scalar_kernels(c, folder):
    onnx.save(c.model(), folder / "model.onnx")
    stages = [
        "--import=model=model.onnx",
        "--optimize",
        "--schedule",
        "--lower",
        "--print-cpp",
    ]
    source = subprocess.check_output(
        ["ingot-opt", "/dev/null", *stages], cwd=folder, text=True
    )
    kernels = re.findall(
        r"^static void (\w+)\((.*?)^}", source, re.DOTALL | re.MULTILINE
    )
    assert kernels
    # A loop that only hands tiles to the runtime's transpose touches no element itself.
    return [
        name
        for name, body in kernels
        if "for (" in body and "Lanes()" not in body and re.search(r"\w\[", body)
    ]


def test_vectorized(tmp_path):
    c = Comparison(opset=24)

    def add(op, *operands, **attributes):
        c.node(op, c.input("n", 24, "h", 40), *operands, **attributes)

    for op in UNARY.split():
        add(op)
    for op in BINARY.split():
        add(op, c.input("n", 24, "h", 40))
    add("Mod", c.input(40), fmod=1)
    for axis in (1, 3):
        for name in REDUCTIONS.split():
            add(f"Reduce{name}", np.int64([axis]))
        add("ArgMax", axis=axis)
    for op in ("AveragePool", "LpPool", "MaxPool"):
        add(op, kernel_shape=[3, 3], pads=[1, 1, 1, 1])
        c.node(op, c.input("n", 1, "h", 40), kernel_shape=[2, 2], strides=[2, 2])
    add("LRN", size=5)
    add("BatchNormalization", *(c.input(24) for _ in range(4)))
    add("InstanceNormalization", c.values(24), c.values(24))
    add("GroupNormalization", c.values(24), c.values(24), num_groups=4)
    add("LayerNormalization", c.values(40))
    add("RMSNormalization", c.values(40))
    add("Resize", None, np.float32([1, 1, 1.5, 2]), mode="linear")
    assert find_scalar_kernels(c, tmp_path) == []


def test_a_scalar_loop_is_noticed(tmp_path):
    c = Comparison()
    c.node("Det", c.input("n", 3, 3))
    assert find_scalar_kernels(c, tmp_path)
