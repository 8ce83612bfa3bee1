# RUN: %pytest %s
"""Memory follows what a run finds. At its bound, each of these would take terabytes."""

import numpy as np
from twin import Twin, floats

CUBE = """
  zero = Constant <value_ints = [0]> ()
  one = Constant <value_ints = [1]> ()
  column = Unsqueeze(found, one)
  pairs = Sub(column, found)
  deep = Unsqueeze(pairs, one)
  triples = Mul(deep, column)
  ranked = Softmax <axis = 0> (triples)
"""


def spikes(length, count):
    x = np.zeros(length, np.float32)
    x[:: length // count][:count] = 1 + floats(count) ** 2 / 4
    return x


def test_few_found_among_many():
    for finder in "found = Unique(x)", "m = Cast <to = 9> (x)  found = Compress(x, m)":
        twin = Twin(f"""g (float[n] x) => (float[] ranked, float[] y) {{ {finder} {CUBE}
          y = ReduceMax(ranked, zero) }}""")
        # The last outgrows what is set aside.
        for length, count in (4, 2), (3_000_000, 5), (1000, 200):
            twin.check(spikes(length, count))


def test_a_branch_gives_what_it_found():
    twin = Twin(f"""g (float[n] x, bool c) => (float[] y) {{
      y = If(c) <
        then_branch = t () => (float[] ranked) {{ found = Unique(x) {CUBE} }},
        else_branch = e () => (float[] same) {{
          axes = Constant <value_ints = [0, 1]> ()
          same = Unsqueeze(x, axes) }}> }}""")
    for taken in True, False:
        twin.check(spikes(1_000_000, 3), taken)


def test_a_loop_that_stops_early():
    twin = Twin("""g (float[n] x, int64 last) => (float[] grown, float[] items) {
      most = Size(x)
      yes = Constant <value = bool {1}> ()
      grown, items = Loop(most, yes, x) <body = b (int64 i, bool go, float[?] h)
          => (bool on, float[?] longer, float[n] item) {
        on = Less(i, last)
        longer = Concat <axis = 0> (h, x)
        turn = Cast <to = 1> (i)
        item = Add(x, turn) }> }""")
    twin.check(floats(3), 9)
    twin.check(floats(1_000_000), 2)
