# RUN: env PYTHONPATH=%root/tools/benchmark %pytest %s
"""The benchmark on a small model. A second Ingot library stands in for a peer."""

import os
from types import SimpleNamespace
from xml.etree import ElementTree

import cliffs
import draws
import numpy as np
import onnx
import pytest
import report
from cache import BenchmarkError, Cache
from measure import Result, Settings, Timing, disagreement, measure
from rows import Row

SETTINGS = Settings(1, 3, 0.001, ["onnxruntime"], ["dynamic"], "best")


def save_model(path, activation):
    text = f"""<ir_version: 8, opset_import: ["" : 17]>
    model (float[N, 64] x, float[64, 32] w) => (float[N, 32] y) {{
      product = MatMul(x, w)
      y = {activation}(product)
    }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    return path


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    cache = Cache(tmp_path_factory.mktemp("cache"))
    ingot = cache.caller("ingot")
    library = cache.library("peer", save_model(cache.folder / "peer.onnx", "Relu"))
    peer = cache.folder / "peer"
    peer.write_text(f'#!/bin/sh\nshift\nexec "{ingot}" "{library}" "$@"\n')
    peer.chmod(0o755)
    cache.caller = {"ingot": ingot, "onnxruntime": peer}.get
    return cache


def make_row(cache, activation):
    inputs = {"w": -np.ones((64, 32), np.float32), "x": np.ones((5, 64), np.float32)}
    path = save_model(cache.folder / f"{activation}.onnx", activation)
    return Row(activation, "5x64", lambda: inputs, 1.0, path)


def test_times_each_engine_in_each_round(cache):
    result = measure(cache, make_row(cache, "Relu"), SETTINGS)
    assert [len(timing.rounds) for timing in result.timings.values()] == [3, 3]
    assert 0 < result.timings["ingot"].median < 0.01
    assert result.flops == 2 * 5 * 64 * 32


def test_refuses_outputs_that_differ(cache):
    with pytest.raises(BenchmarkError, match=r"output 0 of ingot differs .* by 64"):
        measure(cache, make_row(cache, "Abs"), SETTINGS)


def make_segmenter(second_class_score, labels):
    outputs = [np.array([1, 0, second_class_score, 1]), np.array(labels)]
    work = SimpleNamespace(mask=None)
    return SimpleNamespace(engine="engine", work=work, outputs=lambda: outputs)


def test_labels_may_differ_only_where_scores_tie():
    reference = make_segmenter(1 - 1e-7, [0, 1])
    assert disagreement(make_segmenter(1 + 1e-7, [1, 1]), reference) is None
    assert "output 1" in disagreement(make_segmenter(1 - 1e-7, [1, 1]), reference)


def test_compiles_again_when_the_runtime_changes(cache, tmp_path, monkeypatch):
    compiler = tmp_path / "bin/ingot"
    kernel = tmp_path / "share/ingot/include/ingot_runtime/kernels/tile.h"
    for path in compiler, kernel:
        path.parent.mkdir(parents=True)
        path.write_text('#!/bin/sh\necho compiled >>"$4"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("PATH", str(compiler.parent))

    def count_compiles():
        library = cache.library("counted", cache.folder / "peer.onnx")
        return len(library.read_text().split())

    assert [count_compiles(), count_compiles()] == [1, 1]
    later = kernel.stat().st_mtime + 60
    os.utime(kernel, (later, later))
    assert count_compiles() == 2


def make_result(model, in_mean, **seconds):
    timings = {name: Timing(name, rounds) for name, rounds in seconds.items()}
    return Result(model, "1x2", 1.1, in_mean, 10**6, timings)


RESULTS = [
    make_result(
        "a", True, ingot=[0.9e-3, 1e-3, 9e-3], onnxruntime=[3e-3], openvino=[2e-3]
    ),
    make_result("b<", True, ingot=[1e-6], onnxruntime=[8e-6]),
    make_result("small", False, ingot=[1e-6], onnxruntime=[1e-4]),
]


def test_table_compares_with_the_faster_peer():
    assert report.result_line(RESULTS[0], 4e9) == (
        "| a | 1x2 | 1.00 ms ±10% | 3.00 ms ±0% | 2.00 ms ±0% | **2.00** | 1.10 | 25% |"
    )
    assert "**4.00** over all 2 large rows" in report.summary(RESULTS, 1, 4e9)


def test_chart_labels_each_bar():
    words = list(ElementTree.fromstring(report.chart(RESULTS, 1)).itertext())
    assert {"b< 1x2", "8.00x", "100.00x"} <= set(words)


def test_page_keeps_its_other_sections(tmp_path):
    page = tmp_path / "page.md"
    report.update_page(page, "1 thread", "stale")
    report.update_page(page, "2 threads", "kept")
    report.update_page(page, "1 thread", "fresh")
    text = page.read_text()
    assert "stale" not in text
    assert text.index("fresh") < text.index("kept")


def test_each_family_draws_a_valid_model_and_the_same_one_again():
    for name in draws.draw_names(len(draws.FAMILIES)):
        first, again = (draws.make_draw(name, seed=1) for _ in range(2))
        assert first.model == again.model
        assert first.model.graph.output[0].type.tensor_type.elem_type, name


def test_cliffs_leave_out_short_draws_and_lead_with_the_worst():
    figures = [
        cliffs.Figure("even", "", 1e-3, 4e-3, 0.1),
        cliffs.Figure("slow", "", 4e-3, 1e-3, 0.1),
        cliffs.Figure("short", "", 4e-5, 1e-6, 2),
    ]
    lines = list(cliffs.summarize(figures))
    assert "50.0% are faster in Ingot and 1 are below 0.7" in lines[0]
    assert "workspace: short." in lines[1]
    assert lines[4:] == [figures[1].line()]
