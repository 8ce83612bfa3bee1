# RUN: %pytest %s
"""Steps of training: the optimisers, the state and its file, and what is refused."""

import json
import re
import struct

import ingot
import numpy as np
import onnx
import pytest
from comparison import Comparison
from harness import run, write_model
from learner import Learner

F = np.float32


def read_safetensors(path):
    data = path.read_bytes()
    (length,) = struct.unpack_from("<q", data)
    header = json.loads(data[8 : 8 + length])
    del header["__metadata__"]
    types = {"F32": "f4", "I64": "i8"}
    return {
        name: np.frombuffer(
            data[8 + length :][slice(*entry["data_offsets"])], types[entry["dtype"]]
        ).reshape(entry["shape"])
        for name, entry in header.items()
    }


@pytest.fixture(scope="module")
def adam():
    return Learner().compile("adam")


def take_steps(model, state, batches):
    return [model.run(None, batch, state=state)[0] for batch in batches]


@pytest.mark.parametrize("optimizer", ["sgd", "adam", "adamw"])
def test_follows_the_reference(optimizer, tmp_path):
    learner = Learner()
    model, batches = learner.compile(optimizer), learner.draw(6)
    state = model.new_state()
    losses = take_steps(model, state, batches)
    np.testing.assert_allclose(losses, learner.train(optimizer, batches), 1e-5)
    state.save(tmp_path / "learned")
    saved = read_safetensors(tmp_path / "learned")
    for name, weight in learner.weights.items():
        np.testing.assert_allclose(saved[name], weight, atol=1e-4)


def test_resumes_with_the_same_bits_on_any_threads(adam, tmp_path):
    batches, path = Learner().draw(6, rows=700), tmp_path / "half"
    whole = take_steps(adam, adam.new_state(), batches)
    first = adam.new_state()
    first.save(path)
    first = adam.new_state(path)
    take_steps(adam, first, batches[:3])
    first.save(path)
    other = Learner().compile("adam", threads=2)
    assert take_steps(other, other.new_state(path), batches[3:]) == whole[3:]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("ids", 99, "index"),
        ("target", 5, "neither -100 nor one of its 5 classes"),
        ("target", -100, "loss.* is not finite"),
        ("learning_rate", np.nan, "learning_rate.* is not finite"),
    ],
)
def test_a_refused_step_changes_nothing(adam, name, value, cause, tmp_path):
    state, (batch,) = adam.new_state(), Learner().draw(1)
    take_steps(adam, state, [batch])
    state.save(tmp_path / "before")
    with pytest.raises(ingot.Error, match=cause):
        take_steps(adam, state, [batch | {name: np.full_like(batch[name], value)}])
    state.save(tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


def test_bad_files_are_refused_with_the_cause(adam, tmp_path):
    path = tmp_path / "state"

    def save(model):
        model.new_state().save(path)
        return path.read_bytes()

    good = save(adam)
    for data, cause in [
        (good[:-4], "cut short"),
        (good[:100], "cut short"),
        (good[:-1] + b"\x55", "damaged"),
        (b"", "not a safetensors file"),
        (save(Learner(seed=1).compile("adam")), "another model"),
        (save(Learner().compile("sgd")), "another --train or --optimizer"),
    ]:
        path.write_bytes(data)
        with pytest.raises(ingot.Error, match=cause):
            adam.new_state(path)


def test_what_was_learned_compiles_for_inference(adam, tmp_path):
    learner, state, path = Learner(), adam.new_state(), tmp_path / "learned"
    (batch,) = learner.draw(1)
    for _ in range(2):
        take_steps(adam, state, [batch])
        state.save(path)
        tuned = ingot.compile(learner.model(), weights_from=path, cpu="native")
        wanted = adam.run(["logits"], batch, state=state)
        np.testing.assert_allclose(
            tuned.run(None, {"ids": batch["ids"]}), wanted, atol=1e-5
        )
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(ingot.Error, match="is cut short"):
        ingot.compile(learner.model(), weights_from=path)


def test_names(tmp_path):
    onnx.save(Learner().model(), path := tmp_path / "model.onnx")
    options = "--loss=cross-entropy", "--optimizer=adam"
    shown = run("inspect", path, "--train=head.*", *options)
    assert "head.bias" in shown and "learns" in shown and "table" not in shown
    refusal = run("inspect", path, "--train=haed.bias", *options, status=1)
    assert "matches no float initializer; the nearest are 'head.bias'" in refusal


def test_equal_weights_learn_apart(tmp_path):
    graph = """g (float[2] x) => (float y) <float[2] a = {1, 1}, float[2] c = {1, 1}> {
      b = Identity(a)  p = Mul(a, x)  q = Add(p, b)  r = Sub(q, c)
      y = ReduceSum <keepdims = 0> (r)
    }"""
    model = onnx.parser.parse_model(write_model(tmp_path / "m", graph).read_text())
    model.producer_name = "pytorch"
    step = ingot.compile(model, train="*", loss="y", optimizer="none", cpu="native")
    gradients = step.run(
        ["grad.a", "grad.b", "grad.c"], {"x": F([2, 3])}, state=step.new_state()
    )
    assert np.array_equal(gradients, [[2, 3], [1, 1], [-1, -1]])


def test_quantisation_on_the_way_is_an_error_and_below_it_is_not():
    c = Comparison()
    x = c.node("Mul", c.input(4), c.values(4))
    rounded = c.node("DequantizeLinear", c.node("QuantizeLinear", x, F(0.1)), F(0.1))
    c.tolerances = {c.node("Mul", c.node("Add", x, rounded), c.values(4)): 0}
    with pytest.raises(ingot.Error, match=r"QuantizeLinear .* has no gradient"):
        c.compile(train="constant0", loss="mse", optimizer="sgd")
    c.compile(train="constant3", loss="mse", optimizer="sgd")


def test_control_flow_and_sizes_that_may_be_one(tmp_path):
    graph = """g (double[N, 3] x, double[M, 3] z, double[3] move, bool flag) => (double y)
      <double[3] w = {0.3, -0.5, 0.8}, int64 turns = {3}> {
      v = Add(w, move)  scaled = Mul(x, v)  rows = Add(scaled, z)
      last, each = Scan <num_scan_inputs = 1, body = step (double[3] h, double[3] row) => (next, out) {
        a = Mul(h, v)  b = Add(a, row)
        next = Loop <body = again (int64 i, bool go, double[3] u) => (go2, u2) {
          go2 = Identity(go)  t = Mul(u, v)  u2 = Sin(t)
        }> (turns, , b)
        out = Mul(next, h)
      }> (v, rows)
      picked = If <then_branch = yes () => (p) { p = Mul(each, last) },
                   else_branch = no () => (q) { q = Tanh(each) }> (flag)
      y = ReduceSum <keepdims = 0> (picked)
    }"""
    step = ingot.compile(
        write_model(tmp_path / "m.onnxtxt", graph),
        train="w",
        loss="y",
        optimizer="none",
        cpu="native",
    )
    random, state = np.random.default_rng(0), step.new_state()
    for n, m, flag in [(4, 4, True), (1, 5, False), (2, 1, True)]:
        feed = {
            "x": random.normal(size=(n, 3)),
            "z": random.normal(size=(m, 3)),
            "flag": np.array(flag),
        }
        moves = [np.zeros(3), *np.eye(3) * 1e-6, *np.eye(3) * -1e-6]
        results = [step.run(None, feed | {"move": move}, state=state) for move in moves]
        losses = np.array([result[0] for result in results])
        np.testing.assert_allclose(
            results[0][-1], (losses[1:4] - losses[4:]) / 2e-6, atol=1e-7
        )


def test_attention_keeps_no_scores(tmp_path):
    def find_workspace(layers):
        c = Comparison(opset=23)
        x = c.input(1, 2, 512, 8)
        for _ in range(layers):
            x = c.node("Attention", c.node("Mul", x, c.values(8)), x, x)
        c.tolerances = {x: 0}
        onnx.save(c.model(), path := tmp_path / "model.onnx")
        run(
            "compile",
            path,
            "-o",
            tmp_path / "step",
            "--emit=source",
            "--train=*",
            "--loss=mse",
            "--optimizer=sgd",
        )
        return int(
            re.search(
                r"STEP_WORKSPACE_BYTES \D*(\d+)", (tmp_path / "step/step.h").read_text()
            )[1]
        )

    assert find_workspace(6) - find_workspace(2) < 2 * 512 * 512 * 4


def test_a_transform_of_any_length_and_a_loop_as_pytorch_exports_it(tmp_path):
    graph = """g (double[1, N, 2] x, double[2] move) => (double y)
      <double[2] w = {0.3, -0.5}, int64 turns = {2}, bool go = {1}> {
      v = Add(w, move)
      z = Loop <body = again (int64 i, bool on, double[1, N, 2] u) => (on2, u2) {
        on2 = Identity(on)  t = Mul(u, v)  u2 = Sin(t)
      }> (turns, go, x)
      spectrum = DFT(z)
      weighted = Mul(spectrum, x)
      y = ReduceSum <keepdims = 0> (weighted)
    }"""
    path = write_model(tmp_path / "m.onnxtxt", graph)
    step = ingot.compile(path, train="w", loss="y", optimizer="none", cpu="native")
    x, state = np.random.default_rng(0).normal(size=(1, 37, 2)), step.new_state()
    here, up, down = (
        step.run(None, {"x": x, "move": np.array([1, 2]) * move}, state=state)
        for move in (0.0, 1e-6, -1e-6)
    )
    assert here[-1] @ [1, 2] == pytest.approx((up[0] - down[0]) / 2e-6, 1e-6)
