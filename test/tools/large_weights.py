# A library with large weights is laid out for huge pages. It must still be whole.
# RUN: %pytest %s

import os

import ingot
import numpy as np
import onnx
from harness import run


def test_library_reads_all_its_weights(tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 17]>
    lookup (int64[N] ids) => (float[N, 1000] rows) { rows = Gather(table, ids) }""")
    table = np.arange(2500 * 1000, dtype=np.float32).reshape(2500, 1000)
    model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    onnx.save(model, tmp_path / "lookup.onnx")
    library = tmp_path / "liblookup.so"
    run("compile", tmp_path / "lookup.onnx", "-o", library, "--cpu=native")

    assert os.access(library, os.X_OK)
    (rows,) = ingot.load(library).run(None, {"ids": np.arange(2500)})
    np.testing.assert_array_equal(rows, table)
