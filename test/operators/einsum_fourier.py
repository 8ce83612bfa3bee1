# RUN: %pytest %s
"""Einsum and the Fourier transforms, against NumPy through ONNX's reference."""

import ingot
import numpy as np
import pytest
from comparison import Comparison


def test_einsum():
    c = Comparison()
    for equation, *shapes in (
        ("bhqd, bhkd -> bhqk", ("N", 2, "S", 5), ("N", 2, "S", 5)),
        ("bqc,bchw->bqhw", ("N", 3, 4), ("N", 4, 2, "S")),
        ("ij,jk,kl->li", ("N", 3), (3, "S"), ("S", 2)),
        ("...ij,...jk", (2, 1, "N", 3), (4, 3, 2)),
        ("aB,c", ("N", 2), ("S",)),
        ("iij->j", ("S", "S", 3)),
        ("ij,kj->", ("N", 1), (2, "S")),
        (",i->i", (), ("S",)),
    ):
        c.node("Einsum", *(c.input(*shape) for shape in shapes), equation=equation)
    c.check({"N": 2, "S": 6}, {"N": 1, "S": 1}, reference=True)


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("ij->k", "no input has"),
        ("ijk", "applies the term 'ijk'"),
        ("i.j", "cannot read the term"),
        ("ii", "takes a diagonal"),
    ],
)
def test_bad_equations_are_refused(equation, message):
    c = Comparison()
    c.node("Einsum", c.input(2, 3), equation=equation)
    with pytest.raises(ingot.Error, match=message):
        c.compile()


def test_known_lengths():
    c = Comparison()
    for length in (1, 12, 74, 400, 2048):
        real, both = c.input("N", length, 1), c.input("N", length, 2)
        c.node("DFT", real, onesided=1, atol=1e-4)
        c.node("DFT", both, inverse=1)
    x = c.input("N", 9, 3, 2)
    c.node("DFT", x, np.int64(16), np.int64(1))
    c.node("DFT", x, np.int64(5), np.int64(-3))
    c.node("DFT", x, np.int64(15), np.int64(1), inverse=1, onesided=1)
    c.check({"N": 2}, reference=True)


def test_lengths_given_at_run_time():
    c = Comparison()
    c.node("DFT", c.input(2, "L", 1), onesided=1, atol=1e-3)
    c.node("DFT", c.input(1, "L", 2), inverse=1)
    # The last would take minutes if the work were quadratic.
    c.check(*({"L": length} for length in (1, 2, 7, 24, 2**17)), reference=True)


def test_short_time_transform():
    c = Comparison()
    signal = c.input(2, "L", 1)
    c.node("STFT", signal, np.int64(10), c.values(40), atol=1e-4)
    c.node("STFT", signal, np.int64(7), None, np.int64(16), onesided=0, atol=1e-4)
    c.check({"L": 40}, {"L": 133})
