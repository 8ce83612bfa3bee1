# RUN: %pytest %s
"""A state gives what feeding the outputs back does."""

import json
import pickle
import resource
from concurrent.futures import ThreadPoolExecutor

import ingot
import numpy as np
import onnx
import pytest
from comparison import open_reference
from harness import INPUTS, ROOT, run

TALLY = INPUTS / "tally.onnxtxt"
RANDOM = np.random.default_rng(0)
HEADER = '<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>'

# Six heads of queries share two of keys, whose cache lies transposed.
DECODER = """g (float[N, 6, S, 20] q, float[N, 2, S, 20] k, float[N, 2, S, 20] v,
   float[N, 2, 20, P] past_k, float[N, 2, P, 20] past_v)
  => (float[N, 6, S, 20] y, float[N, 2, 20, T] present_k, float[N, 2, T, 20] present_v)
<int64[1] two = {2}, int64[5] three = {1, 1, 3, 1, 1}, int64[5] split = {0, 2, 3, -1, 20},
 int64[4] merged = {0, 6, -1, 20}>
{
  earlier = Transpose<perm = [0, 1, 3, 2]>(past_k)
  keys = Concat<axis = 2>(earlier, k)
  present_k = Transpose<perm = [0, 1, 3, 2]>(keys)
  present_v = Concat<axis = 2>(past_v, v)
  grouped = Reshape(q, split)
  shared_k = Unsqueeze(present_k, two)
  shared_v = Unsqueeze(present_v, two)
  scores = MatMul(grouped, shared_k)
  weights = Softmax(scores)
  blend = MatMul(weights, shared_v)
  y = Reshape(blend, merged)
}"""

GROUPED = """g (float[N, S, 96] q, float[N, S, 32] k, float[N, S, 32] v, int64[N, T] mask,
   float[N, 2, P, 16] past_k, float[N, 2, P, 16] past_v)
  => (float[N, S, 96] y, float[N, 2, T, 16] present_k, float[N, 2, T, 16] present_v)
<int64[1] axis = {1}, int64 one = {1}>
{
  counts = ReduceSum(mask, axis)
  last = Sub(counts, one)
  lengths = Cast<to = 6>(last)
  shape = Shape(mask)
  longest = Gather(shape, one)
  total = Cast<to = 6>(longest)
  y, present_k, present_v = com.microsoft.GroupQueryAttention
    <num_heads = 6, kv_num_heads = 2>(q, k, v, past_k, past_v, lengths, total)
}"""

# As optimum merges Whisper's decoders.
MERGED = """g (float[N, S, 4] x, float[N, L, 4] audio, bool[1] use_cache,
   float[N, P, 4] past_self, float[N, E, 4] past_cross)
  => (float[N, 1, 4] y, float[N, ?, 4] present_self, float[?, ?, 4] present_cross)
<int64[1] time = {1}>
{
  y, present_self, present_cross = If(use_cache) <
    then_branch = later () => (a, grown, none) {
      grown = Concat<axis = 1>(past_self, x)
      none = Constant<value = float[0, 1, 4] {}>()
      own = ReduceSum(grown, time)
      heard = ReduceMax(past_cross, time)
      a = Add(own, heard)
    },
    else_branch = first () => (b, fresh, projected) {
      fresh = Identity(x)
      projected = Tanh(audio)
      own = ReduceSum(fresh, time)
      heard = ReduceMax(projected, time)
      b = Add(own, heard)
    }>
}"""

# The batch has no name, as in silero-vad. The two last pairs swap their contents.
RECURRENT = """g (float[1, ?, 3] x, int64[1] pick, float[1, ?, 2] h, float[3] a, float[3] b)
  => (float[?, 2] y, float[1, ?, 2] hN, float[3] aN, float[3] bN)
<float[1, 2, 3] w = {1, -2, 3, 0.5, 1, -1}, float[1, 2, 2] r = {0.5, -1, 2, 0.25},
 float one = {1}>
{
  all, hN = RNN<hidden_size = 2>(x, w, r, "", "", h)
  aN = Identity(b)
  bN = Add(a, one)
  chosen = Gather(b, pick)
  y = Mul(hN, chosen)
}""".replace("float[?, 2] y", "float[1, ?, 2] y")

WINDOW = """g (float[S] x, float[P] past) => (float sum, float[?] present)
<int64[1] from = {-4}, int64[1] to = {9223372036854775807}>
{
  all = Concat<axis = 0>(past, x)
  present = Slice(all, from, to)
  sum = ReduceSum<keepdims = 0>(all)
}"""


def values(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def parse(graph):
    return onnx.parser.parse_model(HEADER + graph)


def inspect(folder, graph, *options):
    onnx.save(parse(graph), folder / "m.onnx")
    return json.loads(run("inspect", folder / "m.onnx", "--json", *options))


def check_steps(graph, pairs, start, feeds, atol=1e-5, **options):
    """`start` holds the state's inputs, in the order of its outputs."""
    model = ingot.compile(parse(graph), state=pairs, cpu="native", **options)
    reference = open_reference(parse(graph).SerializeToString())
    state, past = model.new_state(), dict(start)
    for feed in feeds:
        want, *present = reference.run(None, feed | past)
        past |= {name: new for name, new in zip(past, present) if len(new)}
        (got,) = model.run(None, feed, state=state)
        np.testing.assert_allclose(got, want, 1e-4, atol)
    return model, state


@pytest.mark.parametrize(("kind", "atol"), [("f32", 1e-5), ("f16", 2e-2)])
def test_concatenated_cache(kind, atol):
    start = {"past_k": values(2, 2, 20, 0), "past_v": values(2, 2, 0, 20)}
    feeds = [
        {"q": values(2, 6, n, 20), "k": values(2, 2, n, 20), "v": values(2, 2, n, 20)}
        for n in (21, 1, 1, 3, 40, 1)
    ]
    options = {"options": ["--state-type", kind], "threads": 2}
    _, state = check_steps(
        DECODER, {"past*": "present*"}, start, feeds, atol, **options
    )
    assert state.length == 67


@pytest.mark.parametrize(("kind", "atol"), [("f32", 1e-5), ("f16", 5e-3)])
def test_group_query_attention_with_uneven_rows(kind, atol):
    def feed(count, lengths):
        mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
        k, v = values(2, 2, count, 32)
        return {"q": values(2, count, 96), "k": k, "v": v, "mask": mask}

    start = {"past_k": values(2, 2, 0, 16), "past_v": values(2, 2, 0, 16)}
    feeds = [feed(37, [37, 37]), *(feed(1, [38 + i, 30 + i]) for i in range(40))]
    options = ["--state-type", kind]
    check_steps(GROUPED, {"past*": "present*"}, start, feeds, atol, options=options)


def test_merged_decoder():
    start = {"past_self": values(2, 0, 4), "past_cross": values(2, 0, 4)}
    feeds = [
        {"x": values(2, n, 4), "audio": values(2, 50, 4), "use_cache": np.array([on])}
        for n, on in [(3, False), (1, True), (2, True), (4, False), (1, True)]
    ]
    _, state = check_steps(MERGED, {"past*": "present*"}, start, feeds)
    assert state.length == 5


def test_recurrent_state_survives_a_refusal():
    start = {
        "h": np.zeros((1, 5, 2), "f"),
        "a": np.zeros(3, "f"),
        "b": np.zeros(3, "f"),
    }
    feeds = [{"x": values(1, 5, 3), "pick": np.array([1])} for _ in range(5)]
    pairs = {name: f"{name}N" for name in start}
    model, state = check_steps(RECURRENT, pairs, start, feeds)
    before = pickle.dumps(state)
    with pytest.raises(ingot.Error, match="index 3"):
        model.run(None, {**feeds[0], "pick": np.array([3])}, state=state)
    with pytest.raises(ingot.Error, match="is 5 in the state, but 4"):
        model.run(None, {**feeds[0], "x": values(1, 4, 3)}, state=state)
    assert pickle.dumps(state) == before
    state.reset()
    (y,) = model.run(None, {**feeds[0], "x": values(1, 4, 3)}, state=state)
    assert y.shape == (1, 4, 2)
    assert not y.any()


def test_window_is_copied():
    feeds = [{"x": values(n)} for n in (1, 2, 3, 1, 9, 1)]
    _, state = check_steps(WINDOW, {"past": "present"}, {"past": values(0)}, feeds)
    assert state.length == 4


@pytest.mark.parametrize(
    ("graph", "in_place"),
    [(DECODER, True), (GROUPED, True), (MERGED, True), (WINDOW, False)],
    ids=["concat", "grouped", "merged", "window"],
)
def test_inspect(tmp_path, graph, in_place):
    hints = inspect(tmp_path, graph)["state_hints"]
    options = [f"--state={hint['input']}={hint['output']}" for hint in hints]
    report = inspect(tmp_path, graph, *options)
    assert len(report["outputs"]) == 1
    assert {tensor["in_place"] for tensor in report["state"]} == {in_place}
    words = "extended in place" if in_place else "copied from 'present' in each run"
    assert words in run("inspect", tmp_path / "m.onnx", *options)


@pytest.mark.parametrize(
    ("option", "status", "words"),
    [
        ("--state=pasta=present", 1, "the model's inputs are 'ids', 'past'"),
        ("--state=past=future", 1, "the model's outputs are 'sum', 'present'"),
        ("--state=past=sum", 1, "of rank 3, and 'sum' is not"),
        ("--state=p*=present", 2, "one * on each side"),
        ("--outputs=sum[0,a]", 1, "a subscript holds only integers"),
        ("--outputs=sum[0,0,0]", 1, "--outputs sum[0,0,0]"),
        ("--padding=past", 1, "inputs of shape [batch, length] are 'ids'"),
    ],
)
def test_wrong_options(option, status, words):
    assert words in run("inspect", TALLY, option, status=status)


@pytest.fixture(scope="module")
def tally():
    return ingot.compile(TALLY, state={"past": "present"}, cpu="native")


def total(model, state, *ids):
    return model.run(None, {"ids": [ids]}, state=state)[0][0, 0]


def test_copies_go_their_own_ways(tally, tmp_path):
    state = tally.new_state()
    assert total(tally, state, 1, 2, 3) == 6
    state.save(tmp_path / "saved")
    others = [state.copy(), pickle.loads(pickle.dumps(state))]
    others.append(tally.new_state(tmp_path / "saved"))
    assert total(tally, state, 3) == 9
    for other in others:
        other.truncate(2)
        assert (other.length, total(tally, other, 1)) == (2, 4)


def test_state_of_format_1_loads(tally):
    state = tally.new_state(ROOT / "test/promises/Inputs/tally.state")
    assert (state.length, total(tally, state, 1)) == (3, 7)


def test_refusals(tally, tmp_path):
    state = tally.new_state(capacity=3)
    total(tally, state, 1, 2)
    with pytest.raises(ingot.Error, match="the state is full"):
        total(tally, state, 1, 1)
    with pytest.raises(ingot.Error, match="keeps a state"):
        tally.run(None, {"ids": [[1]]})
    other = ingot.compile(parse(WINDOW), state={"past": "present"}, cpu="native")
    for stranger in (state, pickle.loads(pickle.dumps(state))):
        with pytest.raises(ingot.Error, match="belongs to another model"):
            other.run(None, {"x": values(1)}, state=stranger)
    assert total(tally, state, 3) == 6

    state.save(tmp_path / "saved")
    good = (tmp_path / "saved").read_bytes()
    for data, words in [
        (b"", "not a saved state"),
        (good[:8] + b"\2" + good[9:], "has format 2"),
        (good[:-8], "of its"),
        (good[:-1] + b"x", "damaged"),
    ]:
        (tmp_path / "saved").write_bytes(data)
        with pytest.raises(ingot.Error, match=words):
            tally.new_state(tmp_path / "saved")


def test_threads_with_their_own_states(tally):
    def count(token):
        state = tally.new_state()
        return [total(tally, state, token) for _ in range(300)][-1]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, range(4))) == [0, 300, 600, 900]


def test_command_line(tmp_path):
    np.save(tmp_path / "ids.npy", [[1, 2]])
    library = tmp_path / "libtally.so"
    run("compile", TALLY, "-o", library, "--state=past=present", "--cpu=native")
    step = ("run", library, "-i", tmp_path / "ids.npy", "--save-state", tmp_path / "s")
    assert "= 3 30" in run(*step)
    assert "= 6 60" in run(*step, "--load-state", tmp_path / "s")
    assert "median" in run(
        "bench", library, "--seconds=0", "--load-state", tmp_path / "s"
    )


def test_subscripts():
    x = values(3, 4, 5)
    model = parse("g (float[A, B, C] x) => (float[A, B, C] y) { y = Neg(x) }")
    parts = [":,-1", "1:,::-2,0", "...,1:3", "0,...,-2", "-9:2, 7:"]
    compiled = ingot.compile(model, outputs=[f"y[{p}]" for p in parts], cpu="native")
    wanted = [x[:, -1], x[1:, ::-2, 0], x[..., 1:3], x[0, ..., -2], x[-9:2, 7:]]
    for got, want in zip(compiled.run(None, {"x": x}), wanted, strict=True):
        np.testing.assert_array_equal(got, -want, strict=True)


def test_outputs_reuse_memory_that_nobody_holds():
    model = parse("g (float[N] x) => (float[N] y) { y = Neg(x) }")
    compiled = ingot.compile(model, cpu="native")
    x = np.ones(10 << 20, np.float32)
    held = [compiled.run(None, {"x": x * i})[0][::2][:5] for i in range(5)]
    compiled.run(None, {"x": x})
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for shorter in range(20, 0, -1):
        compiled.run(None, {"x": x[shorter:]})
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - faults < 100
    assert [part[0] for part in held] == [0, -1, -2, -3, -4]
