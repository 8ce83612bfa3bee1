# RUN: %pytest %s

import re
import sys

import onnx
import pytest
from harness import ROOT, call
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

EXAMPLE = ROOT / "examples/generate"

# Says a letter for the number of tokens so far, and ends at each tenth.
DECODER = """<ir_version: 10, opset_import: ["" : 21]>
g (int64[N, S] input_ids, int64[N, T] attention_mask, int64[N, P] "past_key_values.0")
    => (float[N, S, 258] logits, int64[N, T] "present.0")
<int64 ten = {10}, int64[10] words = {257, 64, 65, 66, 67, 68, 69, 70, 71, 72},
 int64 depth = {258}, float[2] hot = {0, 1}>
{
  "present.0" = Concat<axis = 1>("past_key_values.0", input_ids)
  count = Size("present.0")
  turn = Mod(count, ten)
  word = Gather(words, turn)
  shape = Shape(input_ids)
  next = Expand(word, shape)
  logits = OneHot(next, depth, hot)
}"""


@pytest.fixture
def folder(tmp_path):
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({c: i for i, c in enumerate(letters)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    onnx.save(onnx.parser.parse_model(DECODER), tmp_path / "model.onnx")
    return tmp_path


def check_chat(*command):
    """A turn adds 19 tokens to its text, and a later one 2 more."""
    printed = call(*command, input="Hello, all of you\nAgain\n")
    assert re.sub(r"\[\d+ tokens per second]", "", printed).split() == ["fghi", "fghi"]


def test_python(folder):
    check_chat(sys.executable, EXAMPLE / "chat.py", folder)


def test_cpp(folder):
    words = call(sys.executable, EXAMPLE / "vocabulary.py", folder / "tokenizer.json")
    (folder / "vocabulary.txt").write_text(words)
    call("cmake", EXAMPLE, "-B", folder / "build", "-GNinja", f"-DFOLDER={folder}")
    call("cmake", "--build", folder / "build")
    check_chat(folder / "build/chat", folder / "vocabulary.txt")
