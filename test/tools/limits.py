# RUN: %pytest %s
# UNSUPPORTED: sanitized
"""A small file cannot make the compiler take much memory or time."""

import resource

import pytest
from harness import run, write_model

HUGE = "100000, 250000"


def compile_with_caps(model, status):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    out = model.with_name("out")
    return run("compile", model, "-o", out, status=status, preexec_fn=cap)


@pytest.mark.parametrize(
    "body",
    [
        "c = ConstantOfShape <value = float[1] {2}> (shape)",
        "c = Expand(two, shape)",
        "c = Tile(pair, shape)",
        "pads = Concat <axis = 0> (shape, shape) c = Pad(pair, pads)",
        "c = Resize(pair, , , shape)",
        "r = Range(two, many, two) u = Unsqueeze(r, one) c = Mul(u, r)",
        "r = Range(two, many, two) u = Unsqueeze(r, one) t = Transpose(u) c = MatMul(u, t)",
        "e = Expand(two, shape) s = Sin(e) c = CumSum(s, one)",
        "e = Expand(pair2, shape) c = EyeLike(e)",
        "c = OneHot(shape, many, values)",
    ],
)
def test_huge_constant_is_not_folded(body, tmp_path):
    graph = f"""g (float[1] x) => (float[] y)
      <int64[2] shape = {{{HUGE}}}, float two = {{2}}, float[1, 2] pair = {{1, 2}},
       float[1, 1] pair2 = {{1}}, float many = {{1e9}}, int64[1] one = {{1}},
       float[2] values = {{0, 1}}>
      {{ {body} y = Add(c, x) }}"""
    compile_with_caps(write_model(tmp_path / "m.onnxtxt", graph), status=0)
    assert sum(p.stat().st_size for p in tmp_path.glob("out/*_weights.*")) < 10_000


def test_functions_that_multiply(tmp_path):
    header = '<domain: "f", opset_import: ["" : 21, "f" : 1]>'
    text = f"g (float[n] x) => (float[n] y) {{ y = f.F40(x) }} {header} F0 (x) => (y) {{ y = Sin(x) }}"
    for i in range(40):
        text += f"{header} F{i + 1} (x) => (y) {{ t = f.F{i}(x) y = f.F{i}(t) }}"
    model = write_model(tmp_path / "m.onnxtxt", text, opset='21, "f" : 1')
    assert "more than 1000000 nodes" in compile_with_caps(model, status=1)


def test_rank(tmp_path):
    axes = ", ".join(map(str, range(16)))
    graph = f"""g (float[n] x) => (float[] y) <int64[16] axes = {{{axes}}}>
      {{ u = Unsqueeze(x, axes) y = Flatten(u) }}"""
    model = write_model(tmp_path / "m.onnxtxt", graph)
    assert "17 axes, and the limit is 16" in compile_with_caps(model, status=1)


def test_nesting(tmp_path):
    body = "y = Neg(x)"
    for i in range(70):
        branch = f"g () => (float[] y{i}) {{ {body.replace('y =', f'y{i} =')} }}"
        other = f"g () => (float[] z{i}) {{ z{i} = Abs(x) }}"
        body = f"y = If <then_branch = {branch}, else_branch = {other}> (c)"
    graph = f"g (float[n] x, bool c) => (float[] y) {{ {body} }}"
    model = write_model(tmp_path / "m.onnxtxt", graph)
    assert "nest more than 64 deep" in compile_with_caps(model, status=1)


@pytest.mark.parametrize(
    "step",
    [
        "{new} = Add({old}, {old})",
        "{new} = Concat <axis = 0> ({old}, {old})",
        "s{i} = Sin({old}) t{i} = Transpose({old}) {new} = Add(s{i}, t{i})",
    ],
)
@pytest.mark.parametrize("first", ["x", "pair"])
def test_work_that_doubles_at_each_node(step, first, tmp_path):
    names = [first, *(f"v{i}" for i in range(1, 40))]
    body = " ".join(
        step.format(i=i, old=old, new=new)
        for i, (old, new) in enumerate(zip(names, names[1:]))
    )
    graph = f"""g (float[n, n] x, float z) => (float[] y)
      <float[2, 2] pair = {{1, 2, 3, 4}}>
      {{ {body} y = Add({names[-1]}, z) }}"""
    compile_with_caps(write_model(tmp_path / "m.onnxtxt", graph), status=0)
