"""One call at a time of a library's generic interface."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Callable

import numpy as np

from . import _abi, _strings
from ._buffers import OutputBuffers
from ._errors import Error
from ._library import Library
from ._ports import PortInfo, decode
from ._types import Array

Allocator = Callable[[tuple[int, ...], Any], Array]

_addressof = ctypes.addressof
_from_buffer: Callable[[Any], ctypes.c_char] = ctypes.c_char.from_buffer


def _address(array: Array) -> int:
    # The first way is several times quicker, but only for writable, non-empty
    # arrays of NumPy's own types.
    try:
        return _addressof(_from_buffer(array))
    except (TypeError, ValueError):
        return array.ctypes.data


def _describe(value: _abi.Value, port: PortInfo, array: Array) -> None:
    if array.ndim > _abi.MAX_RANK:
        raise Error(f"input '{port.name}' has rank {array.ndim}")
    value.kind = _abi.TENSOR
    value.type = port.element.number
    value.rank = array.ndim
    value.shape[: array.ndim] = array.shape


def copy_out(value: _abi.Value, port: PortInfo, empty: Allocator = np.empty) -> Any:
    if value.kind == _abi.NONE:
        return None
    if value.kind == _abi.SEQUENCE:
        items = (_abi.Value * value.length).from_address(value.items or 0)
        return [copy_out(item, port) for item in items]
    element = port.element
    shape = tuple(value.shape[: value.rank])
    if element.number == _abi.STRING:
        return _strings.decode(value.data, shape)
    array = empty(shape, np.dtype(element.storage or element.dtype))
    ctypes.memmove(_address(array), value.data, array.nbytes)
    return array.astype(element.dtype, copy=False)


def _release(library: Library, values: list[_abi.Value]) -> None:
    for value in values:
        library.api.release(None, _addressof(value))


class Call:
    """A context, a workspace, and the plan for the shapes that it last saw."""

    def __init__(self, library: Library, settings: _abi.Context) -> None:
        self._library = library
        self._context = _abi.Context.from_buffer_copy(settings)
        inputs = (_abi.Value * len(library.inputs))()
        outputs = (_abi.Value * len(library.outputs))()
        self._inputs = list(zip(library.inputs, inputs))
        self._outputs = list(zip(library.outputs, outputs))
        self._buffers = [OutputBuffers().take for _ in library.outputs]
        functions = library.details.state
        self._api = functions.contents if functions else library.api
        self._run_values = self._api.run_values
        self._arguments = (
            ctypes.c_void_p(_addressof(self._context)),
            ctypes.c_void_p(_addressof(inputs)),
            ctypes.c_size_t(len(inputs)),
            ctypes.c_void_p(_addressof(outputs)),
            ctypes.c_size_t(len(outputs)),
        )
        self._workspace = np.empty(0, np.uint8)
        self._input_shapes: list[object] | None = None
        # None for an output that the library allocates and that is copied out.
        self._output_shapes: list[tuple[int, ...] | None] = []
        self._copied = [
            (index, port, value)
            for index, (port, value) in enumerate(self._outputs)
            if port.is_value
            or port.element.storage is not None
            or port.element.number == _abi.STRING
        ]
        self._maps = [
            (i, port.keys) for i, port in enumerate(library.outputs) if port.keys
        ]
        for _, _, value in self._copied:
            value.flags = _abi.VALUE_ALLOCATE
        values = [value for _, _, value in self._copied]
        finalizer: Any = weakref.finalize(self, _release, library, values)
        finalizer.atexit = False

    def run(self, feed: Mapping[str, Any], state: int = 0) -> list[Any]:
        """Needs an entry in `feed` for each input, and the address of any state."""
        arguments: tuple[object, ...] = self._arguments
        if state:
            arguments = (arguments[0], state, *arguments[1:])
        held, shapes = [], []
        for port, value in self._inputs:
            given = feed[port.name]
            if port.is_value:
                given, shape = self._bind_value(port, value, given)
            elif port.element.number == _abi.STRING:
                given = _strings.encode(given, f"input '{port.name}'")
                value.data = given.ctypes.data
                shape = given.shape
            else:
                element = port.element
                if not (
                    type(given) is np.ndarray
                    and given.dtype is element.dtype
                    and element.storage is None
                    and given.flags.c_contiguous
                ):
                    given = element.to_array(given, f"input '{port.name}'")
                value.data = _address(given)
                shape = given.shape
            held.append(given)
            shapes.append(shape)
        if state or shapes != self._input_shapes:
            self._plan(held, arguments)
            self._input_shapes = shapes

        results: list[Any] = []
        for (port, value), size, empty in zip(
            self._outputs, self._output_shapes, self._buffers
        ):
            result = None
            if size is not None:
                result = empty(size, port.element.dtype)
                value.data = _address(result)
                value.capacity = result.nbytes
            results.append(result)
        self._check(self._run_values(*arguments))
        for index, port, value in self._copied:
            results[index] = copy_out(value, port, self._buffers[index])
        for index, keys in self._maps:
            rows = results[index].reshape(-1, len(keys)).tolist()
            results[index] = [dict(zip(keys, row)) for row in rows]
        return results

    @property
    def random_state(self) -> int:
        return int(self._context.random_state)

    def _bind_value(
        self, port: PortInfo, value: _abi.Value, given: Any
    ) -> tuple[object, object]:
        """Gives what must be kept alive, and what the plan depends on."""
        what = f"input '{port.name}'"
        if given is None:
            value.kind = _abi.NONE
            return None, None
        if not port.is_sequence:
            array = port.element.to_array(given, what)
            _describe(value, port, array)
            value.data = _address(array)
            return array, array.shape
        if not isinstance(given, Sequence):
            raise Error(f"{what} is a sequence; pass a list of arrays")

        arrays = [port.element.to_array(item, f"an item of {what}") for item in given]
        items = (_abi.Value * len(arrays))()
        for item, array in zip(items, arrays):
            _describe(item, port, array)
            item.data = _address(array)
        value.kind = _abi.SEQUENCE
        value.items = _addressof(items)
        value.length = len(arrays)
        return (items, arrays), [array.shape for array in arrays]

    def _plan(self, arrays: list[Any], arguments: tuple[object, ...]) -> None:
        self._input_shapes = None
        for (port, value), array in zip(self._inputs, arrays):
            if not port.is_value:
                _describe(value, port, array)
        needed = ctypes.c_size_t()
        self._check(self._api.plan_values(*arguments, _addressof(needed)))
        if needed.value > self._workspace.size:
            # A decoder needs a little more in each step.
            size = max(needed.value, self._workspace.size * 5 // 4)
            self._workspace = np.empty(size, np.uint8)
            self._context.workspace = _address(self._workspace)
            self._context.workspace_bytes = size
        self._output_shapes = [
            None if value.flags else tuple(value.shape[: value.rank])
            for _, value in self._outputs
        ]

    def _check(self, status: int) -> None:
        if status:
            raise Error(decode(self._context.message), status)
