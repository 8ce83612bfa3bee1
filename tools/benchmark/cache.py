"""The folder of all that the benchmark fetches or builds, made when first needed."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent

# What quantize.py makes of a model.
FORMS = ("int8", "qdq", "int4", "f16")


class BenchmarkError(Exception):
    """A failure whose message is all that the user needs."""


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(*command: str | Path) -> str:
    """Returns the command's standard output."""
    try:
        result = subprocess.run(command, capture_output=True, text=True)
    except FileNotFoundError:
        raise BenchmarkError(f"{command[0]} is missing; use ./dev exec") from None
    if result.returncode != 0:
        line = " ".join(map(str, command))
        raise BenchmarkError(f"`{line}` failed:\n{result.stderr[-4000:]}")
    return result.stdout


def is_stale(product: Path, *sources: Path) -> bool:
    return not product.exists() or any(
        source.stat().st_mtime > product.stat().st_mtime for source in sources
    )


def find_compiler() -> Path:
    compiler = shutil.which("ingot")
    if compiler is None:
        raise BenchmarkError("ingot is missing; use ./dev exec")
    return Path(compiler)


def find_runtime(compiler: Path) -> Path:
    return compiler.resolve().parent.parent / "share/ingot/include/ingot_runtime"


def compiler_files(compiler: Path) -> list[Path]:
    """The program, and the runtime's source that it builds into each library."""
    return [compiler, *find_runtime(compiler).resolve().rglob("*")]


class Cache:
    def __init__(self, folder: Path, export_python: Path | None = None) -> None:
        self.folder = folder.resolve()
        self.export_python = export_python
        self.folder.mkdir(parents=True, exist_ok=True)

    def subfolder(self, name: str) -> Path:
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def environment(self, name: str) -> Path:
        """The conda environment of NAME.yml."""
        prefix = self.folder / name
        complete = prefix / ".complete"
        recipe = HERE / f"{name}.yml"
        if not complete.exists() or complete.read_text() != recipe.read_text():
            managers = filter(None, map(shutil.which, ("micromamba", "mamba", "conda")))
            manager = next(managers, None)
            if manager is None:
                raise BenchmarkError("micromamba, mamba or conda must be on PATH")
            note(f"installing {prefix}")
            shutil.rmtree(prefix, ignore_errors=True)
            run(manager, "env", "create", "-y", "-p", prefix, "-f", recipe)
            complete.write_text(recipe.read_text())
        return prefix

    def model(self, name: str, script: Path = HERE / "export.py") -> Path:
        path = self.folder / f"{name}.onnx"
        if not path.exists():
            source, _, form = name.rpartition("_")
            if form in FORMS:
                self.model(source)
                script = HERE / "quantize.py"
            python = self.export_python or self.environment("export") / "bin/python"
            note(f"exporting {path}")
            run(python, script, self.folder, name)
        return path

    def library(self, name: str, model: Path, *options: str) -> Path:
        """The model compiled with Ingot's defaults, but for `options`."""
        compiler = find_compiler()
        # A small case may have the name of a large model.
        folder = self.subfolder(f"libraries/{model.parent.name}")
        path = folder / f"lib{name}{''.join(options)}.so"
        if is_stale(path, model, *compiler_files(compiler)):
            note(f"compiling {model}")
            run(compiler, "compile", model, "-o", path, "--name=model", *options)
        return path

    def program(self, name: str, sources: list[str], *flags: str | Path) -> Path:
        path = self.subfolder("programs") / name
        files = [HERE / "caller" / source for source in sources]
        if is_stale(path, *files, HERE / "caller/engine.h"):
            note(f"building {path}")
            compiler = os.environ.get("CXX", "clang++")
            run(
                compiler,
                "-std=c++17",
                "-O2",
                "-fuse-ld=lld",
                *files,
                *flags,
                "-o",
                path,
            )
        return path

    def caller(self, engine: str) -> Path:
        flags: list[str | Path]
        if engine == "ingot":
            flags = ["-I", find_runtime(find_compiler()).parent, "-ldl"]
        else:
            flags = self.peer_flags(engine)
        return self.program(engine, ["main.cpp", f"{engine}.cpp"], *flags)

    def peer_flags(self, engine: str) -> list[str | Path]:
        peers = self.environment("peers")
        package = next(peers.glob(f"lib/python3*/site-packages/{engine}"))
        library = next(package.glob(f"*/lib{engine}.so.*"))
        include = package / "include"
        if engine == "onnxruntime":
            include = peers / "include/onnxruntime/core/session"
            # The wheel lacks a file of the name that the loader looks for.
            link = library.with_name("libonnxruntime.so.1")
            if not link.exists():
                link.symlink_to(library)
        return ["-isystem", include, library, f"-Wl,-rpath,{library.parent}"]

    def peak_flops(self) -> float:
        """Of one core."""
        # The cache may have come from another processor.
        (self.subfolder("programs") / "peak").unlink(missing_ok=True)
        return float(run(self.program("peak", ["peak.cpp"], "-march=native")))
