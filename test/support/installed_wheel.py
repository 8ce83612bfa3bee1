"""Builds the wheel, and uses it in a new environment with nothing else on the PATH."""

import os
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
OTHER_MACHINES = [
    (
        "aarch64-linux-gnu",
        "libfirst.so",
        "./libfirst.so -rtlib=none",
        "qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=.",
    ),
    ("x86_64-windows-gnu", "first.dll", "first.dll.a", "wine"),
]


def check(folder):
    call(sys.executable, ROOT / "tools/wheel", "-o", folder)
    (wheel,) = folder.glob("ingot-*-manylinux*.whl")
    assert wheel.stat().st_size < 100e6
    assert "manylinux" in call(sys.executable, "-m", "auditwheel", "show", wheel)

    tools = folder / "venv/bin"
    call(sys.executable, "-m", "venv", tools.parent)
    outside = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    call(tools / "pip", "install", wheel, env=outside)
    kept = ("HOME", "XDG_CACHE_HOME", "INGOT_CACHE_DIR")
    bare = {k: v for k, v in os.environ.items() if k in kept} | {"PATH": str(tools)}

    command = next(tools.parent.glob("lib/*/site-packages/ingot_compiler/bin/ingot"))
    assert sys.prefix not in call("ldd", command)
    call(tools / "ingot", "compile", DEMO, "-o", "libdemo.so", env=bare)
    call(tools / "python", "-c", RUN_DEMO, DEMO, env=bare)
    needs = call("llvm-readelf", "--needed-libs", "libdemo.so").split()[2:-1]
    assert set(needs) <= {"libc.so.6", "libm.so.6", "libpthread.so.0"}, needs

    inputs = ROOT / "test/end_to_end/Inputs"
    for target, library, linked, emulator in OTHER_MACHINES:
        for name in (library, "libsecond.a"):
            words = ["compile", DEMO, "-o", name, f"--target={target}"]
            call(tools / "ingot", *words, env=bare)
        words = ["cc", "-target", target, "-O2", "-s", inputs / "classify.c", "-I."]
        call(tools / "python-zig", *words, *linked.split(), "libsecond.a", "-omain.exe")
        assert "first: 0.792 0.186 0.022" in call(*emulator.split(), "main.exe")

    Path("CMakeLists.txt").write_text(PROJECT.format(model=DEMO, inputs=inputs))
    usual = bare | {"PATH": f"{tools}:/usr/bin:/bin"}
    call(shutil.which("cmake"), "-B", "build", env=usual)
    call(shutil.which("cmake"), "--build", "build", env=usual)
    assert "second: 0.792 0.186 0.022" in call("build/app")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        os.chdir(name)
        os.environ["WINEPREFIX"] = f"{name}/wine"
        check(Path(name))
    print("1 passed, 0 failed")
