"""Runs libFuzzer on the readers: ./dev sanitized exec python test/fuzz"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests

TESTS = Path(__file__).resolve().parents[1]
ARRAYS = [
    np.arange(6, dtype=np.float32).reshape(2, 3),
    np.asfortranarray(np.arange(12, dtype=">i8").reshape(2, 3, 2)),
    np.array(True),
    np.zeros((0, 4), np.float16),
]


def seed_model(folder):
    """The tests' own models, and the small ones of ONNX's backend suite."""
    for case in load_model_tests(kind="node"):
        if case.model.ByteSize() < 2000:
            onnx.save(case.model, folder / case.name)
    for path in TESTS.rglob("*.onnxtxt"):
        for i, text in enumerate(re.split(r"#--- .*", path.read_text())):
            try:
                model = onnx.parser.parse_model(text)
            except onnx.parser.ParseError:
                continue
            onnx.save(model, folder / f"{path.stem}{i}")


def seed_dim(folder):
    text = "".join(path.read_text() for path in TESTS.rglob("*.mlir"))
    found = re.findall(r"dim\.(?:value|require) (.*?)(?: : | \"|\n)", text)
    for i, formula in enumerate(sorted(set(found))):
        (folder / str(i)).write_text(formula)


def seed_npy(folder):
    for i, array in enumerate(ARRAYS):
        np.save(folder / str(i), array)


def seed_npz(folder):
    np.savez(folder / "plain", *ARRAYS)
    np.savez_compressed(folder / "compressed", *ARRAYS)


def seed_weights(folder):
    library = folder.parent / "libfuzzed.so"
    model = TESTS / "end_to_end/Inputs/lookup.onnxtxt"
    flags = "--cxxflags=-fsanitize=address,undefined,fuzzer-no-link"
    subprocess.run(
        ["ingot", "compile", model, "-o", library, "--weights=external", flags],
        check=True,
    )
    (folder.parent / "fuzzed.weights").replace(folder / "whole")
    os.environ["INGOT_FUZZ_LIBRARY"] = str(library)


SEEDERS = {
    "model": seed_model,
    "dim": seed_dim,
    "npy": seed_npy,
    "npz": seed_npz,
    "weights": seed_weights,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", help=f"default: {' '.join(SEEDERS)}")
    parser.add_argument("--seconds", type=int, default=1200, help="for each")
    parser.add_argument("--folder", type=Path, default=TESTS.parent / "build/fuzz")
    options = parser.parse_args()
    failed = []
    for name in options.readers or SEEDERS:
        corpus = options.folder.resolve() / name
        corpus.mkdir(parents=True, exist_ok=True)
        SEEDERS[name](corpus)
        flags = [
            f"-max_total_time={options.seconds}",
            f"-artifact_prefix={corpus}-",
            "-max_len=4096",
            # A search for leaks after each input takes longer than the input.
            "-detect_leaks=0",
            "-entropic_scale_per_exec_time=1",
            "-timeout=120",
            "-rss_limit_mb=4096",
        ]
        if subprocess.run([f"fuzz-{name}", corpus, *flags], check=False).returncode:
            failed.append(name)
    sys.exit(f"findings in: {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
