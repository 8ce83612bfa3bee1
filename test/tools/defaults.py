# An input that has an initializer.
# RUN: %pytest %s

import ingot
import numpy as np
import onnx
import pytest
from harness import run, write_model

GRAPH = """g (float[k] shift, float[n] x, float gain) => (float[] y)
  <float[1] shift = {10}, float gain = {2}> { p = Mul(x, gain) y = Add(p, shift) }"""


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_model(tmp_path / "model.onnxtxt", GRAPH)


def test_a_value_is_never_ignored(model, tmp_path):
    with pytest.raises(ingot.Error, match="--override gain"):
        ingot.compile(model, cpu="native").run(None, {"x": [1], "gain": 3})
    run("compile", model, "-o", "libm1.so", "--cpu=native")
    values = {"x": np.float32([1]), "gain": np.float32(3)}
    np.savez("all.npz", **values)
    (tmp_path / "set").mkdir()
    for i, (name, value) in enumerate(values.items()):
        onnx.save_tensor(onnx.numpy_helper.from_array(value, name), f"set/input_{i}.pb")
    for words in (
        ["all.npz"],
        ["set"],
        ["set/input_0.pb", "set/input_1.pb"],
        ["gain=set/input_1.pb"],
    ):
        inputs = [f"--input={word}" for word in words]
        assert "--override gain" in run("run", "libm1.so", *inputs, status=1)


@pytest.mark.parametrize("weights", ["embedded", "external"])
def test_override(model, weights):
    run(
        "compile",
        model,
        "-o",
        "libm1.so",
        "--cpu=native",
        "--override=gain,shift",
        "--weights",
        weights,
    )
    loaded = ingot.load("libm1.so")
    assert [port.name for port in loaded.get_inputs()] == ["shift", "x", "gain"]
    assert loaded.run(None, {"x": [1, 2]})[0].tolist() == [12, 14]
    assert loaded.run(None, {"x": [1, 2], "shift": [0, 1]})[0].tolist() == [2, 5]
    np.savez("some.npz", x=np.float32([1]), gain=np.float32(3))
    assert "= 13" in run("run", "libm1.so", "-i", "some.npz")


def test_against_onnxruntime(model):
    run("verify", model, "--override=gain")


def test_only_such_inputs(model):
    assert "not an input that has an initializer" in run(
        "inspect", model, "--override=x", status=1
    )
