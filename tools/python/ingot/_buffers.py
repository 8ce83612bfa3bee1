"""Memory for outputs, which is used again once no array refers to it."""

from __future__ import annotations

import math
import weakref
from typing import Any

import numpy as np

from ._types import Array

# Below this, malloc has the memory at hand. Above it, the system provides fresh
# pages, each at the cost of a fault.
_LARGE = 1 << 16

# A caller that feeds an output back holds two while a third is computed.
_MOST_KEPT = 3


class OutputBuffers:
    """Those of one output."""

    def __init__(self) -> None:
        self._leases: list[tuple[memoryview, weakref.ref[Array]]] = []

    def take(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        count = math.prod(shape)
        size = count * dtype.itemsize
        if size < _LARGE:
            return np.empty(shape, dtype)
        memory, held = None, []
        for buffer, lease in self._leases:
            if lease() is not None:
                held.append((buffer, lease))
            elif memory is None and size <= len(buffer) <= 4 * size:
                memory = buffer
        if memory is None:
            # A cache needs a little more in each run.
            memory = np.empty(size + size // 4, np.uint8).data
        # Every view of this array, however it is made, keeps it alive.
        array: Array = np.frombuffer(memory, dtype, count)
        self._leases = [*held[1 - _MOST_KEPT :], (memory, weakref.ref(array))]
        return array.reshape(shape)
