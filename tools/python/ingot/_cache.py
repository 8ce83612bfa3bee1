"""Compiled libraries, kept under the name of all that each was built from."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

_CACHE_BYTES = 8 << 30
_RECORD = "record.json"


def digest(path: Path) -> str:
    contents = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            contents.update(block)
    return contents.hexdigest()


def _name(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _is_whole(entry: Path) -> bool:
    try:
        sizes = json.loads((entry / _RECORD).read_text())["sizes"]
        return all((entry / name).stat().st_size == sizes[name] for name in sizes)
    except (OSError, ValueError, KeyError):
        return False


def read_warnings(entry: Path) -> str:
    return str(json.loads((entry / _RECORD).read_text())["warnings"])


def write_record(built: Path, warnings: str) -> None:
    sizes = {file.name: file.stat().st_size for file in built.iterdir()}
    (built / _RECORD).write_text(json.dumps({"sizes": sizes, "warnings": warnings}))


class Cache:
    """The entries for one model's file, options and compiler, which make `key`.

    Only a compile tells which other files it reads, such as external data. So a
    list of them is kept for each `place` that their names are relative to. An
    entry's name covers their contents, and so it never has to change.
    """

    def __init__(self, key: object, place: object) -> None:
        user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        root = Path(os.environ.get("INGOT_CACHE_DIR") or Path(user, "ingot"))
        self.folder = root.absolute() / "models"
        self._key = key
        self._list = self.folder / f"{_name(key, place)}.json"

    def locate(self, inputs: Iterable[Path]) -> Path:
        return self.folder / _name(self._key, [digest(file) for file in inputs])

    def find(self) -> Path | None:
        with contextlib.suppress(OSError, ValueError):
            listed = json.loads(self._list.read_text()) if self._list.exists() else []
            entry = self.locate(map(Path, listed))
            # Pruning spares what was used a moment ago.
            os.utime(entry)
            if listed:
                os.utime(self._list)
            if _is_whole(entry):
                return entry
        return None

    def add(self, built: Path, inputs: list[Path], entry: Path) -> None:
        """Moves in a folder that lies in a temporary one within the cache's."""
        # Another process may have finished the same work meanwhile.
        with contextlib.suppress(OSError):
            if entry.exists() and not _is_whole(entry):
                entry.rename(built.with_name("damaged"))
        with contextlib.suppress(OSError):
            built.rename(entry)
        if inputs:
            listing = built.with_name("list")
            listing.write_text(json.dumps(list(map(str, inputs))))
            listing.replace(self._list)
        self._prune()

    def _prune(self) -> None:
        """Removes the least recently used entries, but none that may be in use."""
        with contextlib.suppress(OSError):
            total = 0
            for path in sorted(self.folder.iterdir(), key=os.path.getmtime)[::-1]:
                files = list(path.iterdir()) if path.is_dir() else [path]
                total += sum(file.stat().st_size for file in files)
                if total > _CACHE_BYTES and time.time() - path.stat().st_mtime > 600:
                    (shutil.rmtree if path.is_dir() else os.unlink)(path)
