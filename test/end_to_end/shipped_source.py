# RUN: %pytest %s
"""What a source folder holds, and how its code reads."""

import re
import shutil

import ingot
import numpy as np
import pytest
from comparison import Comparison
from harness import ROOT, call, run, write_model
from qdq_network import QdqNetwork


def emit(model, folder, *options):
    folder.mkdir()
    if isinstance(model, Comparison):
        (folder / "model.onnx").write_bytes(model.model().SerializeToString())
        model = folder / "model.onnx"
    run("compile", model, "-o", folder / "m", *options)
    return folder / "m"


def list_sources(folder):
    return (folder / "sources.txt").read_text().split()


def test_names_of_nodes_ship_nothing(tmp_path):
    def ship(name):
        c = Comparison()
        c.node("Relu", c.input("N"))
        c.nodes[0].name = name
        return list_sources(emit(c, tmp_path / str(len(name))))

    assert ship("/block/Attention/Multiply/Conv/Log") == ship("relu")


def test_integer_firmware_has_no_float_kernel(tmp_path):
    c = QdqNetwork(np.int8).build(1, 3, 6, 6)
    sources = list_sources(emit(c, tmp_path / "a", "--target=thumbv7em-none-eabihf"))
    assert [name for name in sources if name.startswith("m_kernels_")] == [
        "m_kernels_scalar_chain.cpp",
        "m_kernels_scalar_integer_sums.cpp",
    ]


def test_code_can_be_audited(tmp_path):
    c = Comparison()
    y = c.node("Conv", c.input("N", 3, 8, 8), c.values(5, 3, 3, 3), c.values(5))
    c.tolerances = {}
    c.node("Erf", y)
    c.constants[0].name, c.constants[1].name = c.nodes[0].input[1:] = "stem.w", "stem.b"
    code = (emit(c, tmp_path / "a") / "m_kernels.cpp").read_text()
    assert re.findall(r"Offset::(\w+)", code) == ["of_stem_w", "of_stem_b"]
    assert re.search(r"const float \*const \w+ = At<float>\(Input", code)
    assert not re.search(r"(?<!const) float \*__restrict (in|weight)", code)
    assert "/*channels=*/3" in code
    assert code.count("Erf(") == 1


def test_profile_has_rows_for_the_runtimes_functions(tmp_path):
    graph = """g (float[1, 300, 4] boxes, float[1, 2, 300] scores) => (int64[] kept)
      <int64[1] k = {300}> {
      ["pick"] best, where = TopK(scores, k)
      ["thin"] kept = NonMaxSuppression(boxes, best, k) }"""
    model = write_model(tmp_path / "model.onnxtxt", graph)
    printed = run("bench", model, "--seconds=0", "--profile")
    assert re.search(r"- +\d+  TopK 'pick'$", printed, re.MULTILINE)
    assert re.search(r"- +\d+  NonMaxSuppression 'thin'$", printed, re.MULTILINE)


def test_header_has_the_number_of_each_instruction_set():
    header = (ROOT / "runtime_support/api/abi.h").read_text()
    numbers = re.findall(r"INGOT_ISA_(\w+) = ([1-9]\d*)", header)
    assert {name.lower(): int(number) for name, number in numbers} == ingot._abi.ISAS


def test_each_function_of_the_runtime_can_be_shared():
    """Two folders define it, so it must be weak. Only blank lines, comments and
    directives come between the definitions of a source."""
    for path in (ROOT / "runtime_support").rglob("*.cpp"):
        text = re.sub(r"(?ms)^namespace \{$.*?^\} // namespace$", "", path.read_text())
        own = (
            "INGOT_SHARED|INGOT_INLINE|constexpr|namespace|static|struct|template|using"
        )
        assert not re.findall(rf"(?m)^(?://.*|}}|)\n(?!{own})(\w.*\()", text), path


@pytest.mark.skipif(
    not shutil.which("aarch64-linux-gnu-g++"), reason="needs a compiler"
)
@pytest.mark.skipif(not shutil.which("qemu-aarch64"), reason="needs an emulator")
def test_bare_metal_aarch64_has_vectors(tmp_path):
    inputs = ROOT / "test/end_to_end/Inputs"
    options = ["--target=aarch64-none-elf", "--dim=batch=1..2", "--dim=seq=1..16"]
    model = ROOT / "examples/demo/classifier.onnxtxt"
    run("compile", model, "-o", tmp_path / "first", *options)
    run("compile", model, "-o", tmp_path / "second", *options)
    flags = ["-std=c++17", "-O2", "-ffreestanding", "-nostdinc++", "-fno-exceptions"]
    for name in "first", "second":
        folder = tmp_path / name
        sources = [folder / source for source in list_sources(folder)]
        call(
            "aarch64-linux-gnu-g++", *flags, "-I", folder, "-c", *sources, cwd=tmp_path
        )
    assert ".4s" in call("llvm-objdump", "-d", tmp_path / "first_kernels.o")
    link = ["-static", "-Ifirst", "-Isecond", *tmp_path.glob("*.o"), "-lm", "-omain"]
    call("aarch64-linux-gnu-gcc", inputs / "classify.c", *link, cwd=tmp_path)
    assert "first: 0.792 0.186 0.022" in call("qemu-aarch64", tmp_path / "main")
