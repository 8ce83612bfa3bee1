"""Element types, and turning what callers pass into arrays of them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error

Array = NDArray[Any]

# By ONNX's number: onnxruntime's name, the name in NumPy or ml_dtypes, and the
# type that stands in for the latter when ml_dtypes is not installed.
_TYPES = {
    1: ("float", "float32", None),
    2: ("uint8", "uint8", None),
    3: ("int8", "int8", None),
    4: ("uint16", "uint16", None),
    5: ("int16", "int16", None),
    6: ("int32", "int32", None),
    7: ("int64", "int64", None),
    8: ("string", "object", None),
    9: ("bool", "bool", None),
    10: ("float16", "float16", None),
    11: ("double", "float64", None),
    12: ("uint32", "uint32", None),
    13: ("uint64", "uint64", None),
    16: ("bfloat16", "bfloat16", "uint16"),
    17: ("float8e4m3fn", "float8_e4m3fn", "uint8"),
    18: ("float8e4m3fnuz", "float8_e4m3fnuz", "uint8"),
    19: ("float8e5m2", "float8_e5m2", "uint8"),
    20: ("float8e5m2fnuz", "float8_e5m2fnuz", "uint8"),
    21: ("uint4", "uint4", "uint8"),
    22: ("int4", "int4", "int8"),
    23: ("float4e2m1", "float4_e2m1fn", "uint8"),
    24: ("float8e8m0", "float8_e8m0fnu", "uint8"),
    25: ("uint2", "uint2", "uint8"),
    26: ("int2", "int2", "int8"),
}


def _from_ml_dtypes(name: str) -> Any:
    try:
        import ml_dtypes
    except ImportError:
        return None
    return getattr(ml_dtypes, name, None)


class ElementType:
    """How one of the model's types appears in NumPy."""

    def __init__(self, number: int) -> None:
        if number not in _TYPES:
            raise Error(f"element type {number} needs a newer ingot package")
        self.number = number
        self.onnx_name, self.name, stand_in = _TYPES[number]
        special = _from_ml_dtypes(self.name) if stand_in else None
        self.dtype = np.dtype(special or stand_in or self.name)
        self.is_integer = "int" in self.name or self.name == "bool"
        self.is_raw = bool(stand_in) and not special and not self.is_integer
        # The C API sign-extends narrow integers; ml_dtypes does not.
        self.storage = np.dtype(stand_in) if self.name in ("int4", "int2") else None

    def to_array(self, given: object, what: str) -> Array:
        """Gives a contiguous array as the C API takes it."""
        if isinstance(given, (list, tuple, int, float)) and not isinstance(
            given, np.generic
        ):
            array = self._from_numbers(given, what)
        else:
            array = np.asarray(given)
        if not array.dtype.isnative:
            array = array.astype(array.dtype.newbyteorder("="))
        if array.dtype != self.dtype:
            hint = " as its raw bits, or install ml_dtypes" if self.is_raw else ""
            raise Error(
                f"{what} is {array.dtype}, but the model takes {self.name}; "
                f"pass {self.dtype}{hint}"
            )
        return np.asarray(array, self.storage, order="C")

    def _from_numbers(self, numbers: object, what: str) -> Array:
        try:
            given = np.asarray(numbers)
        except (TypeError, ValueError) as error:
            raise Error(f"{what} is not a tensor: {error}") from None
        if given.dtype.kind not in "biuf" or self.is_raw:
            return given
        with np.errstate(invalid="ignore"):
            converted = given.astype(self.dtype)
        if self.is_integer and not np.array_equal(converted, given):
            raise Error(f"{what} has values that do not fit the model's {self.name}")
        return converted
