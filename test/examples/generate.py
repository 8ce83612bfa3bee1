# RUN: %pytest %s

import runpy

import ingot
from harness import ROOT, write_model

# The next token is the sum of all tokens so far, modulo 10.
DECODER = """g (int64[N, S] input_ids, float[N, 1, P, 1] past)
    => (float[N, 1, 10] logits, float[N, 1, T, 1] present)
<int64[2] outer = {1, 3}, int64[1] time = {2}, float ten = {10},
 float[10] digits = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}>
{
  tokens = Cast<to = 1>(input_ids)
  fresh = Unsqueeze(tokens, outer)
  present = Concat<axis = 2>(past, fresh)
  sum = ReduceSum<keepdims = 0>(present, time)
  digit = Mod<fmod = 1>(sum, ten)
  hit = Equal(digit, digits)
  logits = Cast<to = 1>(hit)
}"""


def test_cache_carries_over(tmp_path):
    generate = runpy.run_path(ROOT / "examples/generate/generate.py")["generate"]
    model = ingot.compile(write_model(tmp_path / "m.onnxtxt", DECODER), cpu="native")
    assert list(generate(model, [1, 2], 4)) == [3, 6, 2, 4]
