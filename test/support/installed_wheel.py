"""Builds the wheel, and uses it in a new environment with nothing else on the PATH."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from harness import DEMO, ROOT, call

RUN_DEMO = """
import ingot, sys
for model in ingot.load("libdemo.so", threads=2), ingot.compile(sys.argv[1]):
    (result,) = model.run(None, {"ids": [[3, 1, 4, 1, 5]]})
    assert abs(result - [0.79176, 0.18614, 0.02209]).max() < 1e-4, result
"""
PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(App C)
find_package(Ingot REQUIRED)
ingot_add_model(first MODEL "{model}" SHARED)
ingot_add_model(second MODEL "{model}" STATIC)
add_executable(app "{inputs}/classify.c")
target_link_libraries(app PRIVATE first second)
"""

# What every manylinux system has, in any version.
SYSTEM = {"libc", "libm", "libdl", "librt", "libpthread", "libz"}


def check_tag(wheel, command):
    """The command takes nothing from the system that the wheel's tag does not promise."""
    promised = int(re.search(r"manylinux_2_(\d+)", wheel.name)[1])
    libraries = [Path(p) for p in re.findall(r"=> (\S+)", call("ldd", command))]
    own = [path for path in libraries if path.is_relative_to(command.parents[2])]
    assert {p.name.split(".")[0] for p in libraries if p not in own} <= SYSTEM
    versions = call("llvm-readelf", "--version-info", command, *own)
    assert max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", versions))) <= promised


def check(folder):
    call(sys.executable, ROOT / "tools/wheel", "-o", folder)
    (wheel,) = folder.glob("ingot-*-manylinux*.whl")
    assert wheel.stat().st_size < 100e6

    tools = folder / "venv/bin"
    call(sys.executable, "-m", "venv", tools.parent)
    outside = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    call(tools / "pip", "install", wheel, env=outside)
    kept = ("HOME", "XDG_CACHE_HOME", "INGOT_CACHE_DIR")
    bare = {k: v for k, v in os.environ.items() if k in kept} | {"PATH": str(tools)}

    command = next(tools.parent.glob("lib/*/site-packages/ingot_compiler/bin/ingot"))
    check_tag(wheel, command)
    call(tools / "ingot", "compile", DEMO, "-o", "libdemo.so", env=bare)
    call(tools / "python", "-c", RUN_DEMO, DEMO, env=bare)
    needs = call("llvm-readelf", "--needed-libs", "libdemo.so").split()[2:-1]
    assert set(needs) <= {"libc.so.6", "libm.so.6", "libpthread.so.0"}, needs

    inputs = ROOT / "test/end_to_end/Inputs"
    # windows.test runs a DLL from the same zig.
    target, libraries = "aarch64-linux-gnu", ["./libfirst.so", "libsecond.a"]
    for name in libraries:
        call(tools / "ingot", "compile", DEMO, "-o", name, "--target", target, env=bare)
    words = ["cc", "-target", target, "-O2", "-s", "-rtlib=none", "-I.", "-omain"]
    call(tools / "python-zig", *words, inputs / "classify.c", *libraries)
    emulator = ["qemu-aarch64", "-L", f"/usr/{target}", "-E", "LD_LIBRARY_PATH=."]
    assert "first: 0.792 0.186 0.022" in call(*emulator, "main")

    Path("CMakeLists.txt").write_text(PROJECT.format(model=DEMO, inputs=inputs))
    usual = bare | {"PATH": f"{tools}:/usr/bin:/bin"}
    call(shutil.which("cmake"), "-B", "build", env=usual)
    call(shutil.which("cmake"), "--build", "build", env=usual)
    assert "second: 0.792 0.186 0.022" in call("build/app")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.chdir(name)
        check(Path(name))
    print("1 passed, 0 failed")
