# The vector operations where Ingot stands in for some of Highway's.
# REQUIRES: qemu-arm
# RUN: %pytest %s

import shutil
from pathlib import Path

import pytest
from harness import ROOT, call

RUNTIME, HERE = ROOT / "runtime_support", Path(__file__).parent
SUPPORT = [
    HERE / "Inputs/no_library.cpp",
    RUNTIME / "simd/vector/transpose.cpp",
    RUNTIME / "simd/rare_math.cpp",
    RUNTIME / "kernels/vector/product/matmul_any.cpp",
]


@pytest.mark.parametrize(
    ("triple", "cpu", "link"),
    [
        ("arm-linux-gnueabihf", "cortex_a7", []),
        ("riscv64-linux-gnu", "baseline_rv64", ["-rtlib=none"]),
    ],
)
def test_vectors(tmp_path, triple, cpu, link):
    target = ["-target", triple, "-O1", "-g0"]
    lines = (RUNTIME / "flags.txt").read_text().splitlines()
    flags = [f"-mcpu={cpu}", "-std=c++17", *(x for x in lines if x.startswith("-"))]
    include = Path(shutil.which("ingot")).parents[1] / "share/ingot/include"

    def build(source):
        built = tmp_path / f"{source.stem}.o"
        words = [*target, *flags, "-isystem", include, "-c", source, "-o", built]
        call("python-zig", "c++", *words)
        return built

    objects, program = list(map(build, SUPPORT)), tmp_path / "program"
    for name in ("simd", "wide", "vector_math"):
        test = build(HERE / f"{name}_test.cpp")
        call("python-zig", "cc", *target, "-s", *link, test, *objects, "-o", program)
        call(f"qemu-{triple.partition('-')[0]}", "-L", f"/usr/{triple}", program)
