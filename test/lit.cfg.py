"""Configures lit. Files in a folder named Inputs are not tests."""

import os
import platform
import shutil
import sys
from pathlib import Path

import lit.formats

source, build = Path(config.source_root), Path(config.build_root)

config.name = "Ingot"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".onnxtxt", ".test", ".py", ".c", ".cpp"]
config.excludes = ["Inputs", "unit", "support", "lit.cfg.py"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")


def join_paths(*paths):
    return os.pathsep.join(map(str, paths))


config.environment["PATH"] = join_paths(
    build / "bin",
    config.llvm_tools,
    Path(config.cxx_compiler).parent,
    os.environ["PATH"],
)
config.environment["PYTHONPATH"] = join_paths(
    source / "tools/python", source / "test/support"
)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
for name in ("HOME", "XDG_CACHE_HOME", "INGOT_CACHE_DIR", "RUSTUP_HOME", "CARGO_HOME"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

strict = "-Wall -Wextra -Werror -pedantic -fuse-ld=lld"
config.substitutions += [
    ("%python", config.python),
    ("%pytest", f"{config.python} -m pytest -q -p no:cacheprovider"),
    ("%cc", f"{config.c_compiler} -std=c99 {strict}"),
    ("%cxx", f"{config.cxx_compiler} -std=c++11 {strict}"),
    ("%demo_model", str(source / "examples/demo/classifier.onnxtxt")),
    ("%root", str(source)),
    ("%build", str(build)),
    # `%exits 2 COMMAND` passes only on that very status.
    ("%exits", f"{sys.executable} -S {source}/test/support/exits.py"),
]

config.available_features.add(platform.machine())
if config.sanitized == "ON":
    config.available_features.add("sanitized")
for tool in (
    "aarch64-linux-gnu-g++",
    "arm-none-eabi-g++",
    "cargo",
    "chromium",
    "g++",
    "make",
    "node",
    "qemu-aarch64",
    "qemu-arm",
    "qemu-system-arm",
    "qemu-system-riscv32",
    "riscv64-unknown-elf-g++",
    "qemu-x86_64",
    "tsc",
    "wine",
):
    if shutil.which(tool):
        config.available_features.add(tool)
