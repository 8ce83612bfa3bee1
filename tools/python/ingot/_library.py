"""A compiled library in this process."""

from __future__ import annotations

import ctypes
import mmap
import os
import tempfile
import weakref
from typing import Any, Callable

import numpy as np

from . import _abi
from ._errors import Error
from ._ports import PortInfo, decode


def _map(path: str, what: str) -> tuple[mmap.mmap, int]:
    """Gives a file's contents, which outlive its name, and its inode."""
    try:
        with open(path, "rb") as file:
            contents = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return contents, os.fstat(file.fileno()).st_ino
    except OSError as error:
        raise Error(f"cannot read {what} '{path}': {error.strerror}") from None
    except ValueError:
        raise Error(f"{what} '{path}' is empty") from None


def _check_is_library(contents: mmap.mmap, path: str) -> None:
    if contents[:2] == b"MZ":
        return
    if contents[:4] != b"\x7fELF":
        raise Error(
            f"'{path}' is not a shared library; for an ONNX file use ingot.compile"
        )
    # The loader would map what is missing, and die when it touches that.
    if contents[4:6] == b"\2\1":
        table, entry, count = (
            int.from_bytes(contents[start:end], "little")
            for start, end in ((40, 48), (58, 60), (60, 62))
        )
        if table + entry * count > len(contents):
            raise Error(f"'{path}' is truncated")


def _spell_uniquely(path: str, inode: int) -> str:
    """The same path, in a spelling that no other file has had.

    dlopen gives the library that it already has under a name, even when a new
    compile has replaced the file. No inode is reused while it is mapped.
    """
    if os.name != "posix":
        return path
    folder, name = os.path.split(path)
    detour = "".join("./" if bit == "1" else "/" for bit in f"{inode:b}")
    return f"{folder}/{detour}{name}"


def _unload(handle: int, pools: list[int]) -> None:
    for pool in pools:
        _abi.Pool.from_address(pool).destroy(pool)
    if os.name == "posix":
        ctypes.CDLL(None).dlclose(ctypes.c_void_p(handle))


class Library:
    """Stays loaded, with its weights and pools, as long as this lives."""

    def __init__(self, path: str, weights: str | None) -> None:
        self.path = os.path.realpath(path)
        self._contents, inode = _map(path, "the library")
        _check_is_library(self._contents, path)
        try:
            handle = ctypes.CDLL(_spell_uniquely(self.path, inode))
        except OSError as error:
            reason = str(error).rpartition(os.path.basename(self.path) + ": ")[2]
            raise Error(f"cannot load '{path}' on this machine: {reason}") from None
        self._pools: list[int] = []
        # At exit, a daemon thread may still be running the model.
        unload: Any = weakref.finalize(self, _unload, handle._handle, self._pools)
        unload.atexit = False
        if not hasattr(handle, "ingot_get_model"):
            raise Error(f"'{path}' is not a library that Ingot compiled")

        get_model: Callable[[], int] = ctypes.CFUNCTYPE(ctypes.c_void_p)(
            ("ingot_get_model", handle)
        )
        self.api = api = _abi.Model.from_address(get_model())
        self.inputs = [PortInfo(port, api) for port in api.inputs[: api.input_count]]
        # The first version has no details, which is as if they were all zeros.
        has_details = api.version >= 2
        self.details = (
            _abi.Model2.from_address(get_model()) if has_details else _abi.Model2()
        )
        self.outputs = [
            PortInfo(port, api, self.details.output_details[i] if has_details else None)
            for i, port in enumerate(api.outputs[: api.output_count])
        ]

        self._weights = None
        if api.weights_file:
            beside = os.path.join(os.path.dirname(path), decode(api.weights_file))
            contents, _ = _map(weights or beside, "the weight file")
            self._weights = np.frombuffer(contents, np.uint8)
        elif weights:
            raise Error(f"'{path}' has its weights embedded, and takes no others")

    def create_context(self, threads: int) -> _abi.Context:
        context = _abi.Context()
        if self._weights is not None:
            context.weights = self._weights.ctypes.data
            context.weights_bytes = self._weights.size
        if threads > 1:
            context.pool = self.api.pool_create(threads)
            if not context.pool:
                raise Error(f"cannot start {threads} threads")
            self._pools.append(context.pool)
        return context

    def __reduce__(self) -> tuple[object, ...]:
        weights = None if self._weights is None else self._weights.tobytes()
        return _restore, (self._contents[:], weights)


def _restore(library: bytes, weights: bytes | None) -> Library:
    with tempfile.TemporaryDirectory(prefix="ingot-") as folder:
        paths = [os.path.join(folder, name) for name in ("libmodel.so", "weights")]
        for path, contents in zip(paths, (library, weights or b"")):
            with open(path, "wb") as file:
                file.write(contents)
        return Library(paths[0], paths[1] if weights else None)
