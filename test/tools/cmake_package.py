# REQUIRES: g++, make
# RUN: %pytest %s

import os
import shutil
from pathlib import Path

import pytest
from harness import INPUTS, call

PROJECT = """cmake_minimum_required(VERSION 3.20)
project(App CXX)
find_package(Ingot 0.1 REQUIRED)
ingot_add_model(scale MODEL "the model.onnxtxt" {kind} DIMS n=1..4 OPTIONS --cpu native)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE scale)
set_target_properties(app PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS app scale)
"""

MAIN = """#include "scale.h"
#include <cstdio>
int main() {
  scale_model model;
  float x = 1;
  if (model.run({1}, &x) == INGOT_OK)
    std::printf("%g %d", model.out_y()[0], SCALE_MAX_n);
}
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed Ingot that has been moved."""
    folder = tmp_path_factory.mktemp("ingot")
    build = Path(shutil.which("ingot")).parents[1]
    call("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.mark.parametrize(
    ("kind", "generator"),
    [("SHARED", "Ninja"), ("STATIC", "Unix Makefiles"), ("SOURCE", "Ninja")],
)
def test_project(prefix, tmp_path, kind, generator):
    source, build = tmp_path / "my project", tmp_path / "my build"
    source.mkdir()
    (source / "CMakeLists.txt").write_text(PROJECT.format(kind=kind))
    (source / "main.cpp").write_text(MAIN)
    model = Path(shutil.copy(INPUTS / "scale.onnxtxt", source / "the model.onnxtxt"))

    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_INSTALL_LIBDIR=lib"]
    environment = {**os.environ, "CXX": "g++"}
    call("cmake", source, "-B", build, "-G", generator, *settings, env=environment)
    call("cmake", "--build", build, "-j2")
    assert call(build / "app") == "3 4"
    call("cmake", build)
    again = call("cmake", "--build", build)
    assert "Compiling" not in again
    assert "Building" not in again

    model.write_text(model.read_text().replace("{3}", "{5}"))
    call("cmake", "--build", build, "-j2")
    call("cmake", "--install", build, "--prefix", tmp_path / "installed")
    shutil.rmtree(build)
    assert call(tmp_path / "installed/bin/app") == "5 4"
    assert (tmp_path / "installed/include/scale.h").exists()
