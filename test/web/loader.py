# A module and its loader, in Node and in a browser.
# REQUIRES: node
# RUN: %pytest %s

import json
import shutil
from pathlib import Path

import pytest
from browser import visit
from harness import DEMO, INPUTS, call, run, write_model

PRELUDE = """
import assert from "node:assert/strict";
import { load } from "./model.mjs";
const longs = (...numbers) => BigInt64Array.from(numbers, BigInt);
const floats = (...numbers) => Float32Array.from(numbers);
"""
CLASSIFY = """
const ids = { data: BigInt64Array.of(3n, 1n, 4n, 1n, 5n), shape: [1, 5] };
const result = [...(await load()).run({ ids }).probabilities.data];
"""
EXPECTED = pytest.approx([0.79176, 0.18614, 0.02209], abs=1e-4)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_node(model, script, *options):
    run("compile", model, "-o", "model.wasm", *options)
    Path("main.mjs").write_text(PRELUDE + script)
    return call("node", "main.mjs")


def test_small_and_self_contained():
    script = """
    const bytes = await (await import("node:fs/promises")).readFile("model.wasm");
    assert.deepEqual(WebAssembly.Module.imports(new WebAssembly.Module(bytes)), []);
    console.log(JSON.stringify(result));"""
    assert json.loads(in_node(DEMO, CLASSIFY + script)) == EXPECTED
    assert Path("model.wasm").stat().st_size < 300_000
    assert "f32x4.mul" in call("llvm-objdump", "-d", "model.wasm")


def test_external_weights():
    script = """
    const weights = await (await import("node:fs/promises")).readFile("model.weights");
    await load({ weights });
    weights[100] ^= 1;
    await assert.rejects(load({ weights }), /damaged/);
    console.log(JSON.stringify(result));"""
    printed = in_node(DEMO, CLASSIFY + script, "--weights=external")
    assert json.loads(printed) == EXPECTED


def test_bad_calls_name_the_cause():
    in_node(
        INPUTS / "lookup.onnxtxt",
        """
        const model = await load();
        const good = { ids: { data: longs(1, 3), shape: [1, 2] }, scale: floats(2) };
        const first = model.run(good);
        const refuses = (change, cause) =>
          assert.throws(() => model.run({ ...good, ...change }), cause);
        refuses({ scale: undefined }, /'scale' is missing/);
        refuses({ other: floats(1) }, /no input 'other'/);
        refuses({ scale: [2] }, /needs a Float32Array/);
        refuses({ ids: longs(1, 3) }, /needs its shape/);
        refuses({ ids: { data: longs(1), shape: [1, 2] } }, /do not fill/);
        refuses({ scale: floats(1, 2) }, /dimension 'batch'/);
        refuses({ ids: { data: longs(1, 9), shape: [1, 2] } }, /pick/);
        // The memory grows, and earlier results stay.
        const many = { data: new BigInt64Array(4e6).fill(1n), shape: [4e6, 1] };
        const large = model.run({ ids: many, scale: new Float32Array(4e6).fill(1) });
        assert.equal(large.totals.data.at(-1), 21);
        assert.deepEqual(first.rows, { data: floats(20, 22, 60, 62), shape: [1, 2, 2] });
        """,
    )


def test_a_pinned_dimension_needs_no_shape():
    script = """
    const { rows } = (await load()).run({ ids: longs(1, 2, 3), scale: floats(1) });
    assert.deepEqual(rows.shape, [1, 3, 2]);"""
    in_node(INPUTS / "lookup.onnxtxt", script, "--dim=batch=1")


def test_state():
    in_node(
        INPUTS / "tally.onnxtxt",
        """
        const model = await load(), state = model.newState();
        const step = (id) => model.run({ ids: { data: longs(id), shape: [1, 1] } }, state);
        for (let i = 0; i < 99; ++i) step(1);
        assert.deepEqual(step(2).sum.data, floats(101, 1010));
        assert.equal(state.length, 100);
        state.truncate(1);
        assert.deepEqual(step(3).sum.data, floats(4, 40));
        state.reset();
        assert.deepEqual(step(3).sum.data, floats(3, 30));
        assert.throws(() => model.run({}), /needs a state/);
        """,
        "--state=past=present",
    )


def test_sequences_and_defaults(tmp_path):
    graph = """g (seq(float[2]) parts, float[1] bias) => (seq(float[2]) more, int64[] found)
      <float[1] bias = {5}> {
      all = ConcatFromSequence<axis = 0>(parts)
      sum = Add(all, bias)
      more = SequenceInsert(parts, sum)
      found = NonZero(all)
    }"""
    in_node(
        write_model(tmp_path / "parts.onnxtxt", graph),
        """
        const parts = [{ data: floats(0, 2), shape: [2] }];
        const { more, found } = (await load()).run({ parts });
        assert.deepEqual(more, [parts[0], { data: floats(5, 7), shape: [2] }]);
        assert.deepEqual(found, { data: longs(1), shape: [1, 1] });
        """,
        "--override=bias",
    )


@pytest.mark.skipif(not shutil.which("tsc"), reason="needs TypeScript")
def test_types():
    run("compile", DEMO, "-o", "model.wasm")
    Path("main.mts").write_text(
        """import { load } from "./model.mjs";
        const model = await load();
        const ids = { data: BigInt64Array.of(3n), shape: [1, 1] };
        const result: Float32Array = model.run({ ids }).probabilities.data;
        // @ts-expect-error
        model.run({ ids: new Float32Array(1) });
        // @ts-expect-error
        model.run({ ids }).logits;
        """
    )
    call("tsc", "--strict", "--noEmit", "--module", "nodenext", "main.mts")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_browser(tmp_path):
    run("compile", DEMO, "-o", "model.wasm", "--weights=external")
    script = (
        f'const {{ load }} = await import("./model.mjs"); {CLASSIFY} return result;'
    )
    assert visit(tmp_path, script) == EXPECTED
