# Make and Ninja follow a depfile, whatever its paths hold.
# REQUIRES: make
# RUN: %pytest %s

import os
import shlex

import numpy as np
import onnx
import pytest
from harness import call, run
from twin import parse

FOLDERS = ["plain", "a=b", "c;d", "e f#g$h", "i%j|k"]


def save(path, location):
    model = parse("g (float[2] x) => (float[2] y) { y = Mul(x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(2, "f"), "w"))
    onnx.save(
        model, path, save_as_external_data=True, location=location, size_threshold=0
    )


def write_make(command):
    with open("Makefile", "w") as file:
        file.write(f"out/m.h:\n\t{command}\n-include m.d\n")
    return "make"


def write_ninja(command):
    with open("build.ninja", "w") as file:
        file.write(
            f"rule r\n  command = {command}\n  depfile = m.d\nbuild out/m.h: r\n"
        )
    return "ninja"


@pytest.mark.parametrize("write", [write_make, write_ninja])
@pytest.mark.parametrize("name", FOLDERS)
def test_follows_the_data(tmp_path, monkeypatch, name, write):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / name).mkdir()
    save(model := folder / "m.onnx", "old.bin")
    command = f"ingot compile {shlex.quote(str(model))} -o out --name m --depfile m.d"
    tool = write(command.replace("$", "$$"))

    def builds():
        return "wrote" in call(tool)

    assert builds()
    # Ninja has no way to write the others, and always builds.
    if tool == "make" or not set(name) & set(";|"):
        assert not builds()
    os.utime(folder / "old.bin", (4e9, 4e9))
    assert builds()
    (folder / "old.bin").unlink()
    save(model, "new.bin")
    assert builds()


def test_equals_sign_in_the_target(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("m.onnx", "w.bin")
    rule = "OUT := a=b\n$(OUT)/m.h:\n\tingot compile m.onnx -o $(OUT) --name m --depfile m.d\n"
    (tmp_path / "Makefile").write_text(rule + "-include m.d\n")
    call("make")
    call("make", "-q")
    os.utime("w.bin", (4e9, 4e9))
    call("make", "-q", status=1)


def test_headers_of_linked_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("m.onnx", "w.bin")
    (tmp_path / "mine.h").write_text("int mine;\n")
    (tmp_path / "mine.c").write_text('#include "mine.h"\n')
    run(
        "compile",
        "m.onnx",
        "-o",
        "libm1.so",
        "--cpu=native",
        "--link=mine.c",
        "--depfile=m.d",
    )
    assert str(tmp_path / "mine.h") in (tmp_path / "m.d").read_text()
