# RUN: %pytest %s
"""A faulty model, file or option gives one line that names the cause."""

import subprocess

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

HEADER = '<ir_version: 10, opset_import: ["" : 18, "local" : 1]>\n'


def compile_model(path, *options):
    command = ["ingot", "compile", path, "--emit=source", "-o", path.parent / "out"]
    return subprocess.run([*command, *options], capture_output=True, text=True)


def assert_refused(path, words, *options):
    result = compile_model(path, *options)
    assert result.returncode == 1, result.stderr
    assert words in result.stderr
    assert result.stderr.count("\n") == 1


def write_text(folder, body, rest=""):
    path = folder / "model.onnxtxt"
    path.write_text(
        f"{HEADER}g (float[n, 3] x, int64[2] i) => (float[] y) {{ {body} }} {rest}"
    )
    return path


@pytest.mark.parametrize(
    "body, words",
    [
        ("y = Relu <alpha = 1.0> (x)", "Relu 'y': has the attribute 'alpha'"),
        ("y = Softmax <axis = 1.0> (x)", "'axis' to be an integer"),
        ("y = Softmax <axis = 2> (x)", "axis 2 of a tensor of rank 2"),
        ('y = Gelu <approximate = "fast"> (x)', "approximate = 'fast'"),
        ("y = Add (x, i)", "float32 and int64"),
        ("y = Add (x)", "has 1 inputs, but needs 2"),
        ("y = Exp (i)", "does not take a tensor of int64"),
        ("y = Neg (i)", "declared as float32, but the graph computes int64"),
        ("y = Transpose <perm = [0, 0]> (x)", "axis 0 twice"),
        ("y = Cast <to = 8> (x)", "but the graph computes string"),
        ("y = Neg (z)", "'z', which nothing defines"),
        ("y = Neg (x) y = Abs (x)", "'y' is defined twice"),
        ("y = Neg (z) z = Neg (y)", "cycle"),
        ("a = local.A (x) b = local.A (a) y = B (b)", "local.A (2 nodes), B (1 node)"),
        ("y = Neg (x", "not a model in ONNX's text form"),
    ],
)
def test_faulty_graph(tmp_path, body, words):
    assert_refused(write_text(tmp_path, body), words)


def test_recursive_function(tmp_path):
    function = '<domain: "local", opset_import: ["local" : 1]> F (x) => (y) { y = local.F (x) }'
    assert_refused(write_text(tmp_path, "y = local.F (x)", function), "calling itself")


@pytest.mark.parametrize(
    "option, words",
    [
        ("--dim=m=1", "dimensions are 'n'"),
        ("--shape=z=1", "inputs are 'x', 'i'"),
        ("--shape=x=1", "1 axes for 'x', which has 2"),
        ("--outputs=hiden", "did you mean 'hidden'"),
    ],
)
def test_misspelt_option(tmp_path, option, words):
    path = write_text(tmp_path, "hidden = Neg (x) y = Abs (hidden)")
    assert_refused(path, words, option)


def make_model(weight):
    output = helper.make_tensor_value_info("y", weight.data_type, None)
    node = helper.make_node("Identity", [weight.name], ["y"])
    graph = helper.make_graph([node], "g", [], [output], [weight])
    return helper.make_model(graph).SerializeToString()


def make_weight():
    return numpy_helper.from_array(np.zeros(500, np.float32), "w")


@pytest.mark.parametrize(
    "contents, words",
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\n<!DOCTYPE html>", "HTML"),
        (b"PK\3\4", "PyTorch"),
        (b"\x1c\0\0\0TFL3", "TFLite"),
        (b'\x10\0\0\0\0\0\0\0{"a"', "safetensors"),
        (b"g " + b"(" * 100_000, "nest more than"),
        (make_model(make_weight())[:1500], "truncated"),
    ],
    ids=range(8),
)
def test_wrong_file(tmp_path, contents, words):
    (tmp_path / "model.onnx").write_bytes(contents)
    assert_refused(tmp_path / "model.onnx", words)


def test_wrong_weight_size(tmp_path):
    weight = make_weight()
    weight.dims[0] = 501
    (tmp_path / "model.onnx").write_bytes(make_model(weight))
    assert_refused(tmp_path / "model.onnx", "2000 bytes of data")


def write_external(path, location, offset=0):
    weight = make_weight()
    onnx.external_data_helper.set_external_data(weight, location, offset)
    weight.ClearField("raw_data")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(make_model(weight))
    return path


def test_subgraph_output_without_a_name(tmp_path):
    body = "b (float[3] row) => (float[3] out) { out = Sin (row) }"
    text = write_text(tmp_path, f"y = Scan <num_scan_inputs = 1, body = {body}> (x)")
    model = onnx.parser.parse_model(text.read_text())
    model.graph.node[0].attribute[1].g.output[0].name = ""
    onnx.save(model, tmp_path / "model.onnx")
    assert_refused(tmp_path / "model.onnx", "an output that has no name")


def test_external_data_stays_in_the_folder(tmp_path):
    model, data = tmp_path / "inner/model.onnx", tmp_path / "data"
    data.write_bytes(bytes(2000))
    for location in ("../data", "a/../../data", str(data)):
        assert_refused(write_external(model, location), "outside")
    (model.parent / "link").symlink_to(data)
    (model.parent / "folder").symlink_to(tmp_path)
    for location in ("link", "folder/data"):
        assert_refused(write_external(model, location), "outside")


def test_external_data_missing_or_short(tmp_path):
    model = write_external(tmp_path / "model.onnx", "data", offset=1)
    assert_refused(model, "cannot find the external data file 'data'")
    (tmp_path / "data").write_bytes(bytes(2000))
    assert_refused(model, "too short")


def test_links_into_a_folder_of_blobs(tmp_path):
    write_external(tmp_path / "blobs/1", "model.data")
    (tmp_path / "blobs/2").write_bytes(bytes(2000))
    snapshot = tmp_path / "snapshot"
    snapshot.mkdir()
    (snapshot / "model.onnx").symlink_to("../blobs/1")
    (snapshot / "model.data").symlink_to("../blobs/2")
    result = compile_model(snapshot / "model.onnx")
    assert result.returncode == 0, result.stderr
