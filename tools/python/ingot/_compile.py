"""Compiling a model from Python, with a cache."""

from __future__ import annotations

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol, Union

from ._cache import Cache, digest, read_warnings, write_record
from ._errors import Error
from ._model import Model, load

_LIBRARY = "libmodel.so"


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


def _identify(compiler: Path, native: bool) -> list[object]:
    """Differs between any two builds of the compiler and its runtime."""
    runtime = compiler.parent.parent / "share/ingot/include/ingot_runtime"
    files = [compiler, *sorted(runtime.rglob("*.*"))]
    identity: list[object] = [(f.stat().st_size, f.stat().st_mtime_ns) for f in files]
    if native:
        with open("/proc/cpuinfo") as lines:
            identity.append(next((x for x in lines if x.startswith("flags")), ""))
    return [*identity, platform.machine()]


def _read_depfile(path: Path) -> list[Path]:
    rule = os.fsdecode(path.read_bytes()).partition("\n")[0]
    words = re.findall(r"(?:\\ |[^ ])+", rule)[1:]
    escape = r"\\([ \t#:|])|\\{3}(;)|\$(\$)"
    return [Path(re.sub(escape, r"\1\2\3", word)) for word in words]


def _build(
    command: list[str], model: Path | bytes, content: str, cache: Cache, scratch: Path
) -> Path:
    """Gives the cache's new entry, or a folder in `scratch`."""
    built, depfile = scratch / "built", scratch / "depfile"
    source = model if isinstance(model, Path) else scratch / "model.onnx"
    if isinstance(model, bytes):
        source.write_bytes(model)
    started = scratch.stat().st_mtime_ns
    files = [f"--output={built / _LIBRARY}", f"--depfile={depfile}", str(source)]
    done = subprocess.run([*command, *files], capture_output=True, check=False)
    messages = done.stderr.decode(errors="replace").strip()
    messages = messages.replace(f"{scratch}{os.sep}", "")
    if done.returncode != 0:
        raise Error(messages or f"ingot ended with status {done.returncode}")
    write_record(built, messages)

    own = (source, Path(command[0]))
    inputs = [file for file in _read_depfile(depfile) if file not in own]
    entry = cache.locate(inputs)
    # There is no telling which version of a file the compiler read.
    if digest(source) != content or any(
        max(file.stat().st_ctime_ns, file.lstat().st_ctime_ns) > started
        for file in inputs
    ):
        return built
    cache.add(built, inputs, entry)
    return entry


def compile(
    model: Source,
    *,
    dims: Mapping[str, int | tuple[int, int]] | None = None,
    shapes: Mapping[str, Sequence[int | str]] | None = None,
    outputs: Iterable[str] = (),
    override: Iterable[str] = (),
    state: Mapping[str, str] | None = None,
    padding: str | None = None,
    train: str | Iterable[str] = (),
    loss: str | None = None,
    optimizer: str | None = None,
    weights_from: str | os.PathLike[str] | None = None,
    cpu: str | None = None,
    options: Iterable[str] = (),
    threads: int = 1,
    isa: str | None = None,
    flush_denormals: bool = False,
) -> Model:
    """Compiles a path, the bytes of a file or a ModelProto, and loads the result.

    `dims` pins dimensions or gives them inclusive bounds, and `state` maps inputs to
    outputs. They and all others up to `cpu` are the options of `ingot compile`;
    `options` holds any other words for that command. The rest is as for `load`.
    """
    words = [f"--outputs={name}" for name in outputs]
    words += [f"--override={name}" for name in override]
    for name, size in (dims or {}).items():
        bounds = "..".join(map(str, size)) if isinstance(size, Sequence) else size
        words.append(f"--dim={name}={bounds}")
    for name, axes in (shapes or {}).items():
        words.append(f"--shape={name}={','.join(map(str, axes))}")
    words += [f"--state={past}={now}" for past, now in (state or {}).items()]
    words += [
        f"--train={name}" for name in ([train] if isinstance(train, str) else train)
    ]
    single = {
        "padding": padding,
        "loss": loss,
        "optimizer": optimizer,
        "weights-from": weights_from and Path(weights_from).absolute(),
        "cpu": cpu,
    }
    words += [f"--{name}={value}" for name, value in single.items() if value]
    words += options

    source: Path | bytes
    if isinstance(model, (str, os.PathLike)):
        source = Path(model).absolute()
        try:
            content = digest(source)
        except OSError as error:
            raise Error(f"cannot read '{model}': {error.strerror}") from None
    else:
        source = model if isinstance(model, bytes) else model.SerializeToString()
        content = hashlib.sha256(source).hexdigest()

    compiler = find_compiler()
    native = any("native" in word for word in words)
    folder = str(source.parent) if isinstance(source, Path) else ""
    cache = Cache([content, words, _identify(compiler, native)], [folder, os.getcwd()])

    def open_entry(entry: Path) -> Model:
        if messages := read_warnings(entry):
            warnings.warn(messages, stacklevel=3)
        return load(entry / _LIBRARY, threads, isa=isa, flush_denormals=flush_denormals)

    try:
        if entry := cache.find():
            return open_entry(entry)
        cache.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache.folder, prefix=".") as scratch:
            command = [str(compiler), "compile", "--quiet", *words]
            return open_entry(_build(command, source, content, cache, Path(scratch)))
    except OSError as error:
        raise Error(f"cannot use the cache; set INGOT_CACHE_DIR: {error}") from None
