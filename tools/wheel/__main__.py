"""Builds the manylinux wheel: ./dev exec python tools/wheel -o DIR"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# The wheel needs only the toolchain's glibc. auditwheel's own tag also counts what is
# asked of libstdc++, though that is in the wheel.
PLATFORM = "manylinux_2_17_x86_64"


def call(module: str, *arguments: object) -> None:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    environment = os.environ | {"LD_LIBRARY_PATH": f"{sys.prefix}/lib"}
    done = subprocess.run(
        command,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if done.returncode:
        sys.exit(f"{done.stdout}error: {module} failed")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/wheel", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    output = parser.parse_args().output
    command = shutil.which("ingot")
    if not command:
        sys.exit("error: `ingot` is not on the PATH; run this under ./dev exec")

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        call(
            "pip",
            *("wheel", "--no-deps", "--no-build-isolation", "-w", scratch, HERE),
            f"-Ccmake.define.INGOT_BUILD={Path(command).resolve().parents[1]}",
            f"-Ccmake.define.INGOT_TOOLCHAIN={sys.prefix}",
        )
        call("auditwheel", "repair", "-w", scratch / "out", *scratch.glob("*.whl"))
        (repaired,) = (scratch / "out").glob("*.whl")
        call("wheel", "tags", "--remove", "--platform-tag", PLATFORM, repaired)
        output.mkdir(parents=True, exist_ok=True)
        (wheel,) = (scratch / "out").glob("*.whl")
        print(shutil.copy(wheel, output))


if __name__ == "__main__":
    main()
