# RUN: %pytest %s

import json
from pathlib import Path

import ingot
import numpy as np
import pytest
from harness import DEMO, run, write_model
from plan_against_onnxruntime import compare

INPUTS = Path(__file__).parent / "Inputs"
DECODER = INPUTS / "decoder.onnxtxt"


@pytest.mark.parametrize("model", [DECODER, INPUTS / "baked_batch.onnxtxt", DEMO])
def test_plan_accepts_what_onnxruntime_runs(model):
    outcome = compare(model, trials=150)
    assert not outcome.disagreements
    assert outcome.accepted > 0
    assert outcome.refused > 0 or model == DEMO


def test_a_refusal_gives_node_condition_and_sizes(tmp_path):
    run("compile", DECODER, "-o", tmp_path / "libm.so", "--cpu=native")
    assert "T == P + S  (Reshape '/Mask')" in (tmp_path / "m.h").read_text()
    model = ingot.load(tmp_path / "libm.so")

    def feed(s, t, p, past_batch=2):
        shapes = {"x": (2, s, 2), "mask": (2, t), "past": (past_batch, p, 2)}
        shapes["table"] = (8, 2)
        return {name: np.ones(shape, np.float32) for name, shape in shapes.items()}

    assert model.run(None, feed(3, 3, 0))[0].shape == (2, 3, 2)
    with pytest.raises(ingot.Error) as refusal:
        model.run(None, feed(3, 4, 2))
    for words in "Reshape '/Mask' turns [2, 4] into [2, 5]", "T == P + S", "T = 4":
        assert words in str(refusal.value)
    with pytest.raises(ingot.Error, match=r"'past'.*'x'|'x'.*'past'"):
        model.run(None, feed(3, 5, 2, past_batch=3))


def test_json_holds_python_expressions():
    report = json.loads(run("inspect", DECODER, "--json"))
    assert report["version"] == 1
    assert report["inputs"][0] == {
        "name": "x",
        "kind": "tensor",
        "type": "float32",
        "shape": ["N", "S", 2],
    }
    assert report["outputs"][0]["shape"] == ["N", "P + S", 2]
    assert [(c["expr"], c["node"]) for c in report["conditions"]] == [
        ("P + S <= 8", "/Positions"),
        ("T == P + S", "/Mask"),
    ]
    assert all(eval(c["expr"], report["example"]) for c in report["conditions"])


def test_formulas_agree_with_pinned_sizes():
    free = json.loads(run("inspect", DEMO, "--json"))
    pinned = json.loads(run("inspect", DEMO, "--json", "--dim=batch=3", "--dim=seq=7"))
    flops = eval(free["flops"]["expr"], {"batch": 3, "seq": 7})
    # Knowing the sizes may fuse elementwise work differently.
    assert flops == pytest.approx(pinned["flops"]["value"], rel=0.1)
    assert pinned["workspace_bytes"]["value"] > 0


def test_lists_every_unsupported_operator(tmp_path):
    model = write_model(
        tmp_path / "m.onnxtxt",
        "g (float[n] x) => (float[n] y) { a = Foo(x) b = Bar(a) y = Foo(b) }",
    )
    printed = run("inspect", model, "--json", status=1)
    report = json.loads(printed[printed.index("{") :])
    assert report["unsupported"] == [
        {"domain": "", "op": "Foo", "count": 2},
        {"domain": "", "op": "Bar", "count": 1},
    ]
