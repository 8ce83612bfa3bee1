"""Turns sentences into embeddings with all-MiniLM-L6-v2.

    ./dev exec python examples/embeddings/embed.py "A cat sits." "A dog runs."

The first run downloads the model (90 MB) and compiles it.
"""

import argparse

import ingot
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "The cat sleeps on the sofa.",
    "A kitten is napping on the couch.",
    "Interest rates rose again in March.",
]


def embed(sentences: list[str], threads: int) -> NDArray[np.float32]:
    """Gives a row of length 1 for each sentence."""
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(256)
    encodings = tokenizer.encode_batch(sentences)
    mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)

    path = hf_hub_download(REPOSITORY, "onnx/model.onnx")
    model = ingot.compile(path, cpu="native", threads=threads)
    (tokens,) = model.run(
        ["last_hidden_state"],
        {
            "input_ids": [encoding.ids for encoding in encodings],
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(mask),
        },
    )

    sums = np.where(mask[:, :, None], tokens, 0).sum(axis=1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description="Embeds sentences with MiniLM.")
    parser.add_argument("sentences", nargs="*", default=SENTENCES)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("-o", "--output", help="save the embeddings as .npy")
    arguments = parser.parse_args()

    embeddings = embed(arguments.sentences, arguments.threads)
    np.set_printoptions(precision=3, suppress=True, floatmode="fixed", sign=" ")
    for sentence, embedding in zip(arguments.sentences, embeddings):
        print(f"{embedding[:4]}... ({embedding.size} numbers)  {sentence}")
    print(f"cosine similarity:\n{embeddings @ embeddings.T}")
    if arguments.output:
        np.save(arguments.output, embeddings)


if __name__ == "__main__":
    main()
