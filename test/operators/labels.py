# RUN: %pytest %s
"""Classifiers give their labels, and ZipMap its maps."""

import ingot
import numpy as np
import onnx
import pytest
from comparison import ML, Comparison, open_reference
from harness import call, run

LABELS = ["setosa", 'a "b" */ \\', "größer", ""]
PIPELINE = """<ir_version: 8, opset_import: ["" : 17, "ai.onnx.ml" : 1]>
g (float[n, 1] x) => (string[n] label, seq(map(string, float)) chances) {
  label, scores = ai.onnx.ml.LinearClassifier <classlabels_strings = ["no", "sí"],
    coefficients = [-1.0, 1.0], intercepts = [0.0, 0.0]> (x)
  chances = ai.onnx.ml.ZipMap <classlabels_strings = ["no", "sí"]> (scores)
}"""
PROGRAM = r"""#include "model.h"
#include <stdio.h>
static char workspace[MODEL_WORKSPACE_BYTES];
int main(void) {
  const ingot_string keys[MODEL_OUTPUT_1_KEY_COUNT] = MODEL_OUTPUT_1_KEYS;
  const float x[] = {2, -3};
  ingot_string labels[MODEL_OUTPUT_0_BYTES / sizeof(ingot_string)];
  float chances[4];
  model_dims dims = {2};
  ingot_context context = {workspace, sizeof(workspace)};
  if (model_run(&context, &dims, x, labels, chances))
    return 1;
  printf("%s %d %s; %s %g", labels[0].data, (int)labels[0].length, labels[1].data,
         keys[1].data, chances[1]);
}"""


def check(c, **dims):
    feed = c.feed(**dims)
    results = c.compile().run(None, feed), c.onnxruntime().run(None, feed)
    for got, want in zip(*results, strict=True):
        if isinstance(want, list):
            assert got == [pytest.approx(row, abs=1e-5) for row in want]
        elif want.dtype.kind != "f":
            np.testing.assert_array_equal(got, want, strict=True)


def test_classifiers():
    c = Comparison()
    x = c.input("N", 3)
    linear = {"coefficients": c.values(12).tolist(), "classlabels_strings": LABELS}
    c.node(ML + "LinearClassifier", x, results=(0, 1), intercepts=[0.0] * 4, **linear)
    c.node(
        ML + "SVMClassifier",
        x,
        results=(0, 1),
        rho=[0.0],
        kernel_params=[1.0, 0.0, 1.0],
        **linear,
    )
    scores = c.input("N", 4)
    c.node(ML + "ZipMap", scores, classlabels_strings=LABELS)
    c.node(ML + "ZipMap", scores, classlabels_int64s=[7, -1, 2**40, 0])
    check(c, N=30)


def test_labels_that_the_graph_picks():
    c = Comparison()
    best = c.node("ArgMax", c.input("N", 4), axis=1, keepdims=0)
    names = np.array(LABELS, object)
    picked = c.node(ML + "ArrayFeatureExtractor", names, best)
    label = c.node("Cast", c.node("Reshape", picked, np.array([-1])), to=8)
    c.node("Compress", label, c.node("Equal", label, np.array("größer", object)))
    c.node(ML + "LabelEncoder", best, keys_int64s=[1, 2], values_strings=["x", "y"])
    c.node(
        ML + "LabelEncoder", label, keys_strings=["y", "setosa"], values_int64s=[4, 5]
    )
    c.node(
        ML + "CategoryMapper",
        best,
        cats_int64s=[3],
        cats_strings=["z"],
        default_string="?",
    )
    check(c, N=30)


def test_strings_are_not_ordered_by_their_numbers():
    c = Comparison()
    c.node("Unique", c.node("Gather", np.array(LABELS, object), c.integers(3, high=3)))
    with pytest.raises(ingot.Error, match=r"Unique.*takes strings"):
        c.compile()


@pytest.fixture
def pipeline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.parser.parse_model(PIPELINE), "model.onnx")


def test_described_as_by_onnxruntime(pipeline):
    engines = ingot.compile("model.onnx", cpu="native"), open_reference("model.onnx")
    ours, theirs = ([(o.type, o.shape) for o in e.get_outputs()] for e in engines)
    assert ours == theirs


def test_from_c(pipeline, tmp_path):
    run("compile", "model.onnx", "-o", "libmodel.a", "--dim=n=1..2", "--cpu=native")
    (tmp_path / "main.c").write_text(PROGRAM)
    call(
        "clang",
        "-std=c99",
        "-pedantic",
        "-Werror",
        "-fuse-ld=lld",
        "main.c",
        "libmodel.a",
        "-lm",
        "-pthread",
    )
    assert call("./a.out") == "sí 3 no; sí 2"


def test_from_the_command_line(pipeline, tmp_path):
    x = np.float32([[2], [-3]])
    np.save("x.npy", x)
    assert "'sí' 'no'" in run("run", "model.onnx", "-i", "x.npy", "-o", "results")
    assert np.load("results/output_0.npy").tolist() == ["sí", "no"]
    run("verify", "model.onnx")
    np.savez("right.npz", x=x, label=["sí", "no"])
    run("verify", "model.onnx", "right.npz")
    np.savez("wrong.npz", x=x, label=["si", "no"])
    assert "should be 'si'" in run("verify", "model.onnx", "wrong.npz", status=1)

    helper = onnx.numpy_helper
    maps = [{"sí": v, "no": -v} for v in x[:, 0]]
    files = {
        "input_0": helper.from_array(x),
        "output_0": helper.from_array(np.array(["sí", "no"], object)),
        "output_1": helper.from_list(maps),
    }
    for name, proto in files.items():
        (tmp_path / f"results/{name}.pb").write_bytes(proto.SerializeToString())
    assert "only" not in run("verify", "model.onnx", "results")
