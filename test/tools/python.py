# RUN: %pytest %s

import ctypes
import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import ingot
import ingot.backend
import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest
from harness import DEMO, INPUTS, call, run, write_model
from ingot import _abi

IDS = np.array([[0, 1, 2], [3, 3, 0]])
SCALE = np.array([1, 2], np.float32)


@pytest.fixture(scope="module")
def lookup():
    return ingot.compile(INPUTS / "lookup.onnxtxt", cpu="native", threads=2)


def test_structures_match_the_header():
    assert (ctypes.sizeof(_abi.Value), ctypes.sizeof(_abi.Context)) == (192, 760)
    assert _abi.Model.check_weights.offset == 120


def test_version_is_the_compilers():
    assert run("--version").startswith(f"ingot {ingot.__version__} (LLVM")


def test_agrees_with_onnxruntime():
    proto = onnx.parser.parse_model(DEMO.read_text())
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    model = ingot.compile(proto, cpu="native")
    for shape in [(1, 1), (3, 17), (2, 64), (1, 1)]:
        feed = {"ids": np.random.default_rng(0).integers(16, size=shape)}
        np.testing.assert_allclose(model.run(None, feed), session.run(None, feed), 1e-4)
    for ours, theirs in zip(
        model.get_inputs() + model.get_outputs(),
        session.get_inputs() + session.get_outputs(),
    ):
        assert ours == ingot.Port(theirs.name, theirs.type, theirs.shape)


def test_outputs_by_name_are_not_overwritten(lookup):
    totals, rows = lookup.run(["totals", "rows"], {"ids": IDS, "scale": SCALE})
    lookup.run(None, {"ids": IDS, "scale": SCALE * 0})
    assert totals.tolist() == [63, 246]
    assert rows.shape == (2, 3, 2)


@pytest.mark.parametrize(
    "ids",
    [
        IDS.tolist(),
        np.asfortranarray(IDS),
        IDS.repeat(2, axis=1)[:, ::2],
        IDS.astype(">i8"),
        np.frombuffer(b"x" + IDS.tobytes(), np.int64, offset=1).reshape(2, 3),
    ],
)
def test_forms_of_input(lookup, ids):
    assert lookup.run(None, {"ids": ids, "scale": [1, 2]})[1].tolist() == [63, 246]


@pytest.mark.parametrize(
    ("feed", "words"),
    [
        ({"ids": IDS}, "missing input 'scale'"),
        ({"idz": IDS, "scale": SCALE}, "unknown input 'idz'.*'ids', 'scale'"),
        ({"ids": IDS, "scale": np.ones(2)}, "float64, but the model takes float32"),
        ({"ids": [[0.5]], "scale": [1]}, "do not fit"),
        ({"ids": [[0], [0, 1]], "scale": SCALE}, "not a tensor"),
        ({"ids": IDS[0], "scale": SCALE}, "rank 1"),
        ({"ids": IDS, "scale": SCALE[:1]}, "'batch' is 2 in input 'ids'"),
        ({"ids": IDS + 9, "scale": SCALE}, "Gather 'pick'"),
    ],
)
def test_refused_inputs(lookup, feed, words):
    with pytest.raises(ingot.Error, match=words):
        lookup.run(None, feed)
    assert lookup.run(None, {"ids": IDS, "scale": SCALE})[1][0] == 63


def test_many_threads(lookup):
    def total(seq):
        return lookup.run(None, {"ids": np.ones((1, seq), int), "scale": [1]})[1][0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, range(500))) == [21 * n for n in range(500)]


def test_pickle_needs_no_compiler(lookup, tmp_path):
    (tmp_path / "model").write_bytes(pickle.dumps(lookup))
    script = """import pickle
model = pickle.load(open("model", "rb"))
print(model.run(None, {"ids": [[2]], "scale": [1]})[1])"""
    environment = {**os.environ, "PATH": ""}
    assert "[41.]" in call(sys.executable, "-c", script, cwd=tmp_path, env=environment)


def test_loading_again_gives_the_new_model(tmp_path):
    models = []
    for op in ("Neg", "Abs"):
        graph = f"g (float x) => (float y) {{ y = {op}(x) }}"
        source = write_model(tmp_path / "m.onnxtxt", graph)
        run("compile", source, "-o", tmp_path / "libm1.so", "--cpu=native")
        models.append(ingot.load(tmp_path / "libm1.so"))
    assert [model.run(None, {"x": 2})[0] for model in models] == [-2, 2]


def test_cache_follows_external_data(tmp_path):
    graph = "g (float[2] x) => (float[2] y) <float[2] w = {0, 0}> { y = Mul(x, w) }"
    text = write_model(tmp_path / "m.onnxtxt", graph).read_text()
    for value in (3, 4):
        proto = onnx.parser.parse_model(text)
        weight = onnx.numpy_helper.from_array(np.full(2, value, "f"), "w")
        proto.graph.initializer[0].CopyFrom(weight)
        (tmp_path / "w 1.bin").unlink(missing_ok=True)
        path = tmp_path / "m.onnx"
        onnx.save(
            proto,
            path,
            save_as_external_data=True,
            location="w 1.bin",
            size_threshold=0,
        )
        model = ingot.compile(path, cpu="native")
        assert model.run(None, {"x": [1, 1]})[0][0] == value

    library = model._library.path
    inode = os.stat(library).st_ino
    assert os.stat(ingot.compile(path, cpu="native")._library.path).st_ino == inode


def test_fine_tunes_compiled_at_once_keep_their_weights(tmp_path):
    graph = "g (float[1] x) => (float[1] y) { y = Mul(x, w) }"
    text = write_model(tmp_path / "m.onnxtxt", graph).read_text()
    for value in (3, 4):
        proto = onnx.parser.parse_model(text)
        proto.graph.initializer.append(
            onnx.numpy_helper.from_array(np.full(1, value, "f"), "w")
        )
        (tmp_path / str(value)).mkdir()
        onnx.save(
            proto,
            tmp_path / f"{value}/m.onnx",
            save_as_external_data=True,
            location="w.bin",
            size_threshold=0,
        )

    def compile_and_run(value):
        model = ingot.compile(tmp_path / f"{value}/m.onnx", cpu="native")
        return model.run(None, {"x": [1]})[0][0], model._library.path

    with ThreadPoolExecutor(4) as pool:
        results, paths = zip(*pool.map(compile_and_run, [3, 4] * 50))
    assert list(results) == [3, 4] * 50
    assert len(set(paths)) == 2


def test_pickle_goes_on_with_the_same_draws(tmp_path):
    graph = "g (float[4] x) => (float[4] y) { y = RandomUniformLike(x) }"
    model = ingot.compile(write_model(tmp_path / "m.onnxtxt", graph), cpu="native")
    model.seed(7)
    feed = {"x": np.zeros(4, np.float32)}
    for _ in range(2):
        copy = pickle.loads(pickle.dumps(model))
        np.testing.assert_array_equal(copy.run(None, feed), model.run(None, feed))


def test_described_as_by_onnxruntime(tmp_path):
    graph = "g (float[n] x) => (float[twice] y) { y = Concat <axis = 0> (x, x) }"
    proto = onnx.parser.parse_model(
        write_model(tmp_path / "m.onnxtxt", graph).read_text()
    )
    proto.producer_name, proto.doc_string, proto.model_version = "maker", "*/ @name@", 3
    onnx.helper.set_model_props(proto, {"character": "一\n二\0?", "empty": ""})
    ours = ingot.compile(proto, cpu="native")
    theirs = onnxruntime.InferenceSession(proto.SerializeToString())
    for name, value in vars(ours.get_modelmeta()).items():
        assert value == getattr(theirs.get_modelmeta(), name)
    assert ours.get_outputs()[0].shape == theirs.get_outputs()[0].shape == ["twice"]
    assert ours.get_providers() == ["CPUExecutionProvider"]
    options = onnxruntime.RunOptions()
    (y,) = ours.run(output_names=["y"], input_feed={"x": [1]}, run_options=options)
    assert y.tolist() == [1, 1]


def test_narrow_types(tmp_path):
    graph = """g (int4[n] a, bfloat16[n] b) => (float[n] x, int4[n] y) {
      x = Cast<to = 1>(a)
      y = Cast<to = 22>(b)
    }"""
    model = ingot.compile(write_model(tmp_path / "m.onnxtxt", graph), cpu="native")
    a, b = np.array([-8, 7], ml_dtypes.int4), np.array([-3, 2], ml_dtypes.bfloat16)
    x, y = model.run(None, {"a": a, "b": b})
    assert x.tolist() == [-8, 7]
    assert y.tobytes() == np.array([-3, 2], ml_dtypes.int4).tobytes()


def test_size_that_depends_on_values():
    model = ingot.compile(INPUTS / "nonzero.onnxtxt", cpu="native")
    assert model.run(None, {"x": [0, 1, 2]})[0].tolist() == [[1, 2]]
    assert model.run(None, {"x": [0, 0, 0]})[0].shape == (1, 0)


def test_sequences_and_optionals(tmp_path):
    graph = """g (seq(float[n]) s, optional(float[1]) o) => (seq(float[n]) t, bool has) {
      first = Constant<value_int = 0>()
      t = SequenceErase(s, first)
      has = OptionalHasElement(o)
    }"""
    model = ingot.compile(write_model(tmp_path / "m.onnxtxt", graph), cpu="native")
    assert model.get_inputs()[0].type == "seq(tensor(float))"
    items, has = model.run(None, {"s": [[1], [2, 3], []]})
    assert ([item.tolist() for item in items], has) == ([[2, 3], []], False)
    assert model.run(None, {"s": [[1]], "o": [5]}) == [[], True]


def test_files_that_cannot_be_loaded(lookup, tmp_path):
    with open(lookup._library.path, "rb") as whole:
        (tmp_path / "cut.so").write_bytes(whole.read(5000))
    for path, words in [
        (tmp_path / "cut.so", "truncated"),
        (tmp_path / "none.so", "No such file"),
        (DEMO, "use ingot.compile"),
        (np._core._multiarray_umath.__file__, "not a library that Ingot compiled"),
    ]:
        with pytest.raises(ingot.Error, match=words):
            ingot.load(path)
    with pytest.raises(ingot.Error, match="empty"):
        ingot.compile(b"")


def test_onnx_backend():
    node = onnx.helper.make_node("Sub", ["a", "b"], ["c"])
    assert ingot.backend.run_node(node, [SCALE, SCALE[::-1]])["c"].tolist() == [-1, 1]
