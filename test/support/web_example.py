# The page ranks what is typed, and tokenises as the model's own tokenizer does.

import json
import sys

from browser import visit
from harness import ROOT, call
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

TEXT = "Naïve zyxwv's café costs $3.50 — 你好, ☃!"
SCRIPT = """
const frame = document.body.appendChild(document.createElement("iframe"));
frame.src = "index.html";
const find = (selector) => frame.contentDocument.querySelector(selector);
while (find("#status")?.textContent.startsWith("Loading") ?? true)
  await new Promise((wake) => setTimeout(wake, 100));
const best = [find("li span").textContent];
find("#query").value = "I forgot my password";
find("#query").dispatchEvent(new Event("input"));
best.push(find("li span").textContent);

const { tokenize } = await import("./tokenize.mjs");
const pieces = await (await fetch("vocabulary.json")).json();
return [best, tokenize(%s, new Map(Object.entries(pieces)))];
"""


def test_page(tmp_path):
    call(sys.executable, ROOT / "examples/web/build.py", tmp_path)
    assert (tmp_path / "minilm.wasm").stat().st_size < 300_000
    best, ids = visit(tmp_path, SCRIPT % json.dumps(TEXT))
    assert "kitten" in best[0] and "log in" in best[1]

    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json")
    tokenizer = Tokenizer.from_file(path)
    tokenizer.no_padding()
    assert ids == tokenizer.encode(TEXT).ids
