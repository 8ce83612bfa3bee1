"""Compiling a model from Python, with a cache."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol, Union

from ._errors import Error
from ._model import Model, load

_CACHE_BYTES = 8 << 30
_LIBRARY = "libmodel.so"
_RECORD = "record.json"


class Serializable(Protocol):
    def SerializeToString(self) -> bytes: ...


Source = Union[str, "os.PathLike[str]", bytes, Serializable]


def find_compiler() -> Path:
    beside_python = Path(sys.executable).parent
    found = shutil.which("ingot") or shutil.which("ingot", path=beside_python)
    if not found:
        raise Error(
            "the `ingot` command is not on the PATH; install the compiler, or "
            "use ingot.load with a library that was compiled elsewhere"
        )
    return Path(found).resolve()


def _cache_folder() -> Path:
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    root = Path(os.environ.get("INGOT_CACHE_DIR") or Path(user, "ingot"))
    return root.absolute() / "models"


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _identify(compiler: Path, native: bool) -> list[object]:
    """Differs between any two builds of the compiler and its runtime."""
    runtime = compiler.parent.parent / "share/ingot/runtime"
    files = [compiler, *sorted(runtime.rglob("*.h")), *sorted(runtime.rglob("*.cpp"))]
    identity: list[object] = [(f.stat().st_size, f.stat().st_mtime_ns) for f in files]
    if native:
        with open("/proc/cpuinfo") as lines:
            identity.append(next((x for x in lines if x.startswith("flags")), ""))
    return [*identity, platform.machine()]


def _read_depfile(path: Path) -> list[Path]:
    words = re.findall(r"(?:\\[ #:]|[^ \n])+", os.fsdecode(path.read_bytes()))
    return [Path(re.sub(r"\\([ #:])|\$(\$)", r"\1\2", word)) for word in words[1:]]


def _locate(model: Path | bytes) -> list[str]:
    """What the names of the model's other files are relative to."""
    return [str(model.parent) if isinstance(model, Path) else "", os.getcwd()]


def _is_current(entry: Path, model: Path | bytes) -> bool:
    """Checks the entry's own files, and other inputs such as external data."""
    try:
        record = json.loads((entry / _RECORD).read_text())
        sizes, inputs = record["sizes"], record["inputs"]
        return (
            all((entry / name).stat().st_size == sizes[name] for name in sizes)
            and (not inputs or record["place"] == _locate(model))
            and all(_digest(Path(name)) == inputs[name] for name in inputs)
        )
    except (OSError, ValueError, KeyError):
        return False


def _build(command: list[str], model: Path | bytes, entry: Path) -> None:
    with tempfile.TemporaryDirectory(dir=entry.parent, prefix=".") as scratch:
        built, depfile = Path(scratch, "built"), Path(scratch, "depfile")
        source = model if isinstance(model, Path) else Path(scratch, "model.onnx")
        if isinstance(model, bytes):
            source.write_bytes(model)
        files = [f"--output={built / _LIBRARY}", f"--depfile={depfile}", str(source)]
        done = subprocess.run([*command, *files], capture_output=True, check=False)
        messages = done.stderr.decode(errors="replace").strip()
        messages = messages.replace(scratch + os.sep, "")
        if done.returncode != 0:
            raise Error(messages or f"ingot ended with status {done.returncode}")

        data = set(_read_depfile(depfile)) - {source, Path(command[0])}
        record = {
            "sizes": {file.name: file.stat().st_size for file in built.iterdir()},
            "inputs": {str(file): _digest(file) for file in data},
            "place": _locate(model),
            "warnings": messages,
        }
        (built / _RECORD).write_text(json.dumps(record))
        # Another process may have finished the same work meanwhile.
        if not _is_current(entry, model):
            shutil.rmtree(entry, ignore_errors=True)
            with contextlib.suppress(OSError):
                built.rename(entry)


def _prune(cache: Path) -> None:
    """Removes the least recently used entries, but none that may be in use."""
    with contextlib.suppress(OSError):
        total = 0
        for entry in sorted(cache.iterdir(), key=os.path.getmtime, reverse=True):
            total += sum(file.stat().st_size for file in entry.iterdir())
            if total > _CACHE_BYTES and time.time() - entry.stat().st_mtime > 600:
                shutil.rmtree(entry)


def compile(
    model: Source,
    *,
    dims: Mapping[str, int | tuple[int, int]] | None = None,
    shapes: Mapping[str, Sequence[int | str]] | None = None,
    outputs: Iterable[str] = (),
    cpu: str | None = None,
    options: Iterable[str] = (),
    threads: int = 1,
    isa: str | None = None,
    flush_denormals: bool = False,
) -> Model:
    """Compiles a path, the bytes of a file or a ModelProto, and loads the result.

    `dims` pins dimensions or gives them inclusive bounds. It, `shapes`, `outputs`
    and `cpu` are the options of `ingot compile`; `options` holds any other words
    for that command. The rest is as for `load`.
    """
    words = [f"--outputs={name}" for name in outputs]
    for name, size in (dims or {}).items():
        bounds = "..".join(map(str, size)) if isinstance(size, Sequence) else size
        words.append(f"--dim={name}={bounds}")
    for name, axes in (shapes or {}).items():
        words.append(f"--shape={name}={','.join(map(str, axes))}")
    if cpu:
        words.append(f"--cpu={cpu}")
    words += options

    source: Path | bytes
    if isinstance(model, (str, os.PathLike)):
        source = Path(model).absolute()
        try:
            content = _digest(source)
        except OSError as error:
            raise Error(f"cannot read '{model}': {error.strerror}") from None
    else:
        source = model if isinstance(model, bytes) else model.SerializeToString()
        content = hashlib.sha256(source).hexdigest()

    compiler = find_compiler()
    native = any(word.endswith("native") for word in words)
    key = json.dumps([content, words, _identify(compiler, native)])
    entry = _cache_folder() / hashlib.sha256(key.encode()).hexdigest()[:32]
    try:
        if not _is_current(entry, source):
            entry.parent.mkdir(parents=True, exist_ok=True)
            _build([str(compiler), "compile", "--quiet", *words], source, entry)
            _prune(entry.parent)
        os.utime(entry)
        messages = json.loads((entry / _RECORD).read_text())["warnings"]
    except OSError as error:
        raise Error(f"cannot use the cache; set INGOT_CACHE_DIR: {error}") from None
    if messages:
        warnings.warn(messages, stacklevel=2)
    return load(entry / _LIBRARY, threads, isa=isa, flush_denormals=flush_denormals)
