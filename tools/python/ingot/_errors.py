"""The package's one exception."""

from __future__ import annotations


class Error(Exception):
    """A model, a library or an input was refused.

    `status` is the C API's number if a compiled model gave one, or None.
    """

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
