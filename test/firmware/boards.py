# REQUIRES: arm-none-eabi-g++, qemu-system-arm, make
# REQUIRES: riscv64-unknown-elf-g++, qemu-system-riscv32
# RUN: %pytest %s
"""The kernels for bare metal, on emulated boards."""

import sys
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import onnx
import pytest
from comparison import Comparison
from harness import ROOT, call
from onnx import numpy_helper
from qdq_network import QdqNetwork
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier


def run_on_board(data_set, *options):
    """Checks the results, and gives the figures of the image."""
    row = call(sys.executable, ROOT / "tools/firmware", data_set, *options)
    cells = [cell.replace(",", "") for cell in row.splitlines()[-1].split("|")]
    return SimpleNamespace(weights=int(cells[5]), ram=int(cells[6]))


@pytest.mark.parametrize(
    "setting",
    [
        "--make=OPTIMIZE=-O0",
        "--make=FLOAT=soft",
        "--cpu=cortex-m55",
        "--cpu=cortex-m55 --make=COMPILER=clang",
        "--cpu=rv32imafc",
    ],
)
def test_float_network(setting, tmp_path):
    c = Comparison()
    x = c.input("N", 3, 7, 6)
    for channels in (5, 11):
        y = c.node(
            "Conv", x, c.values(channels, 3, 3, 2), pads=[1, 0, 1, 1], strides=[2, 1]
        )
        y = c.node(
            "Conv",
            y,
            c.values(channels, 1, 3, 3),
            pads=[1, 2] * 2,
            dilations=[1, 2],
            group=channels,
        )
        y = c.node("Tanh", c.node("Conv", y, c.values(7, channels, 1, 1) / 20))
        c.node(
            "Softmax", c.node("MatMul", c.node("Flatten", y), c.values(7 * 4 * 6, 9))
        )
    run_on_board(c.save_case(tmp_path, N=3), "--dim=N=1..4", *setting.split())


@pytest.mark.parametrize(
    ("cpu", "dtype"),
    [
        ("cortex-m0plus", np.int8),
        ("cortex-m4", np.uint8),
        ("cortex-m55", np.int8),
        ("rv32imc", np.uint8),
    ],
)
def test_quantized_network_needs_no_floats(cpu, dtype, tmp_path):
    data_set = QdqNetwork(dtype).build(1, 3, 6, 6).save_case(tmp_path)
    run_on_board(
        data_set,
        f"--cpu={cpu}",
        "--make=FLOAT=soft",
        "--quantized-io",
        "--no-float",
    )


@pytest.mark.parametrize("cpu", ["m3", "m4", "m55"])
def test_integer_sums_are_exact(cpu, tmp_path):
    c = Comparison()
    x, rows = c.input(2, 6, 4, 5, dtype=np.uint8), c.input(3, 13, dtype=np.uint8)
    c.node(
        "MatMulInteger",
        rows,
        c.values(13, 5, dtype=np.uint8),
        np.uint8(255),
        np.uint8(128),
    )
    for shape, group in (((3, 6, 3, 3), 1), ((6, 1, 3, 3), 6)):
        c.node(
            "ConvInteger",
            x,
            c.values(*shape, dtype=np.uint8),
            np.uint8(9),
            np.uint8(128),
            pads=[1] * 4,
            group=group,
        )
    run_on_board(c.save_case(tmp_path), f"--cpu=cortex-{cpu}")


def build_chain(dtype):
    """Widths that leave a remainder in every kernel, and rows short and long."""
    net = QdqNetwork(dtype)
    x = net.requantize(net.c.input(1, 3, 21, 13), 0.03)
    for shape, attributes in [
        ((18, 3, 3, 3), {"pads": [1] * 4}),
        ((18, 1, 3, 3), {"pads": [1] * 4, "group": 18}),
        ((75, 18, 1, 1), {}),
        ((75, 1, 3, 3), {"pads": [0, 0, 1, 1], "strides": [2, 2], "group": 75}),
        ((75, 1, 2, 3), {"pads": [1, 2, 0, 2], "dilations": [1, 2], "group": 75}),
        ((7, 75, 2, 2), {"dilations": [2, 2]}),
    ]:
        x = net.requantize(net.conv(x, *shape, **attributes), 0.05)
    net.c.tolerances = {x: 0.11}
    return net.c


@pytest.mark.parametrize("cpu", ["m0plus", "m4", "m55"])
@pytest.mark.parametrize("setting", ["COMPILER=clang", "OPTIMIZE=-O0", "OPTIMIZE=-Os"])
def test_chain_never_holds_its_widest_tensor(cpu, setting, tmp_path):
    data_set = build_chain(np.uint8 if "Os" in setting else np.int8).save_case(tmp_path)
    options = [f"--cpu=cortex-{cpu}", f"--make={setting}", "--quantized-io"]
    assert run_on_board(data_set, *options).ram < 75 * 21 * 13 / 2


def test_max_ram_runs_floats_in_bands(tmp_path):
    c = Comparison()
    x = c.node("Conv", c.input(1, 2, 32, 16), c.values(32, 2, 3, 3), pads=[1] * 4)
    x = c.node("Conv", c.node("Relu", x), c.values(32, 1, 3, 3), pads=[1] * 4, group=32)
    c.tolerances = {c.node("Conv", x, c.values(2, 32, 1, 1) / 30): 1e-4}
    data_set = c.save_case(tmp_path)
    assert run_on_board(data_set, "--max-ram=40K").ram < 42_000
    assert run_on_board(data_set).ram > 32 * 32 * 16 * 4


@pytest.mark.parametrize("cpu", ["m4", "m55"])
@pytest.mark.parametrize("narrow", ["f16", "int8"])
def test_weights_type(cpu, narrow, tmp_path):
    c = Comparison()
    weights = c.values(64, 45).astype(np.float16).astype(np.float32)
    c.node("MatMul", c.input(3, 64), weights, atol=1e-4 if narrow == "f16" else 0.4)
    options = [f"--cpu=cortex-{cpu}", f"--weights-type={narrow}"]
    assert run_on_board(c.save_case(tmp_path), *options).weights < 64 * 45 * 2.5


@pytest.mark.parametrize("cpu", ["m4", "m55"])
@pytest.mark.parametrize(
    ("activations", "weights", "bytes_each"),
    [(np.int16, np.int8, 1), (np.int8, ml_dtypes.int4, 0.5)],
)
def test_integers_of_other_widths(cpu, activations, weights, bytes_each, tmp_path):
    net = QdqNetwork(activations)
    c, step = net.c, 0.04 if activations == np.int8 else 0.0002
    most = ml_dtypes.iinfo(weights).max
    values = c.random.integers(-most, most + 1, (301, 35)).astype(weights)
    matrix = c.node("DequantizeLinear", values, c.scales(35) * 4 / most, axis=1)
    x = net.requantize(c.input(3, 301), step)
    c.tolerances = {net.requantize(c.node("MatMul", x, matrix), step): step * 1.5}
    options = [
        f"--cpu=cortex-{cpu}",
        "--make=FLOAT=soft",
        "--quantized-io",
        "--no-float",
    ]
    measures = run_on_board(c.save_case(tmp_path), *options)
    assert measures.weights < values.size * bytes_each * 1.2


def save_stream(c, folder, pairs, runs):
    """A case whose output is that of the last run, with the pairs fed back."""
    result = next(iter(c.tolerances))
    c.tolerances |= dict.fromkeys(pairs.values(), 0)
    data_set = c.save_case(folder)
    for path in data_set.glob("*put_[1-9].pb"):
        path.unlink()
    feed = {name: np.zeros_like(value) for name, value in c.feed().items()}
    feed["input0"] = numpy_helper.to_array(onnx.load_tensor(data_set / "input_0.pb"))
    for _ in range(runs):
        last, *kept = c.onnxruntime().run([result, *pairs.values()], feed)
        feed |= dict(zip(pairs, kept))
    onnx.save_tensor(numpy_helper.from_array(last), data_set / "output_0.pb")
    return [data_set, f"--runs={runs}", *(f"--state={a}={b}" for a, b in pairs.items())]


@pytest.mark.parametrize("quantized", [False, True])
def test_streaming_gru(quantized, tmp_path):
    c = Comparison()
    x, past = c.input(1, 1, 32), c.input(1, 1, 64)
    weights = [c.values(1, 192, 32) / 6, c.values(1, 192, 64) / 8]
    if quantized:
        weights = [
            c.node(
                "DequantizeLinear", c.values(*w.shape, dtype=np.int8), np.float32(0.002)
            )
            for w in weights
        ]
    now = c.node("GRU", x, *weights, None, None, past, results=[1], hidden_size=64)
    c.tolerances = {c.node("Tanh", now): 1e-4}
    measures = run_on_board(*save_stream(c, tmp_path, {past: now}, runs=3))
    assert measures.weights < 192 * 96 * (1.3 if quantized else 4.2)


@pytest.mark.parametrize("quantized", [False, True])
def test_streaming_convolutions_hold_their_state_once(quantized, tmp_path):
    net = QdqNetwork(np.int8)
    c, pairs = net.c, {}
    keep = (lambda x: net.requantize(x, 0.04)) if quantized else (lambda x: x)
    x = keep(c.input(1, 32, 1))
    for _ in range(6):
        past = c.input(1, 32, 32)
        window = keep(c.node("Concat", keep(past), x, axis=2))
        pairs[past] = keep(c.node("Slice", window, [1], [33], [2]))
        weights = net.weights(32, 32, 3) if quantized else c.values(32, 32, 3) / 6
        x = keep(c.node("Conv", window, weights, dilations=[16]))
    c.tolerances = {x: 0.09 if quantized else 1e-4}
    options = save_stream(c, tmp_path, pairs, runs=20)
    measures = run_on_board(*options, *["--quantized-io"] * quantized)
    assert measures.ram < 1.7 * 6 * 32 * 32 * (1 if quantized else 4)


def test_forest_on_a_cortex_m0(tmp_path):
    model = RandomForestClassifier(20, max_depth=7, random_state=0)
    rows = np.random.default_rng(0).standard_normal((500, 12), np.float32)
    model.fit(rows, (rows[:, 0] * rows[:, 1] > rows[:, 2]).astype(int))
    (data_set := tmp_path / "test_data_set_0").mkdir()
    onnx.save(
        to_onnx(model, rows[:1], options={"zipmap": False}), tmp_path / "model.onnx"
    )
    row = rows[:1] + np.float32(0.2)
    chances = model.predict_proba(row).astype(np.float32)
    for name, array in {
        "input_0": row,
        "output_0": model.predict(row),
        "output_1": chances,
    }.items():
        onnx.save_tensor(numpy_helper.from_array(array), data_set / f"{name}.pb")
    measures = run_on_board(data_set, "--cpu=cortex-m0plus", "--shape=X=1,12")
    assert measures.ram < 4 * row.nbytes


def test_string_lookup_needs_no_heap(tmp_path):
    graph = """g (string[2] word) => (int64[2] code) {
      code = ai.onnx.ml.LabelEncoder <keys_strings = ["on", "off"], values_int64s = [7, 9],
                                      default_int64 = 1> (word)
    }"""
    header = '<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 4]>'
    (tmp_path / "m.onnxtxt").write_text(header + graph)
    (tmp_path / "main.c").write_text("""#include "board.h"
      #include "model.h"
      static unsigned char arena[MODEL_WORKSPACE_BYTES + 1];
      static ingot_context context = {.workspace = arena, .workspace_bytes = sizeof arena};
      int main(void) {
        const ingot_string words[] = {{"off", 3}, {"one", 3}};
        int64_t codes[2];
        const int status = model_run(&context, 0, words, codes);
        board_print_number((uint32_t)(codes[0] * 10 + codes[1]));
        return status;
      }""")
    printed = call(
        *("make", "-s", "-C", ROOT / "examples/firmware", "run", "CPU=cortex-m0plus"),
        *(
            f"OUT={tmp_path}",
            f"MODEL={tmp_path}/m.onnxtxt",
            "OPTIONS=",
            f"MAIN={tmp_path}/main.c",
        ),
    )
    assert printed.split()[-1] == "91"
    assert "malloc" not in call("llvm-nm", tmp_path / "image.elf")
