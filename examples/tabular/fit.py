"""Fits a pipeline that says whether a customer stays, and writes it to a file."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

random = np.random.default_rng(0)
customers = pd.DataFrame(
    {
        "plan": random.choice(["free", "pro", "team"], 2000),
        "visits": random.uniform(0, 30, 2000).astype(np.float32),
    }
)
needed = customers["plan"].map({"free": 20, "pro": 8, "team": 2})
outcome = np.where(customers["visits"] > needed, "stays", "leaves")

words = (OneHotEncoder(handle_unknown="ignore"), ["plan"])
pipeline = make_pipeline(
    make_column_transformer(words, remainder="passthrough"),
    RandomForestClassifier(20, random_state=0),
).fit(customers, outcome)
Path(sys.argv[1]).write_bytes(to_onnx(pipeline, customers[:1]).SerializeToString())
