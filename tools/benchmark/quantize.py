"""Makes MODEL_FORM.onnx from MODEL.onnx: `quantize.py FOLDER MODEL_FORM`.

Runs in the environment of export.yml, with the defaults of onnxruntime's tools.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.float16 import convert_float_to_float16


class RandomImages:
    def __init__(self) -> None:
        images = np.random.default_rng(99).standard_normal(
            (4, 1, 3, 224, 224), np.float32
        )
        self.feeds = ({"pixel_values": image} for image in images)

    def get_next(self) -> Any:
        return next(self.feeds, None)


def convert(source: Path, form: str, target: Path) -> None:
    if form == "int8":
        quantization.quantize_dynamic(source, target)
    elif form == "qdq":
        quantization.quant_pre_process(source, target, skip_symbolic_shape=True)
        quantization.quantize_static(
            target,
            target,
            RandomImages(),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
        )
    elif form == "int4":
        quantizer = MatMulNBitsQuantizer(
            onnx.load(source), block_size=32, is_symmetric=True
        )
        quantizer.process()
        onnx.save(quantizer.model.model, target)
    else:
        onnx.save(
            convert_float_to_float16(onnx.load(source), keep_io_types=True), target
        )


def main(folder: str, name: str) -> None:
    model, _, form = name.rpartition("_")
    # An interrupted run must not pass for a model.
    partial = Path(folder, f"{name}.partial.onnx")
    convert(Path(folder, f"{model}.onnx"), form, partial)
    partial.rename(Path(folder, f"{name}.onnx"))


if __name__ == "__main__":
    main(*sys.argv[1:])
