"""A model's inputs and outputs."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass

from . import _abi
from ._types import ElementType


@dataclass
class Port:
    """An input or an output, described as onnxruntime's NodeArg does.

    A size is a number, a name, a formula, or None if it is anonymous.
    """

    name: str
    type: str
    shape: list[int | str | None]


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


class PortInfo:
    """What a call needs to know of a port."""

    def __init__(
        self,
        port: _abi.Port,
        model: _abi.Model,
        details: _abi.OutputDetails | None = None,
    ) -> None:
        self.name = decode(port.name)
        self.element = ElementType(port.type)
        self.is_sequence = port.kind == _abi.SEQUENCE
        self.is_optional = bool(port.flags & _abi.PORT_OPTIONAL)
        self.is_value = bool(port.flags & _abi.PORT_VALUE)
        self.has_default = bool(port.flags & _abi.PORT_DEFAULT)
        #: Of the map whose keys it holds. The next input has the values.
        self.map_name = (
            self.name[: -len(".keys")] if port.flags & _abi.PORT_KEYS else None
        )
        self.shape = [_describe_size(axis, model) for axis in port.axes[: port.rank]]
        #: Of a ZipMap; otherwise empty.
        self.keys = _read_keys(details) if details else []
        if details and details.axis_names:
            self.shape = [
                decode(name) if name and not isinstance(size, int) else size
                for size, name in zip(self.shape, details.axis_names[: port.rank])
            ]

    def describe(self) -> Port:
        text = f"tensor({self.element.onnx_name})"
        if self.keys:
            key = "string" if isinstance(self.keys[0], str) else "int64"
            return Port(self.name, f"seq(map({key},{text}))", [])
        if self.is_sequence:
            text = f"seq({text})"
        if self.is_optional:
            text = f"optional({text})"
        return Port(self.name, text, list(self.shape))


def describe_inputs(ports: list[PortInfo]) -> list[Port]:
    """A map is one."""
    described = []
    rest = iter(ports)
    for port in rest:
        if port.map_name is None:
            described.append(port.describe())
        else:
            text = f"map({port.element.onnx_name},{next(rest).describe().type})"
            described.append(Port(port.map_name, text, []))
    return described


def _read_keys(details: _abi.OutputDetails) -> list[str | int]:
    address, count = details.keys or 0, details.key_count
    if details.key_type == _abi.STRING:
        return list(map(str, (_abi.String * count).from_address(address)))
    return list((ctypes.c_int64 * count).from_address(address))


def _describe_size(axis: _abi.Axis, model: _abi.Model) -> int | str | None:
    if axis.size >= 0:
        return int(axis.size)
    if axis.dim < 0:
        return decode(axis.formula)
    dim = model.dims[axis.dim]
    return int(dim.lower) if dim.lower == dim.upper else decode(dim.name) or None
