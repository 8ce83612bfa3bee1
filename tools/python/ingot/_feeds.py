"""Feeds that are not one array for each input: data frames and maps."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _abi
from ._errors import Error
from ._ports import PortInfo
from ._types import Array


def _find_columns(frame: Any, name: str) -> list[int]:
    """Converters make an input's name of a column's, with underscores."""
    columns = [str(column) for column in frame.columns]
    if name not in columns:
        name, *columns = (re.sub(r"[\W_]", "", text) for text in (name, *columns))
    return [i for i, column in enumerate(columns) if name and column == name]


def _convert(part: Any, port: PortInfo, what: str) -> Array:
    """Takes a Series or a DataFrame."""
    element = port.element
    is_text = element.number == _abi.STRING
    if is_text or element.is_integer:
        missing = (
            part.isna().to_numpy().reshape(len(part), part.size // max(len(part), 1))
        )
        if missing.any():
            row = part.index[missing.any(axis=1).argmax()]
            raise Error(f"{what} lacks a value in row {row}; fill it in")
    try:
        if is_text:
            return np.asarray(part.to_numpy(object))
        if not element.is_integer:
            return np.asarray(part.to_numpy(np.float64, na_value=np.nan), element.dtype)
        return element.to_array(part.to_numpy(object).tolist(), what).reshape(
            part.shape
        )
    except (TypeError, ValueError) as error:
        raise Error(f"{what} is not of {element.name}: {error}") from None


def from_frame(frame: Any, ports: Sequence[PortInfo]) -> dict[str, Array]:
    """Gives each input the column of its name, or a lone matrix all of them."""
    needed = [port for port in ports if not (port.has_default or port.is_optional)]
    if len(needed) == 1 and len(shape := needed[0].shape) == 2:
        is_wide = isinstance(shape[1], int) and shape[1] > 1
        if is_wide or not _find_columns(frame, needed[0].name):
            return {needed[0].name: _convert(frame, needed[0], "the data frame")}
    feed = {}
    for port in ports:
        found = _find_columns(frame, port.name)
        if len(found) == 1:
            column = _convert(frame.iloc[:, found[0]], port, f"column '{port.name}'")
            feed[port.name] = column.reshape(-1, *[1] * (len(port.shape) - 1))
        elif found or port in needed:
            raise Error(
                f"the data frame has {len(found) or 'no'} columns named '{port.name}'; "
                f"its columns are {', '.join(map(repr, frame.columns))}"
            )
    return feed


def split_maps(feed: Mapping[str, Any], ports: Sequence[PortInfo]) -> Mapping[str, Any]:
    """The library takes a map as two inputs."""
    for keys, values in zip(ports, ports[1:]):
        if keys.map_name is None or keys.map_name not in feed:
            continue
        feed = dict(feed)
        entries = feed.pop(keys.map_name)
        if isinstance(entries, (list, np.ndarray)) and len(entries) == 1:
            entries = entries[0]
        if not isinstance(entries, Mapping):
            raise Error(f"input '{keys.map_name}' is a map; pass one dict")
        feed[keys.name], feed[values.name] = list(entries), list(entries.values())
    return feed
