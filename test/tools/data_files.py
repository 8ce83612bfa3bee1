# How `run` and `verify` read and compare data.
# RUN: %pytest %s

import json

import ml_dtypes
import numpy as np
import pytest
from harness import INPUTS, run, write_model
from onnx import numpy_helper

IDS = np.array([[0, 1, 2], [3, 3, 0]])
SCALE = np.array([1, 2], np.float32)
TOTALS = np.array([63, 246], np.float32)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "liblookup.so"
    run("compile", INPUTS / "lookup.onnxtxt", "-o", path, "--cpu=native")
    return path


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("scale.npy", SCALE)


def write_data_set(folder, inputs, outputs):
    folder.mkdir()
    for prefix, arrays in (("input", inputs), ("output", outputs)):
        for index, (name, array) in enumerate(arrays.items()):
            tensor = numpy_helper.from_array(array, name)
            (folder / f"{prefix}_{index}.pb").write_bytes(tensor.SerializeToString())
    return folder


@pytest.mark.parametrize(
    "ids", [IDS, np.asfortranarray(IDS), IDS.astype(">i8"), IDS.astype(np.int32)]
)
def test_npy(library, ids):
    np.save("a=b.npy", ids)
    printed = run("run", library, "-i", "ids=a=b.npy", "-i", "scale.npy", "-o", "out")
    assert "totals: float32[2] = 63 246" in printed
    assert np.load("out/output_0.npy").shape == (2, 3, 2)
    assert np.array_equal(np.load("out/output_1.npy"), TOTALS)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(library, save, tmp_path):
    save("all.npz", scale=SCALE, ids=IDS, totals=TOTALS)
    assert "63 246" in run("run", library, "--input", "all.npz")
    assert "1 passed, 0 failed" in run("verify", library, "all.npz")

    whole = (tmp_path / "all.npz").read_bytes()
    for size in range(0, len(whole), 37):
        (tmp_path / "cut.npz").write_bytes(whole[:size])
        assert "cut.npz" in run("run", library, "--input", "cut.npz", status=1)
    (tmp_path / "bad.npz").write_bytes(whole[:100] + b"\xff" + whole[101:])
    assert "damaged" in run("run", library, "--input", "bad.npz", status=1)


@pytest.mark.parametrize(
    ("ids", "words"),
    [
        (IDS.astype(np.float32), "'ids' is float32, but the model takes int64"),
        (IDS[0], "'ids' has rank 1"),
        (IDS + 50, "Gather 'pick'"),
        (np.array(["a"]), "is string, but the model takes int64"),
    ],
)
def test_refused_inputs(library, ids, words, tmp_path):
    np.save("ids.npy", ids)
    arguments = ["-i", "ids.npy", "-i", "scale.npy", "-o", "out"]
    assert words in run("run", library, *arguments, status=1)
    assert not (tmp_path / "out").exists()


def test_missing_inputs(library, tmp_path):
    (tmp_path / "cut.npy").write_bytes((tmp_path / "scale.npy").read_bytes()[:-1])
    for argument, words in [
        ("scale=scale.npy", "missing input 'ids'"),
        ("scal=scale.npy", "did you mean 'scale'"),
        ("scale=none.npy", "'none.npy': No such file"),
        ("scale=cut.npy", "truncated"),
    ]:
        assert words in run("run", library, "--input", argument, status=1)


def test_misspelt_array(library):
    np.savez("all.npz", scale=SCALE, idz=IDS)
    printed = run("bench", library, "--input=all.npz", "--seconds=0")
    assert "'idz' is neither an input nor an output; did you mean 'ids'" in printed


def test_outputs_of_a_folder_are_not_read_as_inputs(library, tmp_path):
    outputs = dict.fromkeys("abc", TOTALS)
    folder = write_data_set(tmp_path / "set", {"ids": IDS, "scale": SCALE}, outputs)
    assert "63 246" in run("run", library, "--input", folder)


def test_raw_elements_are_not_taken_for_a_numpy_type(tmp_path):
    graph = "g (float16[2] x) => (float16[2] y) { y = Neg (x) }"
    model = write_model(tmp_path / "m.onnxtxt", graph)
    np.save("x.npy", SCALE.astype(ml_dtypes.bfloat16))
    assert "takes float16" in run("run", model, "--input=x.npy", status=1)


def test_tensor_for_an_optional_input(tmp_path):
    graph = "g (optional(float[2]) x) => (bool y) { y = OptionalHasElement (x) }"
    model = write_model(tmp_path / "m.onnxtxt", graph)
    (tmp_path / "x.pb").write_bytes(numpy_helper.from_array(SCALE).SerializeToString())
    run("run", model, "--input=x.pb", "-o", "out")
    assert np.load("out/output_0.npy")


def test_tolerances(library, tmp_path):
    inputs = {"ids": IDS, "scale": SCALE}
    folder = write_data_set(
        tmp_path / "test_data_set_0", inputs, {"totals": TOTALS + 0.5}
    )
    report = run("verify", library, folder, status=1)
    assert (
        "2 of 2 elements differ; the worst, at [0], is 63 and should be 63.5" in report
    )
    run("verify", library, folder, "--atol=0.5")
    (tmp_path / "data.json").write_text(json.dumps({"rtol": 0.01}))
    run("verify", library, tmp_path)
    run("verify", library, tmp_path, "--rtol=0", status=1)


@pytest.mark.parametrize(
    ("outputs", "words"),
    [
        ({"totals": TOTALS * np.nan}, "should be nan"),
        ({"totals": TOTALS * np.inf}, "should be inf"),
        ({"totals": TOTALS[None]}, "expected float32[1, 2]"),
        ({"totals": TOTALS.astype(float)}, "expected float64[2]"),
        ({}, "no expected outputs"),
    ],
)
def test_never_passes(library, tmp_path, outputs, words):
    folder = write_data_set(tmp_path / "set", {"ids": IDS, "scale": SCALE}, outputs)
    assert words in run("verify", library, folder, "--atol=1e30", status=1)


def test_rejected_folders(library, tmp_path):
    bad = write_data_set(tmp_path / "rejected_0", {"ids": IDS + 9, "scale": SCALE}, {})
    assert "refused: Gather 'pick'" in run("verify", library, bad)
    good = write_data_set(tmp_path / "rejected_1", {"ids": IDS, "scale": SCALE}, {})
    assert "should have refused" in run("verify", library, good, status=1)


def test_bench(library, tmp_path):
    arguments = ["--dim=seq=5", "--seconds=0", "--profile", "--trace=trace.json"]
    printed = run("bench", library, *arguments)
    assert "batch = 1, seq = 5, 1 thread" in printed
    assert "median" in printed
    totals, _, launches = printed.partition("ONNX nodes")
    assert "Gather" in totals.partition("operators")[2]
    assert "pick" in launches
    assert "pick" not in totals
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert any("pick" in event["name"] and event["dur"] > 0 for event in events)


def test_files_go_by_the_names_that_they_hold(library, tmp_path):
    write_data_set(tmp_path / "named", {"scale": SCALE, "ids": IDS}, {})
    write_data_set(tmp_path / "partly", {"scale": SCALE, "": IDS}, {})
    for folder in ("named", "partly"):
        files = [f"--input={folder}/input_{i}.pb" for i in range(2)]
        assert "63 246" in run("run", library, *files)
        assert "63 246" in run("run", library, "--input", folder)
    twice = ["--input=scale=scale.npy", "--input=named/input_0.pb"]
    assert "given twice" in run("run", library, *twice, status=1)


def test_results_of_an_earlier_run_go(tmp_path):
    graph = "g (float[n] x) => (seq(float[1]) y) { y = SplitToSequence(x) }"
    model = write_model(tmp_path / "model.onnxtxt", graph)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/output_notes.npy").touch()
    for length in (3, 1):
        np.save("x.npy", np.ones(length, np.float32))
        run("run", model, "-i", "x.npy", "-o", "out")
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["output_0_0.npy", "output_notes.npy"]
