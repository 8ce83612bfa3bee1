"""Exports what matches the patterns, each into a folder: export.py DIR PATTERN...

A folder gets `model.onnx` and a `feedN.npz` for each shape, or else `not_exported`.
"""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import hugging_face
import numpy as np
import samples
import torch
import vision
from isolated import run_each
from subject import Subject

EXPORTERS = ("dynamo", "script")


def export(subject: Subject, exporter: str, folder: Path) -> None:
    names = [f"input{i}" for i in range(len(subject.axes))]
    options: dict[str, object]
    if exporter == "dynamo":
        # Sizes that the module cannot vary become fixed.
        shapes = [dict.fromkeys(axes, torch.export.Dim.AUTO) for axes in subject.axes]
        options = {"dynamo": True, "dynamic_shapes": (shapes,) if shapes else None}
    else:
        options = {"dynamo": False, "dynamic_axes": dict(zip(names, subject.axes))}
    inputs = (subject.feeds[0],)
    torch.onnx.export(
        subject.module, inputs, folder / "model.onnx", input_names=names, **options
    )
    for i, feed in enumerate(subject.feeds):
        np.savez(folder / f"feed{i}", **{n: x.numpy() for n, x in zip(names, feed)})


def main() -> None:
    root, patterns = Path(sys.argv[1]), sys.argv[2:]
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    subjects = {
        **vision.list_subjects(),
        **hugging_face.list_subjects(),
        **samples.list_subjects(),
    }

    def draft(name: str) -> Path:
        return root / f".{name}"

    def attempt(name: str) -> None:
        shutil.rmtree(draft(name), ignore_errors=True)
        draft(name).mkdir()
        with open(draft(name) / "log", "w") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        subject, _, exporter = name.rpartition(".")
        torch.manual_seed(0)
        export(subjects[subject](), exporter, draft(name))

    # The exporters set up much on first use, which each process then inherits.
    with tempfile.TemporaryDirectory() as scratch:
        for exporter in EXPORTERS:
            export(subjects["torch.abs.0"](), exporter, Path(scratch))

    names = [f"{subject}.{exporter}" for subject in subjects for exporter in EXPORTERS]
    names = [name for name in names if any(fnmatch(name, p) for p in patterns)]
    missing = [name for name in names if not (root / name).exists()]
    for count, (name, fault) in enumerate(run_each(attempt, missing, seconds=300), 1):
        if fault:
            (draft(name) / "not_exported").write_text(fault)
        draft(name).rename(root / name)
        print(f"exported {count} of {len(missing)}: {name}", file=sys.stderr)


if __name__ == "__main__":
    main()
