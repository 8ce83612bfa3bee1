"""Starts the `ingot` command of the wheel, with the C++ compiler that pip installed."""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path


def main() -> None:
    zig = find_spec("ziglang")
    if zig and zig.origin and not os.environ.get("INGOT_ZIG"):
        os.environ["INGOT_ZIG"] = str(Path(zig.origin).with_name("zig"))
    os.environ.setdefault("INGOT_PYTHON", sys.executable)
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    command = str(Path(__file__).parent / "bin/ingot")
    os.execv(command, [command, *sys.argv[1:]])
