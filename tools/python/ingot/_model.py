"""A model that is ready to run."""

from __future__ import annotations

import ctypes
import itertools
import os
from collections.abc import Mapping, Sequence
from typing import Any

from . import _abi
from ._call import Call
from ._errors import Error
from ._library import Library
from ._ports import Port, decode


def _quote(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names)) or "none"


class Model:
    """Made by `load` or `compile`. Any number of threads may run it at once.

    A pickled model holds its library, so it needs no file and no compiler.
    """

    def __init__(
        self, library: Library, threads: int, isa: str | None, flush_denormals: bool
    ) -> None:
        if not 1 <= threads < 2**31:
            raise Error(f"threads must be at least 1, not {threads}")
        if isa is not None and isa not in _abi.ISAS:
            raise Error(f"unknown isa {isa!r}; choose from {_quote(list(_abi.ISAS))}")
        self._library = library
        self._options = (threads, isa, flush_denormals)
        self._settings = library.create_context(threads)
        self._settings.max_isa = _abi.ISAS[isa] if isa else 0
        self._settings.flags = _abi.FLUSH_DENORMALS if flush_denormals else 0
        self._input_names = {port.name for port in library.inputs}
        self._output_indices = {port.name: i for i, port in enumerate(library.outputs)}
        self.seed(0)

    def seed(self, seed: int) -> None:
        """Restarts the random operators' draws. No run may be under way."""
        self._idle_calls: list[Call] = []
        # Runs at the same time have a context each, and must not draw alike.
        self._random_states = itertools.count(seed, 1 << 48)

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: None = None,
    ) -> list[Any]:
        """Gives the named outputs, or all for None, as onnxruntime's session does."""
        if input_feed.keys() != self._input_names:
            input_feed = self._complete(input_feed)
        wanted = [self._find_output(name) for name in output_names or ()]
        # A list's pop and append are atomic.
        try:
            call = self._idle_calls.pop()
        except IndexError:
            settings = _abi.Context.from_buffer_copy(self._settings)
            settings.random_state = next(self._random_states)
            call = Call(self._library, settings)
        try:
            results = call.run(input_feed)
        finally:
            self._idle_calls.append(call)
        return [results[index] for index in wanted] if wanted else results

    def get_inputs(self) -> list[Port]:
        return [port.describe() for port in self._library.inputs]

    def get_outputs(self) -> list[Port]:
        return [port.describe() for port in self._library.outputs]

    @property
    def isa(self) -> str | None:
        """The instruction set in use; None if this processor has none that fits."""
        number = self._library.api.isa(ctypes.addressof(self._settings))
        names = {known: name for name, known in _abi.ISAS.items()}
        return names.get(number, str(number)) if number else None

    def check_weights(self) -> None:
        """Reads all external weights, and raises Error if they are damaged."""
        check = self._library.api.check_weights
        context = _abi.Context.from_buffer_copy(self._settings)
        if check and (status := check(ctypes.addressof(context))):
            raise Error(decode(context.message), status)

    def __reduce__(self) -> tuple[object, ...]:
        return Model, (self._library, *self._options)

    def _complete(self, feed: Mapping[str, Any]) -> Mapping[str, Any]:
        ports = self._library.inputs
        listing = f"the model's inputs are {_quote([port.name for port in ports])}"
        if unknown := [name for name in feed if name not in self._input_names]:
            raise Error(f"unknown input {_quote(unknown)}; {listing}")
        absent = [port for port in ports if port.name not in feed]
        if missing := [port.name for port in absent if not port.is_optional]:
            raise Error(f"missing input {_quote(missing)}; {listing}")
        return {**feed, **{port.name: None for port in absent}}

    def _find_output(self, name: str) -> int:
        if name not in self._output_indices:
            names = _quote(list(self._output_indices))
            raise Error(f"unknown output {name!r}; the model's outputs are {names}")
        return self._output_indices[name]


def load(
    path: str | os.PathLike[str],
    threads: int = 1,
    *,
    isa: str | None = None,
    flush_denormals: bool = False,
    weights: str | os.PathLike[str] | None = None,
) -> Model:
    """Loads a shared library that `ingot compile` wrote.

    `isa` caps the instruction set. `weights` is the file of external weights, if
    that is not beside the library.
    """
    library = Library(os.fspath(path), os.fspath(weights) if weights else None)
    return Model(library, threads, isa, flush_denormals)
