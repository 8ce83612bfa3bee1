# RUN: %pytest %s
"""A weight is stored once, however many layers or branches read it."""

import subprocess

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from twin import Twin, floats, parse

TABLE = floats(2001, 32) / 8


def decoder(has_copy):
    """Each branch looks tokens up, and multiplies by the table and by a layer."""
    branch = """() => (float[n, 2001] logits{0}) {{
      rows{0} = Gather(table, ids)
      layer{0} = Transpose(layer)
      hidden{0} = MatMul(rows{0}, layer{0})
      active{0} = {0}(hidden{0})
      head{0} = {1}
      logits{0} = MatMul(active{0}, head{0}) }}"""
    head = "Identity(copy)" if has_copy else "Transpose(table)"
    model = parse(f"""g (int64[n] ids, bool first) => (float[n, 2001] y) {{
      y = If(first) <then_branch = t {branch.format("Tanh", head)},
                     else_branch = e {branch.format("Relu", head)}> }}""")
    weights = {"table": TABLE, "layer": floats(32, 32)}
    for name, array in (weights | ({"copy": TABLE.T} if has_copy else {})).items():
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    return model


def count_weight_bytes(model, folder):
    onnx.save(model, folder / "model.onnx")
    command = "ingot compile model.onnx -o libm.so --cpu native --weights external"
    subprocess.run(command.split(), cwd=folder, check=True)
    return next(folder.glob("*.weights")).stat().st_size


@pytest.mark.parametrize("has_copy", [False, True])
def test_a_table_serves_lookups_and_products(has_copy, tmp_path):
    model = decoder(has_copy)
    assert count_weight_bytes(model, tmp_path) < 1.05 * TABLE.nbytes
    twin = Twin(model)
    for first in True, False:
        twin.check(np.array([0, 17, 2000, -1, 1999]), first)
    twin.refuses("Gather .* index 2001", np.array([2001]), True)


def test_the_versions_for_unnamed_sizes_share_their_weights(tmp_path):
    model = parse("""g (float[?, 32] a, float[?, 32] b) => (float[?, 2001] y) {
      sum = Add(a, b)
      y = MatMul(sum, head) }""")
    model.graph.initializer.append(numpy_helper.from_array(TABLE.T, "head"))
    assert count_weight_bytes(model, tmp_path) < 1.05 * TABLE.nbytes
    twin = Twin(model)
    twin.check(floats(3, 32), floats(3, 32))
    twin.check(floats(1, 32), floats(3, 32))
