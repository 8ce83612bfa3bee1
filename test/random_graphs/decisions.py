"""The steps in which a last bit, an exact zero or a stray value decides a result."""

import numpy as np
from graph import Tensor, is_never_empty, is_static, need, size
from layers import scale_columns, slide
from onnx import TensorProto
from steps import partner, pick_axis, replace, step

DIVISORS = [3, 7, 9, 10, 41, 49, 255, 288]


def to_float(g, name):
    return g.node("Cast", name, to=TensorProto.FLOAT)


def exactly(g, name, shape, bound):
    return g.result(name, shape, bound, exact=True)


@step(5)
def decide(g, x):
    """Sets a quotient against a level that some of its elements reach exactly."""
    need(x.exact and is_never_empty(x))
    divisor = np.float32(g.pick(DIVISORS))
    name = x.name
    if g.chance(0.6):
        name = g.node("Mul", x, g.constant(divisor)) if x.whole else name
        name = g.node("Div", name, g.constant(divisor))
    level = g.constant(
        g.pick([0, 1, -1, np.float32(2) / divisor, np.float32(1) / divisor])
    )
    if (other := partner(g, x.shape)).exact and g.chance(0.3):
        level = other.name
    gap = g.node("Sub", *[name, level][:: g.pick([1, -1])])
    kind = g.pick(["Sign", "compare", "compare", "Sqrt", "Cast", "Floor", "TopK"])
    if kind == "compare":
        operands = (gap, g.constant(0)) if g.chance(0.5) else (name, level)
        test = g.node(g.pick(["Equal", "Less", "GreaterOrEqual"]), *operands)
        return g.result(to_float(g, test), x.shape, 1, exact=True, whole=True)
    if kind == "Sqrt":
        root = g.node("Sqrt", gap)
        name = g.node("Where", g.node("IsNaN", root), g.constant(-1), root)
    elif kind == "Cast":
        name = to_float(g, g.node("Cast", name, to=TensorProto.INT32))
    elif kind == "TopK":
        axis = pick_axis(g, x)
        count = int(g.rng.integers(x.shape[axis].min())) + 1
        g.node("TopK", gap, g.integers([count]), axis=axis, largest=g.pick([0, 1]))
        g.nodes[-1].output.append(places := g.fresh())
        shape = replace(x.shape, axis, size(count))
        return exactly(g, to_float(g, places), shape, 70)
    else:
        name = g.node(kind, gap)
    return exactly(g, name, x.shape, x.bound + 3)


def designed_weights(g, shape):
    return g.constant(g.pick([np.ones(shape), g.rng.integers(-2, 3, shape)]))


def image(g, kind=None):
    """With enough channels for Winograd's method."""
    sides = [np.minimum(np.maximum(g.new_size(), 3), 19) for _ in range(2)]
    return g.input([size(g.pick([1, 2])), size(g.pick([32, 33, 48])), *sides], kind)


def convolve(g, x, make_weights):
    filters, pad = g.pick([32, 40]), g.pick([0, 1, 1, 2])
    weights = make_weights([filters, x.shape[1][0], 3, 3])
    shape = [x.shape[0], size(filters), *(d + 2 * pad - 2 for d in x.shape[2:])]
    return g.node("Conv", x, weights, pads=[pad] * 4), shape, pad


@step(3)
def count(g, x):
    """Sums of whole numbers are exact, and so is all arithmetic on them."""
    kind = g.pick(["image", "conv", "dense", "product", "sum"])
    if kind == "image":
        x = image(g, g.pick(["mask", "whole"]))
    need(x.whole and is_never_empty(x) and x.rank > 1)
    if kind == "image":
        name, shape, _ = convolve(g, x, lambda shape: designed_weights(g, shape))
    elif kind == "conv":
        attributes, extents, sizes = slide(g, x)
        need(is_static(x.shape[1]))
        weights = designed_weights(g, [16, x.shape[1][0], *extents])
        name = g.node("Conv", x, weights, **attributes)
        shape = [x.shape[0], size(16), *sizes]
    elif kind == "dense":
        need(is_static(x.shape[-1]))
        name = g.node("MatMul", x, designed_weights(g, [x.shape[-1][0], 20]))
        name = scale_columns(g, name, 20) if g.chance(0.5) else name
        shape = [*x.shape[:-1], size(20)]
    elif kind == "product":
        factor = g.constant(g.pick(DIVISORS))
        same = g.node("Div", g.node("Mul", x, factor), factor)
        name = g.node("MatMul", same, g.input([x.shape[-1], size(5)], "whole"))
        shape = [*x.shape[:-1], size(5)]
    else:
        # Each product is rounded before it is added, so these cancel.
        axis = pick_axis(g, x)
        signs = g.node("Sign", x)
        both = g.node("Concat", signs, g.node("Neg", signs), axis=axis)
        tenths = g.node("Mul", g.node("Mul", both, g.constant(10)), g.constant(0.1))
        name = g.node("ReduceSum", tenths, g.integers([axis]))
        shape = replace(x.shape, axis, size(1))
    if g.chance(0.5):
        name = g.node("Div", name, g.constant(g.pick(DIVISORS)))
    y = exactly(g, name, shape, 8 * x.bound)
    return decide(g, y) if g.chance(0.7) else y


@step(1)
def empty_windows(g, _):
    x = image(g, "sparse")
    name, shape, _ = convolve(g, x, lambda shape: g.weights(shape, 0.06))
    test = g.node("Equal", name, g.constant(0))
    return g.result(to_float(g, test), shape, 1, exact=True, whole=True)


@step(2)
def missing_data(g, x):
    """A stray value leaves alone the outputs that do not read it."""
    stray = g.constant(g.pick([np.nan, np.inf, 1e20, -9999, 3e38]))
    is_dense = g.chance(0.3)
    if is_dense:
        need(x.rank > 1 and is_never_empty(x) and is_static(x.shape[-1]))
    else:
        x = image(g)
    axis = x.rank - 1 if is_dense else 1
    draws = g.input(replace(x.shape, axis, size(1)), "uniform")
    marked = g.node("Greater", draws, g.constant(1.9))
    lanes = g.rng.random([x.shape[axis][0], *[1] * (x.rank - 1 - axis)]) < g.pick(
        [0.05, 1]
    )
    holes = g.node("And", marked, g.constant(lanes, bool))
    spoiled = Tensor(g.node("Where", holes, stray, x), x.shape)
    if is_dense:
        name = g.node("MatMul", spoiled, g.weights([x.shape[-1][0], 20], 0.2))
        shape, covered = [*x.shape[:-1], size(20)], marked
    else:
        name, shape, pad = convolve(g, spoiled, lambda shape: g.weights(shape, 0.06))
        ones = g.constant(np.ones([1, 1, 3, 3]))
        counts = g.node("Conv", to_float(g, marked), ones, pads=[pad] * 4)
        covered = g.node("Greater", counts, g.constant(0))
    return g.result(g.node("Where", covered, g.constant(0), name), shape, 2 * x.bound)


@step(4)
def half(g, x):
    """A float16 tensor has one value, whoever reads it."""
    need(x.exact and is_never_empty(x))

    def node(op, *inputs, **attributes):
        g.halves.add(name := g.node(op, *inputs, **attributes))
        return name

    def narrow(name):
        return node("Cast", name, to=TensorProto.FLOAT16)

    name = narrow(x)
    for _ in range(g.pick([1, 2, 3])):
        op = g.pick(["Add", "Mul", "Mul", "Sub"])
        other = partner(g, x.shape)
        operand = (
            other
            if other.exact and g.chance(0.6)
            else g.constant(g.pick([0.1, 3, 7.7]))
        )
        name = node(op, name, narrow(operand))
    axis = pick_axis(g, x)
    kind = g.pick(["top", "best", "overflow", "copy", "floor"])
    if kind == "top":
        k = int(g.rng.integers(x.shape[axis].min())) + 1
        top = node("TopK", name, g.integers([k]), axis=axis)
        g.nodes[-1].output.append(g.fresh())
        last = node("Slice", top, *(g.integers([v]) for v in (k - 1, k, axis)))
        name = g.node("GreaterOrEqual", name, last)
    elif kind == "best":
        name = g.node("Equal", name, node("ReduceMax", name, g.integers([axis])))
    elif kind == "overflow":
        name = g.node("IsInf", node("Mul", name, narrow(g.constant(40000))))
    elif kind == "copy":
        doubled = node("Concat", name, narrow(x), axis=axis)
        bounds = g.integers([0]), g.size_of(x, axis), g.integers([axis])
        name = g.node("Less", name, node("Slice", doubled, *bounds))
    else:
        return exactly(g, to_float(g, node("Floor", name)), x.shape, 500)
    return g.result(to_float(g, name), x.shape, 1, exact=True, whole=True)
