"""Kokoro, whose audio hangs on phases that are nothing but rounding errors.

onnxruntime's own audio changes by a third between two levels of optimisation. So
the first bin's phase is compared by itself, and the audio given Ingot's spectrum.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from cases import Feed

SPECTRUM = "/decoder/decoder/generator/Concat_3_output_0"
# The magnitudes of its 11 bins come first.
FIRST_PHASE = 11
OPTIONS = [f"--outputs=waveform,{SPECTRUM}"]


class Peer:
    def __init__(self, path: Path) -> None:
        model = onnx.load(path)
        declared = onnx.helper.make_tensor_value_info(
            SPECTRUM, onnx.TensorProto.FLOAT, None
        )
        (maker,) = (node for node in model.graph.node if SPECTRUM in node.output)
        maker.output[0] = "own_spectrum"
        model.graph.input.append(declared)
        model.graph.output.append(
            onnx.helper.make_empty_tensor_value_info("own_spectrum")
        )
        self._session = onnxruntime.InferenceSession(model.SerializeToString())

    def run(self, feed: Feed, results: list[Any]) -> list[Any]:
        """What `results` should be. The spectrum is NaN if too many phases differ."""
        spectrum = results[1]
        audio, own = self._session.run(None, feed | {SPECTRUM: spectrum})
        share = np.mean(np.abs(spectrum - own)[:, FIRST_PHASE] < 0.1)
        return [audio, spectrum if share >= 0.99 else spectrum * np.nan]
