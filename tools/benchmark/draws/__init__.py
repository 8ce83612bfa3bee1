"""Models of one operator each, with a seeded spread of shapes and attributes."""

from __future__ import annotations

import zlib

from . import convolutions, layers, movement, selection
from .draw import Draw

FAMILIES = [
    *convolutions.FAMILIES,
    *layers.FAMILIES,
    *movement.FAMILIES,
    *selection.FAMILIES,
]


def draw_names(count: int) -> list[str]:
    """`FAMILY.INDEX`. The families take turns, each as often as it is listed."""
    names, taken = [], dict.fromkeys(FAMILIES, 0)
    for turn in range(count):
        family = FAMILIES[turn % len(FAMILIES)]
        names.append(f"{family.__name__}.{taken[family]}")
        taken[family] += 1
    return names


def make_draw(name: str, seed: int) -> Draw:
    """Depends on nothing but the name and the seed."""
    family = next(f for f in FAMILIES if f.__name__ == name.partition(".")[0])
    draw = Draw([seed, zlib.crc32(name.encode())])
    family(draw)
    return draw
