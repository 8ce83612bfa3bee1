"""Makes the decoder's files: `files.py FOLDER`. Runs in generation.yml's environment.

Each engine gets 4-bit blocks of 32 from its own makers' tool.
"""

import ctypes
import os
import subprocess
import sys
from pathlib import Path
from pydoc_data.topics import topics

import gguf
import llama_cpp
import numpy as np
import torch
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT_TOKENS = 1024


def write_gguf(model: torch.nn.Module, path: Path) -> None:
    config = model.config
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        weights = parameter.detach().numpy()
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbours, and transformers the halves of a head.
            halves = weights.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def quantize_gguf(source: Path, target: Path) -> None:
    options = llama_cpp.llama_model_quantize_default_params()
    options.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_0
    if llama_cpp.llama_model_quantize(
        bytes(source), bytes(target), ctypes.byref(options)
    ):
        sys.exit(f"llama.cpp cannot quantise {source}")


def main(folder: Path) -> None:
    source = snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors"])
    builder = [sys.executable, "-m", "onnxruntime_genai.models.builder"]
    options = ["-i", source, "-o", folder, "-c", folder, "-p", "int4", "-e", "cpu"]
    # Otherwise the wheels load the system's C++ library, too old for conda's PyTorch.
    environment = {**os.environ, "LD_LIBRARY_PATH": f"{sys.prefix}/lib"}
    subprocess.run([*builder, *map(str, options)], check=True, env=environment)

    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    write_gguf(model, folder / "f32.gguf")
    quantize_gguf(folder / "f32.gguf", folder / "q4_0.gguf")
    (folder / "f32.gguf").unlink()

    text = " ".join(topics["execmodel"].split())
    ids = AutoTokenizer.from_pretrained(source)(text).input_ids[:TEXT_TOKENS]
    with torch.no_grad():
        loss = model(torch.tensor([ids]), labels=torch.tensor([ids])).loss
    np.savez(folder / "text.npz", ids=ids, perplexity=loss.exp().item())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
