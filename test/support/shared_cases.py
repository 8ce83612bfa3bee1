"""Runs the acceptance cases of a folder: all of them, or some by name."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

from guarded import MODES, CaseFailed, Guarded, InNode

NOT_YET = Path(__file__).with_name("pending_cases.txt")


def ingot(*arguments, status=0):
    done = subprocess.run(
        ["ingot", *map(str, arguments)],
        capture_output=True,
        errors="replace",
        timeout=600,
        check=False,
    )
    if done.returncode != status:
        raise CaseFailed(f"exit status {done.returncode}\n{done.stderr}")
    return done.stderr


def read_options(case):
    path = case / "options.txt"
    return shlex.split(path.read_text()) if path.exists() else []


def check_bad_file(path, library):
    message = ingot("compile", path, "-o", library, status=1)
    words = json.loads((path.parent / "expected.json").read_text())[path.name]
    if missing := [word for word in words if word.lower() not in message.lower()]:
        raise CaseFailed(f"the error lacks {missing}\n{message}")


def check_quickly(case, library):
    ingot("verify", case / "model.onnx", case, *read_options(case))


def check_thoroughly(case, library):
    ingot("compile", case / "model.onnx", "-o", library, *read_options(case))
    for options in ("--threads=1", "--threads=2", "--isa=avx2", "--isa=baseline"):
        try:
            ingot("verify", library, case, options)
        except CaseFailed as failure:
            raise CaseFailed(f"with {options}: {failure}") from None


def run_case(path, check_model):
    """Gives what went wrong, or None, and the seconds that it took."""
    start, problem = time.monotonic(), None
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "libmodel.so")
        try:
            if path.is_dir():
                check_model(path, library)
            else:
                check_bad_file(path, library)
        except (CaseFailed, subprocess.TimeoutExpired) as failure:
            problem = str(failure)
    return problem, time.monotonic() - start


def find_cases(shared, patterns):
    paths = [model.parent for model in shared.glob("*/*/model.onnx")]
    waiting = NOT_YET.read_text().splitlines()
    pending = shared.glob("pending/cases/*/model.onnx")
    paths += [model.parent for model in pending if model.parent.name not in waiting]
    paths += shared.glob("bad_files/*.onnx")
    names = sorted(str(path.relative_to(shared)) for path in paths)
    chosen = {}
    for pattern in patterns:
        found = [n for n in names if fnmatch(n, pattern) or fnmatch(n, f"*/{pattern}")]
        if not found:
            sys.exit(f"no case in {shared} matches '{pattern}'")
        chosen.update(dict.fromkeys(found))
    return list(chosen)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder of cases")
    parser.add_argument("patterns", nargs="*", help="such as tiny_mlp or 'models/*'")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    parser.add_argument(
        "--thorough",
        action="store_true",
        help="build the default library, and run each instruction set and two threads",
    )
    parser.add_argument(
        "--guarded",
        choices=MODES,
        help="the same between guard pages, under that sanitizer or emulator",
    )
    parser.add_argument("--web", action="store_true", help="as WebAssembly, in Node")
    arguments = parser.parse_intermixed_args()
    names = find_cases(arguments.shared, arguments.patterns or ["*"])

    failed = 0
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(arguments.jobs) as pool,
    ):
        check = check_thoroughly if arguments.thorough else check_quickly
        if arguments.guarded:
            check = Guarded(arguments.guarded, folder).check
        if arguments.web:
            check = InNode().check
        results = pool.map(lambda name: run_case(arguments.shared / name, check), names)
        for name, (problem, seconds) in zip(names, results):
            print(f"{'FAIL' if problem else 'ok  '} {name} ({seconds:.1f} s)")
            for line in (problem or "").splitlines()[:5]:
                print(f"       {line[:300]}")
            sys.stdout.flush()
            failed += problem is not None
    print(f"{len(names) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
