"""Arrays of `str`, and the C API's arrays of `ingot_string`."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from ._errors import Error
from ._types import Array

_ELEMENT = np.dtype([("data", np.uintp), ("length", np.uintp)])


def _encode_one(text: object, position: int, what: str) -> bytes:
    if isinstance(text, bytes):
        return text
    if not isinstance(text, str):
        raise Error(f"{what} takes strings, but its element {position} is {text!r}")
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise Error(f"element {position} of {what} is not Unicode: {error}") from None


def _join(texts: list[Any], what: str) -> tuple[bytes, Array]:
    """Gives the UTF-8 of all, each with a NUL after it, and where each of those is."""
    try:
        joined = "\0".join([*texts, ""]).encode()
        ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == 0)
        if len(ends) == len(texts):
            return joined, ends
    except (TypeError, UnicodeEncodeError):
        pass
    # Some hold a NUL themselves, or are bytes, or are at fault.
    parts = [_encode_one(text, i, what) for i, text in enumerate(texts)]
    return b"\0".join([*parts, b""]), np.cumsum([len(part) + 1 for part in parts]) - 1


def encode(given: object, what: str) -> Array:
    """Gives an array of the same shape, which also keeps the characters alive."""
    array = given if isinstance(given, np.ndarray) else np.asarray(given, object)
    if array.dtype.kind not in "OUST":
        raise Error(f"{what} is {array.dtype}, but the model takes strings")
    joined, ends = _join(array.ravel().tolist(), what)
    table = array.size * _ELEMENT.itemsize
    block = np.empty(table + len(joined), np.uint8)
    block[table:] = np.frombuffer(joined, np.uint8)
    elements = block[:table].view(_ELEMENT)
    starts = np.zeros(array.size, np.intp)
    np.add(ends[:-1], 1, out=starts[1:])
    elements["length"] = ends - starts
    elements["data"] = starts + (block.ctypes.data + table)
    return elements.reshape(array.shape)


def decode(address: int, shape: tuple[int, ...]) -> Array:
    array = np.empty(shape, object)
    if array.size == 0:
        return array
    words = (ctypes.c_size_t * (2 * array.size)).from_address(address)
    elements = np.frombuffer(memoryview(words), np.uintp)
    # Labels repeat, and each has its characters in one place.
    starts = elements[::2].tolist()
    texts = {
        start: ctypes.string_at(start, length).decode(errors="replace")
        for start, length in dict(zip(starts, elements[1::2].tolist())).items()
    }
    array.reshape(-1)[:] = [texts[start] for start in starts]
    return array
