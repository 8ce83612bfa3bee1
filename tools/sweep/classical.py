"""Fits and converts each estimator that skl2onnx knows, and those of XGBoost, LightGBM
and CatBoost: classical.py DIR PATTERN...

A folder gets `model.onnx`, a `feedN.npz` for each number of rows and the library's own
results in `ownN.npz`, or else `not_exported`.
"""

from __future__ import annotations

import inspect
import json
import sys
import warnings
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import numpy as np
import onnx
import onnxmltools
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from skl2onnx._supported_operators import sklearn_operator_name_map
from skl2onnx.common import data_types
from sklearn import linear_model, preprocessing, tree
from sklearn.base import is_classifier, is_regressor

ROWS, FEATURES = 200, 6
random = np.random.default_rng(0)
REALS = random.gamma(4, 0.5, (ROWS, FEATURES)).astype(np.float32)
AMOUNT = REALS[:, 0] * REALS[:, 1] + REALS[:, 2] + random.random(ROWS, np.float32)
KIND = np.digitize(AMOUNT, np.quantile(AMOUNT, [0.3, 0.7]))
WORDS = np.array(["red", "green", "Blue", "grün", "teal blue"])[REALS.astype(int) % 5]
DATA = {
    "reals": REALS,
    "doubles": REALS.astype(np.float64),
    "holes": np.where(random.random(REALS.shape) < 0.1, np.nan, REALS),
    "counts": REALS.astype(np.int64),
    "words": WORDS,
    "texts": np.array([" ".join(row) for row in WORDS]),
    "labels": KIND,
    "square": REALS @ REALS.T,
    "dicts": [dict(zip(words, row.tolist())) for words, row in zip(WORDS, REALS)],
}
TARGETS = {
    "two": (KIND > 0).astype(np.int64),
    "three": KIND,
    "names": np.array(["small", "medium", "large"])[KIND],
    "amount": AMOUNT,
    "amounts": np.column_stack([AMOUNT, REALS[:, 3]]),
    "kinds": np.column_stack([KIND, KIND > 0]),
}
# The data of those that take no matrix of reals, or something else besides.
TAKES = {
    "CategoricalNB": ["counts"],
    "CountVectorizer": ["texts"],
    "DictVectorizer": ["dicts"],
    "FeatureHasher": ["words"],
    "KNNImputer": ["holes"],
    "KernelCenterer": ["square"],
    "LabelBinarizer": ["labels"],
    "LabelEncoder": ["labels"],
    "OneHotEncoder": ["counts", "words"],
    "OrdinalEncoder": ["counts", "words"],
    "SimpleImputer": ["holes"],
    "TargetEncoder": ["counts", "words"],
    "TfidfVectorizer": ["texts"],
    "HistGradientBoostingClassifier": ["holes"],
    "HistGradientBoostingRegressor": ["holes"],
}
BOOSTERS = [
    xgboost.XGBClassifier,
    xgboost.XGBRegressor,
    xgboost.XGBRFClassifier,
    xgboost.XGBRFRegressor,
    lightgbm.LGBMClassifier,
    lightgbm.LGBMRegressor,
    catboost.CatBoostClassifier,
    catboost.CatBoostRegressor,
]


def create(kind: type) -> Any:
    """With defaults, but for what has none, and what would not suit the data."""
    regresses = "Regressor" in kind.__name__
    line = linear_model.Ridge() if regresses else linear_model.LogisticRegression()
    small = tree.DecisionTreeRegressor() if regresses else tree.DecisionTreeClassifier()
    steps = [("a", preprocessing.StandardScaler()), ("b", preprocessing.Normalizer())]
    required = {
        "estimator": line,
        "estimators": [("line", line), ("tree", small)],
        "param_grid": {"C": [0.1, 1]},
        "steps": steps,
        "transformer_list": steps,
        "transformers": [(*step, [i, 3]) for i, step in enumerate(steps)],
    }
    parameters = inspect.signature(kind).parameters
    given = {
        name: required[name]
        for name, parameter in parameters.items()
        if parameter.default is parameter.empty and name in required
    }
    special: dict[str, dict[str, Any]] = {
        "CatBoost": {"verbose": 0, "allow_writing_files": False},
        "LGBM": {"verbose": -1},
        "FeatureHasher": {"input_type": "string", "n_features": 16},
        "GaussianRandomProjection": {"n_components": 3},
        "GenericUnivariateSelect": {"param": 50},
        "KBinsDiscretizer": {"encode": "onehot-dense"},
        "NearestNeighbors": {"radius": None},
        "RadiusNeighbors": {"radius": 2.0},
        "RandomTreesEmbedding": {"sparse_output": False},
        "SelectPercentile": {"percentile": 50},
        "LocalOutlierFactor": {"novelty": True},
        "SelectKBest": {"k": 3},
        "VotingClassifier": {"flatten_transform": False},
    }
    for prefix, more in special.items():
        given |= more if kind.__name__.startswith(prefix) else {}
    return kind(**given)


def convert(model: Any, x: Any, path: Path) -> None:
    library = type(model).__module__.partition(".")[0]
    if library == "catboost":
        model.save_model(str(path), format="onnx")
    elif library != "sklearn":
        types = [("X", FloatTensorType([None, FEATURES]))]
        converter = getattr(onnxmltools, f"convert_{library}")
        onnx.save(converter(model, initial_types=types), path)
    elif isinstance(x, list):
        pair = data_types.StringTensorType([1]), data_types.FloatTensorType([1])
        kinds = [("X", data_types.DictionaryType(*pair))]
        onnx.save(to_onnx(model, initial_types=kinds), path)
    else:
        # onnxruntime's default locale is not installed everywhere.
        options = {"locale": "C.UTF-8"} if x is DATA["texts"] else None
        opsets = {"": 21, "ai.onnx.ml": 3}
        onnx.save(to_onnx(model, x[:1], options=options, target_opset=opsets), path)


def export(kind: type, data: str, target: str, folder: Path) -> None:
    x, model = DATA[data], create(kind)
    model.fit(*([x] if data == "labels" else [x, TARGETS[target]]))
    convert(model, x, folder / "model.onnx")
    name = onnx.load(folder / "model.onnx").graph.input[0].name
    for i, rows in enumerate([x[:1]] if data == "dicts" else [x[:1], x[7:]]):
        feed: dict[str, Any] = {name: json.dumps(rows[0]) if data == "dicts" else rows}
        np.savez(folder / f"feed{i}", **feed)
        methods = (
            ("predict", "predict_proba")
            if hasattr(model, "predict")
            else ("transform",)
        )
        own = [getattr(model, m)(rows) for m in methods if hasattr(model, m)]
        own = [y for y in own if not isinstance(y, list)]
        np.savez(
            folder / f"own{i}",
            *(y.toarray() if hasattr(y, "toarray") else y for y in own),
        )


def list_subjects() -> Iterator[tuple[str, Callable[[Path], None]]]:
    known = {
        kind
        for kind in sklearn_operator_name_map
        if kind.__module__.startswith("sklearn")
    }
    for kind in [*sorted(known, key=lambda kind: kind.__name__), *BOOSTERS]:
        name = kind.__name__
        targets = ["three"]
        if is_classifier(create(kind)) or name.endswith("Classifier"):
            targets = ["two", "three", "names"]
        elif is_regressor(create(kind)) or name.endswith("Regressor"):
            targets = ["amount"]
        if name.startswith(("MultiOutput", "MultiTask")):
            targets = ["kinds" if "Classifier" in name else "amounts"]
        if name in ("TargetEncoder", "TunedThresholdClassifierCV"):
            targets = ["two"]
        datas = ["holes"] if kind in BOOSTERS else TAKES.get(name, ["reals"])
        variants = [(data, target) for data in datas for target in targets]
        if datas == ["reals"]:
            variants.append(("doubles", targets[-1] if len(targets) == 1 else "three"))
        library = kind.__module__.partition(".")[0]
        for variant in variants:
            yield (
                f"{library}.{name}.{'_'.join(variant)}",
                partial(export, kind, *variant),
            )


def main(root: Path, patterns: list[str]) -> None:
    warnings.simplefilter("ignore")
    for name, write in list_subjects():
        if (root / name).exists() or not any(fnmatch(name, p) for p in patterns):
            continue
        draft = root / f".{name}"
        draft.mkdir(exist_ok=True)
        np.random.seed(0)
        try:
            write(draft)
        except Exception as error:  # The converters' errors have no narrower base.
            (draft / "not_exported").write_text(repr(error))
        draft.rename(root / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
