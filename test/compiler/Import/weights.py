# RUN: %pytest %s
"""Every way to store a weight gives the same elements."""

import ingot
import numpy as np
from onnx import TensorProto, helper, numpy_helper

TYPES = "FLOAT DOUBLE FLOAT16 BFLOAT16 FLOAT8E5M2 FLOAT4E2M1 BOOL INT2 UINT2 INT4 UINT4 INT8 UINT16 INT32 UINT32 INT64 UINT64"


def read_back(dense=(), sparse=()):
    names = [weight.name for weight in dense] + [
        weight.values.name for weight in sparse
    ]
    nodes = [
        helper.make_node("Cast", [name], [f"{name}_out"], to=TensorProto.FLOAT)
        for name in names
    ]
    outputs = [helper.make_empty_tensor_value_info(node.output[0]) for node in nodes]
    graph = helper.make_graph(nodes, "g", [], outputs, dense, sparse_initializer=sparse)
    return ingot.compile(helper.make_model(graph), cpu="native").run(None, {})


def test_raw_and_typed_fields():
    weights, expected = [], []
    for name in TYPES.split():
        element = TensorProto.DataType.Value(name)
        lowest = 0 if name[0] == "U" else -2
        # The larger size stays in the mapped file, and both end within a byte.
        for count in (7, 4099):
            values = (np.arange(count) % 4 + lowest).astype(
                helper.tensor_dtype_to_np_dtype(element)
            )
            weights.append(numpy_helper.from_array(values, f"raw_{name}_{count}"))
            weights.append(
                helper.make_tensor(f"typed_{name}_{count}", element, [count], values)
            )
            expected += [values.astype(np.float32)] * 2
    for weight, got, want in zip(weights, read_back(weights), expected):
        np.testing.assert_array_equal(got, want, weight.name)


def test_sparse():
    def make(name, indices):
        values = numpy_helper.from_array(np.float32([5, 7]), name)
        return helper.make_sparse_tensor(
            values, numpy_helper.from_array(np.int64(indices)), [2, 3]
        )

    flat, paired = read_back(
        sparse=[make("flat", [1, 5]), make("paired", [[0, 1], [1, 2]])]
    )
    assert flat.tolist() == paired.tolist() == [[0, 5, 0], [0, 0, 7]]
