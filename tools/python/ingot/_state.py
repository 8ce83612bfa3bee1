"""What a model keeps from one run to the next."""

from __future__ import annotations

import ctypes
import os
import tempfile
import threading
import weakref
from pathlib import Path
from typing import Any, Callable

from . import _abi
from ._errors import Error
from ._library import Library
from ._ports import decode


def _release(library: Library, state: _abi.State) -> None:
    library.details.state.contents.release(None, ctypes.addressof(state))


class State:
    """Made by `Model.new_state`. One thread at a time may use it.

    A pickled state holds no library. It takes that of its next run, which must be a
    build of the same model.
    """

    def __init__(self, capacity: int | None) -> None:
        if capacity is not None and not 0 <= capacity < 2**63:
            raise Error(f"a state cannot have a capacity of {capacity}")
        self._capacity = capacity
        self._lock = threading.Lock()
        self._library: Library | None = None
        self._state = _abi.State(capacity=capacity or 0, flags=_abi.STATE_ALLOCATE)
        if capacity is None:
            self._state.flags |= _abi.STATE_GROW
        # Until there is a library: what to load, and then to truncate to.
        self._saved: bytes | None = None
        self._saved_length = 0

    @property
    def length(self) -> int:
        """The positions in its caches; 0 if it has none."""
        return int(self._state.length) if self._library else self._saved_length

    def truncate(self, length: int) -> None:
        """Goes back to an earlier length. All but 0 need a state of caches alone."""
        if not 0 <= length <= self.length:
            raise Error(f"cannot truncate {self.length} positions to {length}")
        with self._lock:
            if self._library:
                self._call(self._library, "truncate", length)
            else:
                self._saved, self._saved_length = (
                    self._saved if length else None,
                    length,
                )

    def reset(self) -> None:
        """Makes it as new, so that it takes any batch."""
        self.truncate(0)

    def copy(self) -> State:
        other = State(self._capacity)
        with self._lock:
            if self._library:
                other.attach(self._library)
                other._call(self._library, "copy", ctypes.addressof(self._state))
            else:
                other._saved, other._saved_length = self._saved, self._saved_length
        return other

    def save(self, path: str | os.PathLike[str]) -> None:
        """Replaces the file as a whole with one that `Model.new_state` reads."""
        if not self._library:
            raise Error("an unpickled state must run before it is saved")
        target = Path(path).resolve()
        try:
            with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as folder:
                with Path(folder, "state").open("wb") as file:
                    file.write(self._to_bytes() or b"")
                    file.flush()
                    os.fsync(file.fileno())
                Path(folder, "state").replace(target)
        except OSError as error:
            raise Error(f"cannot write '{path}': {error.strerror}") from None

    def attach(self, library: Library, saved: bytes | None = None) -> int:
        """Gives the address of the C state, once a library has provided for it."""
        if not self._library:
            if (saved := saved if saved is not None else self._saved) is not None:
                self._call(library, "load", saved, len(saved))
            if self._saved and self._saved_length < self._state.length:
                try:
                    self._call(library, "truncate", self._saved_length)
                except Error:
                    _release(library, self._state)
                    raise
            self._library, self._saved = library, None
            finalizer: Any = weakref.finalize(self, _release, library, self._state)
            finalizer.atexit = False
        return ctypes.addressof(self._state)

    def use(self, library: Library, run: Callable[[int], list[Any]]) -> list[Any]:
        if not self._lock.acquire(blocking=False):
            raise Error("the state is in use on another thread")
        try:
            return run(self.attach(library))
        finally:
            self._lock.release()

    def __copy__(self) -> State:
        return self.copy()

    def __reduce__(self) -> tuple[object, ...]:
        return State, (self._capacity,), (self._to_bytes(), self.length)

    def __setstate__(self, saved: tuple[bytes | None, int]) -> None:
        self._saved, self._saved_length = saved

    def _to_bytes(self) -> bytes | None:
        with self._lock:
            if not self._library:
                return self._saved
            size = ctypes.c_size_t()
            self._call(self._library, "save", None, ctypes.addressof(size))
            data = ctypes.create_string_buffer(size.value)
            self._call(self._library, "save", data, ctypes.addressof(size))
            return data.raw

    def _call(self, library: Library, name: str, *arguments: object) -> None:
        context = _abi.Context()
        function = getattr(library.details.state.contents, name)
        addresses = map(ctypes.addressof, (context, self._state))
        if status := function(*addresses, *arguments):
            raise Error(decode(context.message), status)
