"""Builds a page that ranks sentences with all-MiniLM-L6-v2 as one types.

./dev exec python examples/web/build.py site && python -m http.server -d site
"""

import argparse
import json
import shutil
import subprocess
from pathlib import Path

from huggingface_hub import hf_hub_download

REPOSITORY = "Xenova/all-MiniLM-L6-v2"


def main() -> None:
    parser = argparse.ArgumentParser(description="Builds the page.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder

    model = hf_hub_download(REPOSITORY, "onnx/model.onnx")
    # Weights in float16 halve the download.
    options = ["--dim=batch_size=1", "--weights-type=f16", "--weights=external"]
    output = folder / "minilm.wasm"
    subprocess.run(["ingot", "compile", model, "-o", output, *options], check=True)

    tokenizer = Path(hf_hub_download(REPOSITORY, "tokenizer.json")).read_bytes()
    vocabulary = json.loads(tokenizer)["model"]["vocab"]
    (folder / "vocabulary.json").write_text(json.dumps(vocabulary))
    for name in ("index.html", "rank.mjs", "tokenize.mjs"):
        shutil.copy(Path(__file__).with_name(name), folder)


if __name__ == "__main__":
    main()
