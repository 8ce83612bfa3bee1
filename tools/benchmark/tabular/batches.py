"""Times 1,000 rows from Python: `batches.py MODEL LIBRARY ROUNDS`.

Runs in tabular.yml's environment. Prints each engine's seconds as JSON, once it has
given the estimator's own answers.
"""

from __future__ import annotations

import json
import pickle
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ingot
import lleaves
import numpy as np
import onnxruntime
import tl2cgen
import treelite

Engine = Callable[[], Any]


def compile_trees(model: Path, estimator: Any, x: Any) -> dict[str, Engine]:
    """Each with its makers' advice for speed, and its library kept beside the model."""
    engines: dict[str, Engine] = {}
    if hasattr(estimator, "booster_"):
        text = model.with_suffix(".txt")
        estimator.booster_.save_model(text)
        leaves = lleaves.Model(str(text))
        leaves.compile(cache=model.with_suffix(".o"))
        wide = x.astype(np.float64)
        engines["lleaves"] = lambda: leaves.predict(wide, n_jobs=1)
        trees = treelite.frontend.from_lightgbm(estimator.booster_)
    elif hasattr(estimator, "get_booster"):
        trees = treelite.frontend.from_xgboost(estimator.get_booster())
    else:
        trees = treelite.sklearn.import_model(estimator)
    rows = tl2cgen.DMatrix(x.astype(trees.input_type), dtype=trees.input_type)
    library, notes = model.with_suffix(".so"), model.with_suffix(".json")
    if not library.exists():
        tl2cgen.annotate_branch(trees, rows, notes)
        options = {"parallel_comp": 8, "quantize": 1, "annotate_in": str(notes)}
        tl2cgen.export_lib(trees, "gcc", library, options)
    predictor = tl2cgen.Predictor(library, nthread=1)
    engines["TL2cgen"] = lambda: predictor.predict(rows)
    return engines


def main(model: Path, library: Path, rounds: int) -> None:
    feed = {
        name: x.astype(object) if x.dtype.kind == "U" else x
        for name, x in np.load(model.with_suffix(".npz")).items()
    }
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    ours, session = ingot.load(library), onnxruntime.InferenceSession(model, options)
    engines: dict[str, Engine] = {
        "ingot": lambda: ours.run(None, feed)[-1],
        "onnxruntime": lambda: session.run(None, feed)[-1],
    }
    estimator = pickle.loads(model.with_suffix(".pickle").read_bytes())
    expected = engines["onnxruntime"]()
    if not hasattr(estimator, "steps"):
        engines |= compile_trees(model, estimator, feed["X"])
        expected = getattr(estimator, "predict_proba", estimator.predict)(feed["X"])
    for name, engine in engines.items():
        np.testing.assert_allclose(
            engine().ravel(), expected.ravel(), 0, 1e-4, err_msg=name
        )

    seconds: dict[str, list[float]] = {name: [] for name in engines}
    for _ in range(rounds):
        for name, engine in engines.items():
            engine()
            start = time.perf_counter()
            engine()
            seconds[name].append(time.perf_counter() - start)
    print(json.dumps({name: statistics.median(s) for name, s in seconds.items()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
