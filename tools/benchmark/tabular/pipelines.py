"""Trains the tabular models: `pipelines.py FOLDER`, in tabular.yml's environment.

Each gets `NAME.onnx`, `NAME.npz` with 1,000 rows that it has not seen, and the
estimator itself in `NAME.pickle`.
"""

from __future__ import annotations

import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxmltools
import pandas as pd
from lightgbm import LGBMRegressor
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

TRAINED, SCORED, FEATURES = 5000, 1000, 30


def convert(model: Any, rows: Any) -> Any:
    types = [("X", FloatTensorType([None, FEATURES]))]
    if isinstance(model, XGBClassifier):
        return onnxmltools.convert_xgboost(model, initial_types=types)
    if isinstance(model, LGBMRegressor):
        return onnxmltools.convert_lightgbm(model, initial_types=types)
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    # onnxruntime's default locale is not installed everywhere.
    options = {id(last): {"zipmap": False}, TfidfVectorizer: {"locale": "C"}}
    return to_onnx(model, rows[:1], options=options)


def train(path: Path, model: Any, rows: Any, target: Any, **options: Any) -> None:
    model.fit(rows[:TRAINED], target[:TRAINED], **options)
    scored = rows[TRAINED:]
    feed = {"X": scored}
    if isinstance(rows, pd.DataFrame):
        feed = {name: np.array([[*column]]).T for name, column in scored.items()}
        feed = {n: x.astype("f") if x.dtype.kind == "f" else x for n, x in feed.items()}
    np.savez(path, **feed)
    path.with_suffix(".pickle").write_bytes(pickle.dumps(model))
    path.with_suffix(".onnx").write_bytes(convert(model, rows).SerializeToString())


def main(folder: Path) -> None:
    random = np.random.default_rng(1)
    count = TRAINED + SCORED
    x, kind = make_classification(
        count, FEATURES, n_informative=15, n_classes=3, random_state=1
    )
    x = x.astype(np.float32)
    label, value = (
        np.array(["low", "middle", "high"])[kind],
        x[:, 0] * x[:, 1] + x[:, 2],
    )
    holed = x.copy()
    holed[random.random(x.shape) < 0.05] = np.nan
    coded = holed.copy()
    coded[:, 0] = random.integers(40, size=count)

    train(
        folder / "random_forest", RandomForestClassifier(100, random_state=1), x, label
    )
    train(folder / "xgboost", XGBClassifier(n_estimators=100, max_depth=6), holed, kind)
    deep = LGBMRegressor(n_estimators=500, num_leaves=63, verbose=-1)
    train(folder / "lightgbm_deep", deep, holed, value)
    bonus = random.integers(5, size=40)[coded[:, 0].astype(int)]
    sets = LGBMRegressor(verbose=-1)
    train(
        folder / "lightgbm_categories",
        sets,
        coded,
        value + bonus,
        categorical_feature=[0],
    )

    table = pd.DataFrame(x[:, :2], columns=["size", "rate"])
    table["region"] = random.choice(["north", "south", "east", "Île"], count)
    table["tier"] = random.choice(["basic", "plus"], count)
    prepare = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["region", "tier"]),
        (StandardScaler(), ["size", "rate"]),
    )
    forest = RandomForestClassifier(50, max_depth=6, random_state=1)
    train(folder / "string_columns", make_pipeline(prepare, forest), table, label)

    letters = [*"abcdefghiklm"]
    words = np.array(["".join(random.choice(letters, 2 + i % 7)) for i in range(2000)])
    picks = (random.zipf(1.3, (count, 20)) + 50 * kind[:, None]) % len(words)
    texts = np.array([" ".join(row).title() + "!" for row in words[picks]])
    train(
        folder / "tfidf",
        make_pipeline(TfidfVectorizer(), LogisticRegression()),
        texts,
        label,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
