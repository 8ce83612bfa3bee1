import json
import pickle
from pathlib import Path

import ingot
import ingot.backend
import numpy as np

assert np.load("results/output_0.npy").tolist() == [31, 32, 33]

report = json.loads(Path("report.json").read_text())
assert report["version"] >= 1
assert report["conditions"] == report["unsupported"] == []
for (port,), name in ((report["inputs"], "x"), (report["outputs"], "y")):
    assert (port["name"], port["type"], port["shape"]) == (name, "float32", ["n"])
assert "n" in report["flops"]["expr"]
assert {"expr", "exact", "value", "max"} <= set(report["workspace_bytes"])
assert report["weight_bytes"] >= 0

loaded = ingot.load(
    "out/libshift.so",
    threads=2,
    isa=None,
    flush_denormals=True,
    weights="out/shift.weights",
)
loaded.check_weights()
loaded.seed(1)
compiled = ingot.compile(
    "model.onnxtxt",
    dims={"n": (1, 8)},
    shapes={"x": ["n"]},
    outputs=["y"],
    cpu="native",
    options=["--werror"],
    threads=1,
)
for model in (loaded, compiled, pickle.loads(pickle.dumps(loaded))):
    assert isinstance(model, ingot.Model)
    (x,), (y,) = model.get_inputs(), model.get_outputs()
    assert (x.name, x.type, x.shape, y.name) == ("x", "tensor(float)", ["n"], "y")
    assert model.run(["y"], {"x": [1]})[0].tolist() == [31]

try:
    loaded.run(None, {"x": np.zeros(9, np.float32)})
except ingot.Error as error:
    assert error.status == 2
else:
    raise AssertionError
assert ingot.backend.supports_device("CPU")
