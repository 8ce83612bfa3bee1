# RUN: %pytest %s
"""RNN, GRU and LSTM."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from twin import Twin, assert_same, floats

WIDTH, HIDDEN = 5, 19


def make_layer(op, peepholes=False, **attributes):
    count = 2 if attributes.get("direction") == "bidirectional" else 1
    rows = HIDDEN * {"RNN": 1, "GRU": 3, "LSTM": 4}[op]
    weights = {
        "w": floats(count, rows, WIDTH),
        "r": floats(count, rows, HIDDEN),
        "b": floats(count, 2 * rows),
        "p": floats(count, 3 * HIDDEN),
    }
    states = ["h", "c"] if op == "LSTM" else ["h"]
    inputs = ["x", "w", "r", "b", "lengths", *states] + ["p"] * peepholes
    outputs = ["y"] + [f"last_{state}" for state in states]

    batch_first = attributes.get("layout")
    state_shape = [None, count, HIDDEN] if batch_first else [count, None, HIDDEN]

    def declare(name, shape, kind=TensorProto.FLOAT):
        return helper.make_tensor_value_info(name, kind, shape)

    graph = helper.make_graph(
        [helper.make_node(op, inputs, outputs, hidden_size=HIDDEN, **attributes)],
        "g",
        [
            declare("x", [None, None, WIDTH]),
            declare("lengths", [None], TensorProto.INT32),
            *(declare(state, state_shape) for state in states),
        ],
        [declare(name, None) for name in outputs],
        [numpy_helper.from_array(x / 4, name) for name, x in weights.items()],
    )
    opsets = [helper.make_opsetid("", 14)]
    return Twin(helper.make_model(graph, opset_imports=opsets, ir_version=10))


def make_inputs(op, directions, lengths, steps=6):
    state = floats(directions, len(lengths), HIDDEN)
    states = [state, state[..., ::-1].copy()] if op == "LSTM" else [state]
    return floats(steps, len(lengths), WIDTH), np.int32(lengths), *states


@pytest.mark.parametrize(
    ("op", "options"),
    [
        ("RNN", {"direction": "reverse", "activations": ["Relu"], "clip": 1.5}),
        ("GRU", {"direction": "bidirectional"}),
        ("GRU", {"linear_before_reset": 1, "clip": 0.7}),
        ("LSTM", {"direction": "bidirectional", "peepholes": True}),
        ("LSTM", {"input_forget": 1, "clip": 0.7}),
        (
            "LSTM",
            {
                "activations": ["HardSigmoid", "Softsign", "ScaledTanh"],
                "activation_alpha": [0.3, 0.8],
                "activation_beta": [0.4, 1.2],
            },
        ),
    ],
)
def test_options(op, options):
    twin = make_layer(op, **options)
    directions = 2 if options.get("direction") == "bidirectional" else 1
    for lengths in ([6], [2, 6, 0, 5]):
        twin.check(*make_inputs(op, directions, lengths))
    twin.refuses("lengths from 2 to 7", *make_inputs(op, directions, [2, 7]))


def test_batch_first():
    x, lengths, h = make_inputs("GRU", 2, [3, 6, 1])
    y, last = make_layer("GRU", direction="bidirectional").run(x, lengths, h)
    twin = make_layer("GRU", direction="bidirectional", layout=1)
    assert_same(
        twin.run(x.swapaxes(0, 1), lengths, h.swapaxes(0, 1)),
        [y.transpose(2, 0, 1, 3), last.swapaxes(0, 1)],
    )
