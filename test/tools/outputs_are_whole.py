# RUN: %pytest %s

import os
import resource
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import ingot
import pytest
from harness import INPUTS, run

MODEL = INPUTS / "scale.onnxtxt"


def snapshot(folder):
    return {p: p.is_file() and p.read_bytes() for p in folder.rglob("*")}


@pytest.fixture
def command(tmp_path, monkeypatch):
    """A compile that has succeeded once, and must now change nothing."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    words = ["compile", "--cpu=native", "-o", tmp_path / "out/libm1.so"]
    run(*words, MODEL)
    before = snapshot(tmp_path)
    yield [*words, INPUTS / "lookup.onnxtxt"]
    assert snapshot(tmp_path) == before


def test_failing_compiler(command, tmp_path):
    assert "--no-such" in run(*command, "--cxxflags=--no-such", status=1)
    run(*command, "--cxxflags=--no-such", "-o", tmp_path / "a/b/libm1.so", status=1)


def test_full_disk(command):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "cannot write" in run(*command, status=1, preexec_fn=limit)


def test_full_disk_under_the_linker(command, tmp_path_factory):
    script = tmp_path_factory.mktemp("compiler") / "full++"
    script.write_text("""#!/bin/sh
case "$*" in *-shared*)
  yes 'Stack dump:' | head -n 9
  echo 'LLVM ERROR: IO failure on output stream: No space left on device'; exit 1
esac
exec clang++ "$@"
""")
    script.chmod(0o755)
    message = run(*command, "--cxx", script, status=1)
    assert "libm1.so': No space left on device" in message
    assert "Stack dump" not in message


@pytest.mark.parametrize("name", ["m1.h", "m1.weights", "kept/m1.h", "kept/m1_api.cpp"])
def test_own_files_are_never_replaced(tmp_path, name):
    (tmp_path / "kept").mkdir()
    (tmp_path / name).write_text("mine")
    words = [
        "compile",
        MODEL,
        "--cpu=native",
        "-o",
        tmp_path / "libm1.so",
        "--weights=external",
        "--keep-source",
        tmp_path / "kept",
    ]
    before = snapshot(tmp_path)
    assert "did not write it" in run(*words, status=1)
    assert snapshot(tmp_path) == before
    (tmp_path / name).unlink()
    run(*words)
    run(*words)


def test_interrupt(command, tmp_path, tmp_path_factory):
    slow = tmp_path_factory.mktemp("compiler") / "slow++"
    slow.write_text('#!/bin/sh\n[ "$1" = --version ] && echo clang || exec sleep 60\n')
    slow.chmod(0o755)
    with subprocess.Popen(["ingot", *command, "--cxx", slow]) as process:
        while process.poll() is None and not list((tmp_path / "tmp").glob("*/*.cpp")):
            time.sleep(0.01)
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM


def test_input_is_never_replaced(tmp_path):
    model = shutil.copy(MODEL, tmp_path / "model.h")
    output = tmp_path / "libmodel.so"
    assert "it is an input" in run("compile", model, "-o", output, status=1)


def test_source_folder_owns_only_its_own_weight_file(tmp_path):
    words = ["compile", MODEL, "-o", tmp_path, "--emit=source", "--name=m"]
    weights = tmp_path / "m.weights"
    weights.write_text("mine")
    assert "did not write it" in run(*words, "--weights=external", status=1)
    assert weights.read_text() == "mine"
    weights.unlink()
    run(*words, "--weights=external")
    assert weights.exists()
    run(*words)
    assert not weights.exists()


def test_awkward_paths(tmp_path):
    folder = tmp_path / "-a \"b\" 'c' $(d),é\\"
    folder.mkdir()
    shutil.copy(INPUTS / "lookup.onnxtxt", folder / "-m.onnxtxt")
    environment = {**os.environ, "TMPDIR": str(folder)}
    words = ["--cpu=native", "--output=-1 x.so", "--", "-m.onnxtxt"]
    run("compile", *words, cwd=folder, env=environment)
    assert (folder / "model_1_x.h").exists()
    model = ingot.load(folder / "-1 x.so")
    assert model.run(None, {"ids": [[1]], "scale": [1]})[1] == 21


def test_cache_is_shared_and_heals(tmp_path, monkeypatch):
    monkeypatch.setenv("INGOT_CACHE_DIR", str(tmp_path / "cache"))

    def build(name):
        run("compile", MODEL, "--cpu=native", "-o", tmp_path / name / "libm1.so")
        return (tmp_path / name / "libm1.so").read_bytes()

    with ThreadPoolExecutor() as pool:
        (first,) = set(pool.map(build, "abc"))
    for pattern in ("*.o", "*.pch"):
        next((tmp_path / "cache/runtime").glob(pattern)).write_bytes(b"damaged")
    assert build("d") == first
