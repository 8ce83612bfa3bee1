# RUN: %pytest %s
"""Operators on strings, against onnxruntime."""

import ingot
import numpy as np
import onnx
import pytest
from comparison import CONTRIB, ML, Comparison, open_reference
from onnx import TensorProto, helper
from twin import Twin, parse

WORDS = ["", "a", "b", "A", "ab", "a\0b", "São Paulo", "größer", "漢字", "unknown", "?"]
TEXTS = [
    *WORDS,
    "The cat  sat, on the mat.",
    " É ß İı Σς ǅ  𐐀 ",
    "a,b;;c,\nab ab ab\nb",
    "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa c" * 3
    + "aab",
    "x@y.org 3.14 snake_case",
]
SIZES = {"N": 40}, {"N": 1}


def constant(*texts):
    return np.array(texts, object)


def test_lookups():
    c = Comparison()
    x, y = c.strings("N", 2, choices=WORDS), c.strings("N", 1, choices=WORDS)
    keys = [*WORDS[:-2], "a"]
    numbers = list(range(len(keys)))
    c.node(ML + "OneHotEncoder", x, cats_strings=keys)
    c.node(ML + "OneHotEncoder", y, cats_strings=WORDS[::-2])
    c.node(ML + "LabelEncoder", x, keys_strings=keys, values_int64s=numbers)
    c.node(ML + "LabelEncoder", x, keys_strings=keys, values_strings=keys[::-1])
    c.node(ML + "CategoryMapper", x, cats_strings=keys, cats_int64s=numbers)
    c.node("Equal", x, constant("", "漢字"))
    c.node("Equal", x, y)
    for operand in (x, c.input("N"), c.input("N", dtype=np.int64)):
        c.node(CONTRIB + "MurmurHash3", operand, seed=-7, positive=0)
    c.node(CONTRIB + "MurmurHash3", c.strings("N", choices=TEXTS))
    c.check(*SIZES)


def test_moving_and_joining():
    c = Comparison()
    x, y = c.strings("N", 2, choices=WORDS), c.strings("N", 1, choices=TEXTS)
    both = c.node("Concat", x, y, axis=1)
    c.node("Gather", both, np.array([2, 0]), axis=1)
    c.node("Where", c.node("Equal", y, constant("a")), constant("?!"), x)
    c.node("Transpose", both)
    joined = c.node("StringConcat", x, y)
    c.node("Equal", joined, c.node("StringConcat", y, x))
    c.node(ML + "OneHotEncoder", joined, cats_strings=["ab", "aa", ""])
    c.node("ScatterElements", x, c.integers("N", 1, high=1, dtype=np.int64), y, axis=1)
    c.check(*SIZES, {"N": 0})


def test_casts():
    c = Comparison()
    special = [1, 0.1, 1e20, np.nan, -np.inf, np.inf, 123456789, -0.0]
    for dtype in (np.float32, np.float64):
        c.node("Cast", c.input(8, dtype=dtype, make=lambda *_: special), to=8)
    for dtype in (np.int8, np.int64, np.uint64):
        c.node("Cast", c.input("N", dtype=dtype), to=8)
    for to in (1, 11):
        c.node(
            "Cast", c.strings("N", choices=["1.5", " 2", "-INF", "NaN", "1e-3"]), to=to
        )
    for to in (2, 7, 9):
        c.node("Cast", c.strings("N", choices=["1.5", "0", "300", "-1", "+4"]), to=to)
    c.check(*SIZES)


def test_normalizer_and_split():
    c = Comparison()
    x = c.strings("N", choices=TEXTS)
    for locale in ("C", "C.UTF-8"):
        for action in ("LOWER", "UPPER"):
            c.node("StringNormalizer", x, case_change_action=action, locale=locale)
    for stopwords, exact in ((["a", "GRÖßER"], 0), (["a"], 1), (TEXTS, 1)):
        c.node(
            "StringNormalizer",
            x,
            stopwords=stopwords,
            is_case_sensitive=exact,
            locale="C.UTF-8",
        )
    for options in (
        {},
        {"maxsplit": 1},
        {"delimiter": ","},
        {"delimiter": "ab", "maxsplit": 2},
    ):
        c.node("StringSplit", x, results=(0, 1), **options)
    c.check(*SIZES)


PATTERNS = [
    r"[a-zA-Z0-9_]+",
    r"\b\w\w+\b",
    r"(?i)[\p{L}]+|\d+(\.\d+)?",
    r"(?m)^\w+|b$",
    r"^a|a*b|c",
    r"(aa)*b",
    r"a|ab|\S+@\S+",
    r"\Qa,",
    r"x*",
    r"[^\x00-\x{10FFFF}]",
    ".",
]


def test_patterns():
    c = Comparison()
    x = c.strings("N", 2, choices=TEXTS)
    for i, pattern in enumerate(PATTERNS):
        options = {"mark": i % 2, "pad_value": "#", "mincharnum": 1}
        c.node(CONTRIB + "Tokenizer", x, tokenexp=pattern, **options)
        c.node("RegexFullMatch", x, pattern=pattern)
    options = {"mark": 0, "pad_value": "", "mincharnum": 2}
    c.node(CONTRIB + "Tokenizer", x, tokenexp=r"\pL+", **options)
    c.node(CONTRIB + "Tokenizer", x, separators=[" ", "[,;]+", "^a"], **options)
    c.node(CONTRIB + "Tokenizer", x, separators=[""], **options | {"mincharnum": 1})
    c.check(*SIZES)


def test_ngrams_of_words():
    c = Comparison()
    x = c.strings("N", choices=TEXTS)
    tokens = c.node(
        CONTRIB + "Tokenizer", x, tokenexp=r"\w+", mark=0, pad_value="#", mincharnum=1
    )
    c.node(
        "TfIdfVectorizer",
        tokens,
        mode="TF",
        min_gram_length=1,
        max_gram_length=2,
        max_skip_count=1,
        pool_strings=["ab", "cat", "b", "ab", "ab", "The", "sat"],
        ngram_counts=[0, 3],
        ngram_indexes=[4, 3, 2, 1, 0],
    )
    c.check(*SIZES)


def test_strings_in_control_flow():
    twin = Twin(
        """g (string[n] x, int64 count, bool which) => (string[?] y, string[?] z) {
      y = Loop(count, "", x) <body = b (int64 i, bool c, string[n] s) => (bool d, string[n] t) {
        d = Identity(c)
        digit = Cast <to = 8> (i)
        t = StringConcat(s, digit) }>
      z = If(which) <then_branch = p () => (string[n] u) { u = Identity(y) },
        else_branch = q () => (string[1] v) { v = Constant <value_strings = ["no"]> () }>
    }""",
        opset=21,
    )
    twin.check(constant("a", "é"), 3, True)
    twin.check(constant("a", "é"), 0, False)


def apply_to_map(op, key, value, **attributes):
    kind = helper.make_map_type_proto(key, helper.make_tensor_type_proto(value, []))
    node = helper.make_node(op, ["x"], ["y"], domain=ML[:-1], **attributes)
    outputs = [helper.make_empty_tensor_value_info("y")]
    graph = helper.make_graph([node], "g", [helper.make_value_info("x", kind)], outputs)
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid(ML[:-1], 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


@pytest.mark.parametrize(
    ("op", "key", "entries", "attributes"),
    [
        (
            "DictVectorizer",
            8,
            {"a": 1.5, "z": 2.0},
            {"string_vocabulary": ["b", "a", "a"]},
        ),
        ("CastMap", 7, {3: 1.5, 1: 2.25, 9: 1.0}, {"cast_to": "TO_STRING"}),
        ("CastMap", 7, {3: 1.5, 9: 1.0}, {"map_form": "SPARSE", "max_map": 5}),
    ],
)
def test_maps(op, key, entries, attributes):
    model = apply_to_map(op, key, TensorProto.FLOAT, **attributes)
    engines = (
        ingot.compile(model, cpu="native"),
        open_reference(model.SerializeToString()),
    )
    np.testing.assert_array_equal(
        *(e.run(None, {"x": entries})[0] for e in engines), strict=True
    )
    assert len({(e.get_inputs()[0].name, e.get_inputs()[0].type) for e in engines}) == 1


def test_bad_strings_are_named():
    model = """<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 1]>
    g (string[a] city, string[b] number, string[c] text) => (float[a, 1] x, int64[b] y, string[c] z) {
      x = ai.onnx.ml.OneHotEncoder <cats_strings = ["Oslo"], zeros = 0> (city)
      y = Cast <to = 7> (number)
      z = StringNormalizer <case_change_action = "LOWER"> (text)
    }"""
    twin = Twin(onnx.parser.parse_model(model))
    assert twin.run(["Oslo"], ["12"], ["É"])[2].tolist() == ["é"]
    twin.refuses(
        "OneHotEncoder.*'Rome'.*not one of the categories", ["Rome"], ["1"], [""]
    )
    for text in ("", "3x", "1\0", "1e3"):
        twin.refuses("Cast.*not a number", ["Oslo"], [text], [""])
    twin.refuses("out of range", ["Oslo"], ["9" * 30], [""])
    for data in (b"ok\xff", b"ok\xc3", b"ok\xc0\x80", b"ok\xed\xa0\x80"):
        twin.refuses("not UTF-8, from byte 2", ["Oslo"], ["1"], [data])
    twin.refuses("element 1 is None", ["Oslo", None], ["1"], [""])
    twin.refuses("not Unicode", ["\ud800"], ["1"], [""])


@pytest.mark.parametrize(
    ("pattern", "message"), [("(a", "not valid: missing"), ("[ab]*a[ab]{30}", "states")]
)
def test_bad_patterns_are_refused(pattern, message):
    graph = f'g (string[n] x) => (bool[n] y) {{ y = RegexFullMatch <pattern = "{pattern}"> (x) }}'
    with pytest.raises(ingot.Error, match=message):
        ingot.compile(parse(graph, 21))


def test_a_long_text_that_almost_matches():
    """Trying each position anew would take 10^13 steps."""
    c = Comparison()
    x = c.strings(1, choices=["a" * 5_000_000 + " x@y"])
    c.node(
        CONTRIB + "Tokenizer",
        x,
        tokenexp="([a-z][a-z])*.@y",
        mark=0,
        pad_value="",
        mincharnum=1,
    )
    c.check()
