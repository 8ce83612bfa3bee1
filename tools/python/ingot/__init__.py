"""Runs ONNX models that Ingot has compiled.

model = ingot.load("out/libbert.so")  # or ingot.compile("model.onnx")
(logits,) = model.run(None, {"input_ids": ids, "attention_mask": mask})
"""

from ._compile import compile
from ._errors import Error
from ._model import Metadata, Model, load
from ._ports import Port
from ._state import State

__all__ = ["Error", "Metadata", "Model", "Port", "State", "compile", "load"]
__version__ = "0.1.0"
