# RUN: %pytest %s

import pickle
import struct

import ingot
import numpy as np
import pytest
from harness import DEMO, INPUTS, run

FEED = {"ids": [[3, 1, 4, 1, 5]]}


@pytest.fixture
def library(tmp_path):
    path = tmp_path / "libdemo.so"
    run("compile", DEMO, "-o", path, "--weights=external", "--cpu=native")
    return path


def test_runs_and_pickles(library):
    model = ingot.load(library)
    model.check_weights()
    for each in (model, pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(each.run(None, FEED)[0][0, 0], 0.79176, 1e-4)
    run("bench", library, "--seconds=0")


def test_format_stays(library):
    file = library.with_name("demo.weights").read_bytes()
    magic, version, _, size, checksum = struct.unpack_from("<8s4Q", file)
    assert (magic, version, size) == (b"INGOTWTS", 1, len(file) - 64)
    state = 1
    for (word,) in struct.iter_unpack("<Q", file[64:]):
        state = (state ^ word) * 0x9E3779B97F4A7C15 % 2**64
        state ^= state >> 32
    assert state == checksum


def test_wrong_files_are_refused(library, tmp_path):
    weights = library.with_name("demo.weights")
    good = weights.read_bytes()
    other = tmp_path / "other.a"
    run(
        "compile",
        INPUTS / "lookup.onnxtxt",
        "-o",
        other,
        "--weights=external",
        "--cpu=native",
    )
    for contents, words in [
        (good[:-1], "cut short"),
        (other.with_suffix(".weights").read_bytes(), "another library"),
        (b"x" * len(good), "not an Ingot weight file"),
    ]:
        weights.write_bytes(contents)
        with pytest.raises(ingot.Error, match=words):
            ingot.load(library).run(None, FEED)

    weights.write_bytes(good[:100] + bytes([good[100] ^ 1]) + good[101:])
    with pytest.raises(ingot.Error, match="checksum"):
        ingot.load(library).check_weights()
    assert "checksum" in run("verify", library, tmp_path, status=1)

    weights.unlink()
    assert "demo.weights" in run("run", library, status=1)
