"""A model that is ready to run."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from . import _abi
from ._call import Call, copy_out
from ._errors import Error
from ._feeds import from_frame, split_maps
from ._library import Library
from ._ports import Port, decode, describe_inputs
from ._state import State

_NO_STATE = "the model keeps no state; compile it with --state"


def _quote(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names)) or "none"


@dataclass
class Metadata:
    """What the model's file says of itself, as onnxruntime's ModelMetadata does."""

    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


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
        self._has_state = bool(library.details.state)
        self._options = (threads, isa, flush_denormals)
        self._settings = library.create_context(threads)
        self._settings.max_isa = _abi.ISAS[isa] if isa else 0
        self._settings.flags = _abi.FLUSH_DENORMALS if flush_denormals else 0
        self._input_names = {port.name for port in library.inputs}
        self._output_indices = {port.name: i for i, port in enumerate(library.outputs)}
        self._defaults = {
            port.name: self._read_default(i)
            for i, port in enumerate(library.inputs)
            if port.has_default
        }
        self._lock = threading.Lock()
        self.seed(0)

    def seed(self, seed: int) -> None:
        """Restarts the random operators' draws. No run may be under way."""
        self._idle_calls: list[Call] = []
        self._next_random_state = seed

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any] | Any,
        run_options: object = None,
        *,
        state: State | None = None,
    ) -> list[Any]:
        """Gives the named outputs, or all for None, as onnxruntime's session does.

        The feed may also be a pandas DataFrame.
        """
        if (state is not None) != self._has_state:
            raise Error(
                "the model keeps a state; pass state=model.new_state()"
                if self._has_state
                else _NO_STATE
            )
        if hasattr(input_feed, "iloc"):
            input_feed = from_frame(input_feed, self._library.inputs)
        if input_feed.keys() != self._input_names:
            input_feed = self._complete(input_feed)
        wanted = [self._find_output(name) for name in output_names or ()]
        # A list's pop and append are atomic.
        try:
            call = self._idle_calls.pop()
        except IndexError:
            # Runs at the same time have a context each, and must not draw alike.
            with self._lock:
                call = self._create_call(self._next_random_state)
                self._next_random_state += 1 << 48
        try:
            if state is None:
                results = call.run(input_feed)
            else:
                results = state.use(self._library, partial(call.run, input_feed))
        finally:
            self._idle_calls.append(call)
        return [results[index] for index in wanted] if wanted else results

    def new_state(
        self, path: str | os.PathLike[str] | None = None, *, capacity: int | None = None
    ) -> State:
        """An empty state, or the one that `State.save` wrote to `path`.

        Without a `capacity` it grows as needed.
        """
        if not self._has_state:
            raise Error(_NO_STATE)
        try:
            saved = None if path is None else Path(path).read_bytes()
        except OSError as error:
            raise Error(f"cannot read '{path}': {error.strerror}") from None
        state = State(capacity)
        state.attach(self._library, saved)
        return state

    def get_inputs(self) -> list[Port]:
        return describe_inputs(self._library.inputs)

    def get_outputs(self) -> list[Port]:
        return [port.describe() for port in self._library.outputs]

    def get_overridable_initializers(self) -> list[Port]:
        """The inputs that `override` named, which a feed may leave out."""
        return [port.describe() for port in self._library.inputs if port.has_default]

    def get_providers(self) -> list[str]:
        return ["CPUExecutionProvider"]

    def get_modelmeta(self) -> Metadata:
        found = self._library.details.metadata
        properties = found.properties[: found.property_count]
        return Metadata(
            str(found.producer),
            str(found.graph_name),
            str(found.domain),
            str(found.description),
            str(found.graph_description),
            found.version,
            {str(entry.key): str(entry.value) for entry in properties},
        )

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
        states = [call.random_state for call in list(self._idle_calls)]
        draws = (self._next_random_state, states)
        return Model, (self._library, *self._options), draws

    def __setstate__(self, draws: tuple[int, list[int]]) -> None:
        self._next_random_state, states = draws
        self._idle_calls = [self._create_call(state) for state in states]

    def _create_call(self, random_state: int) -> Call:
        settings = _abi.Context.from_buffer_copy(self._settings)
        settings.random_state = random_state
        return Call(self._library, settings)

    def _read_default(self, index: int) -> Any:
        context, value = _abi.Context.from_buffer_copy(self._settings), _abi.Value()
        get_default = self._library.details.get_default
        status = get_default(ctypes.addressof(context), index, ctypes.addressof(value))
        if status:
            raise Error(decode(context.message), status)
        return copy_out(value, self._library.inputs[index])

    def _complete(self, feed: Mapping[str, Any]) -> Mapping[str, Any]:
        ports, details = self._library.inputs, self._library.details
        feed = split_maps(feed, ports)
        names = [port.name for port in self.get_inputs()]
        listing = f"the model's inputs are {_quote(names)}"
        if unknown := [name for name in feed if name not in self._input_names]:
            constants = details.constant_inputs[: details.constant_input_count]
            if fixed := [name for name in map(decode, constants) if name in unknown]:
                raise Error(
                    f"{_quote(fixed)} has an initializer, and is compiled as a weight; "
                    f"to give it a value, compile with --override {','.join(fixed)}"
                )
            raise Error(f"unknown input {_quote(unknown)}; {listing}")
        feed = {**self._defaults, **feed}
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
