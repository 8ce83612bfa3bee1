"""Model families at real sizes, with seeded random weights.

Runs in the environment of export.yml. Each function gives a model and its inputs.
"""

from collections.abc import Callable

from . import signals, tables, text, vision
from .parts import Model


def find(name: str) -> Callable[[], Model] | None:
    homes = (
        module for module in (signals, tables, text, vision) if name in vars(module)
    )
    return next((getattr(module, name) for module in homes), None)
