"""What each narrow mode does to real models' answers, against float32."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import ingot
import numpy as np
from cache import Cache
from huggingface_hub import hf_hub_download
from report import line
from tokenizers import Tokenizer

# Every combination is a sentence. Some verdicts are mixed on purpose, since only a
# sentence near the boundary can change its label.
SUBJECTS = [
    "The film",
    "Her second novel",
    "This restaurant",
    "The new phone",
    "Our hotel room",
]
VERDICTS = [
    "is a joy from start to finish",
    "was a waste of money",
    "is neither good nor bad",
    "has its moments",
    "is not as bad as people say",
    "does what it is supposed to do",
    "tries very hard",
    "left me with more questions than answers",
    "is much like the last one",
    "could have been worse",
]
ENDINGS = [
    ".",
    ", I suppose.",
    ", though it takes a while.",
    ", and my brother agrees.",
    " if you are in the mood.",
    ", but the price has gone up.",
]

# The suffix of the file, and the option.
MODES = {
    "`--weights-type f16`": ("", "--weights-type=f16"),
    "`--precision bf16`": ("", "--precision=bf16"),
    "`--weights-type int8`": ("", "--weights-type=int8"),
    "a dynamic int8 file": ("_int8", ""),
    "a 4-bit file": ("_int4", ""),
}


def run_sentences(
    cache: Cache, name: str, option: str, sentences: list[list[int]]
) -> tuple[Any, int]:
    """Gives a row for each sentence, and the size of the library."""
    library = cache.library(name, cache.model(name), "--cpu=native", *option.split())
    model = ingot.load(library)
    rows = []
    for sentence in sentences:
        ids = np.array([sentence])
        inputs = {
            "input_ids": ids,
            "attention_mask": ids * 0 + 1,
            "token_type_ids": ids * 0,
        }
        result = model.run(
            None, {port.name: inputs[port.name] for port in model.get_inputs()}
        )[0][0]
        rows.append(result.mean(0) if result.ndim == 2 else result)
    return np.array(rows, np.float64), library.stat().st_size


def accuracy_table(cache: Cache) -> Iterator[str]:
    # The two models share BERT's vocabulary.
    tokenizer = Tokenizer.from_file(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json")
    )
    tokenizer.no_padding()
    sentences = [
        tokenizer.encode(f"{a} {b}{c}").ids
        for a, b, c in itertools.product(SUBJECTS, VERDICTS, ENDINGS)
    ]
    yield line(
        "mode",
        "DistilBERT: size",
        f"labels changed, of {len(sentences)}",
        "largest change of probability",
        "MiniLM: size",
        "mean cosine",
        "least cosine",
    )
    yield line("---", *["--:"] * 6)

    exact = None
    for title, (suffix, option) in ({"float32": ("", "")} | MODES).items():
        logits, classifier_bytes = run_sentences(
            cache, f"distilbert{suffix}", option, sentences
        )
        vectors, encoder_bytes = run_sentences(
            cache, f"minilm{suffix}", option, sentences
        )
        positive = 1 / (1 + np.exp(logits[:, 0] - logits[:, 1]))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        exact = exact or (positive, vectors)
        cosines = (vectors * exact[1]).sum(1)
        yield line(
            title,
            f"{classifier_bytes / 1e6:.0f} MB",
            str(((positive > 0.5) != (exact[0] > 0.5)).sum()),
            f"{np.abs(positive - exact[0]).max():.3f}",
            f"{encoder_bytes / 1e6:.0f} MB",
            f"{cosines.mean():.6f}",
            f"{cosines.min():.6f}",
        )
