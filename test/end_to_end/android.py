# The manual's lines for Android, with a toolchain file for AArch64 Linux.
# REQUIRES: qemu-aarch64, aarch64-linux-gnu-g++
# RUN: %pytest %s

import re

from harness import DEMO, INPUTS, ROOT, call

APP = """
#include "bert.h"
#include <stdio.h>
extern "C" void classify() {
  static char workspace[1 << 20];
  const int64_t ids[] = {3, 1, 4, 1, 5};
  const bert_dims dims = {1, 5};
  float result[3];
  ingot_context context = {workspace, sizeof workspace};
  if (bert_run(&context, &dims, ids, result) == INGOT_OK)
    printf("%.3f", result[0]);
}
"""


def test_lines_of_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    section = (ROOT / "docs/build.md").read_text().partition("\n## Android\n")[2]
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL))
    (tmp_path / "model.onnx").write_text(DEMO.read_text())
    call("bash", "-ec", blocks["sh"])
    project = tmp_path / "android/app/src/main/cpp"
    (project / "CMakeLists.txt").write_text(blocks["cmake"])
    (project / "app.cpp").write_text(APP)
    toolchain = f"--toolchain={INPUTS / 'aarch64.cmake'}"
    call("cmake", "-S", project, "-B", "build", "-G", "Ninja", toolchain)
    call("cmake", "--build", "build")

    main = "void classify(void); int main(void) { classify(); }"
    (tmp_path / "main.c").write_text(main)
    call("aarch64-linux-gnu-gcc", "main.c", "build/libapp.so", "-Wl,-rpath,build")
    assert call("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "a.out") == "0.792"
