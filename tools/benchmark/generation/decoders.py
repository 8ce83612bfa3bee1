"""One decoder in each engine, behind the same calls."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Protocol

import ingot
import llama_cpp
import numpy as np
import onnxruntime
from numpy.typing import NDArray

Array = NDArray[Any]

CAPACITY = 2560


class Decoder(Protocol):
    def run(self, ids: Array) -> Array:
        """Appends [batch, tokens], and gives the logits after the last of each row."""

    def truncate(self, length: int) -> None: ...


class Ingot:
    def __init__(self, library: Path, threads: int) -> None:
        self.model = ingot.load(library, threads)
        self.state = self.model.new_state()

    def run(self, ids: Array) -> Array:
        mask = np.ones((len(ids), self.state.length + ids.shape[1]), np.int64)
        feed = {"input_ids": ids, "attention_mask": mask}
        logits: Array = self.model.run(None, feed, state=self.state)[0]
        return logits

    def truncate(self, length: int) -> None:
        self.state.truncate(length)


class LlamaCpp:
    """For a batch of 1, through the C API."""

    def __init__(self, path: Path, threads: int, flash_attention: bool) -> None:
        self.llama = llama_cpp.Llama(
            str(path),
            n_ctx=CAPACITY,
            n_batch=CAPACITY,
            n_threads=threads,
            n_threads_batch=threads,
            flash_attn=flash_attention,
            verbose=False,
        )

    def run(self, ids: Array) -> Array:
        tokens = (llama_cpp.llama_token * ids.size)(*ids[0])
        batch = llama_cpp.llama_batch_get_one(tokens, ids.size)
        if llama_cpp.llama_decode(self.llama.ctx, batch):
            raise RuntimeError("llama.cpp failed to decode")
        logits = llama_cpp.llama_get_logits_ith(self.llama.ctx, -1)
        return np.ctypeslib.as_array(logits, (1, self.llama.n_vocab()))

    def truncate(self, length: int) -> None:
        memory = llama_cpp.llama_get_memory(self.llama.ctx)
        llama_cpp.llama_memory_seq_rm(memory, 0, length, -1)


class OnnxRuntime:
    """Each cache is one buffer for its input and output, as in onnxruntime-genai."""

    def __init__(self, path: Path, threads: int, batch: int, capacity: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(path, options)
        self.binding = self.session.io_binding()
        self.length = 0
        self.caches = []
        config = json.loads(path.with_name("genai_config.json").read_text())
        depth = config["model"]["decoder"]["head_size"]
        for port in self.session.get_inputs():
            if port.name.startswith("past_key_values"):
                shape = (batch, port.shape[1], capacity, depth)
                cache = onnxruntime.OrtValue.ortvalue_from_numpy(np.zeros(shape, "f"))
                self.caches.append(cache)
                self.binding.bind_ortvalue_input(port.name, cache)
                present = port.name.replace("past_key_values", "present")
                self.binding.bind_ortvalue_output(present, cache)

    def run(self, ids: Array) -> Array:
        self.length += ids.shape[1]
        mask = np.ones((len(ids), self.length), np.int64)
        self.binding.bind_cpu_input("input_ids", ids)
        self.binding.bind_cpu_input("attention_mask", mask)
        self.binding.bind_output("logits")
        self.session.run_with_iobinding(self.binding)
        logits: Array = self.binding.get_outputs()[-1].numpy()[:, -1]
        return logits

    def truncate(self, length: int) -> None:
        self.length = length
