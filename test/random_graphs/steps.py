"""The steps that a random graph is made of. Each extends it from a tensor."""

import numpy as np
from graph import is_never_empty, is_static, need, size
from onnx import TensorProto

STEPS = []
UNARY = [
    "Abs",
    "Atan",
    "Celu",
    "Cos",
    "Elu",
    "Erf",
    "Gelu",
    "HardSigmoid",
    "HardSwish",
    "LeakyRelu",
    "Mish",
    "Neg",
    "Relu",
    "Selu",
    "Sigmoid",
    "Sin",
    "Softplus",
    "Softsign",
    "Tanh",
]


def step(weight):
    def add(function):
        STEPS.extend([function] * weight)
        return function

    return add


def pick_axis(g, x):
    need(x.rank > 0)
    return int(g.rng.integers(x.rank))


def replace(shape, axis, *dims):
    return [*shape[:axis], *dims, *shape[axis + 1 :]]


def broadcasts_to(small, large):
    return len(small) <= len(large) and all(
        ((a == b) | (a == 1)).all()
        for a, b in zip(small[::-1], large[::-1], strict=False)
    )


def partner(g, shape):
    """An earlier tensor, an input or a constant that broadcasts to the shape."""
    earlier = [t for t in g.tensors if broadcasts_to(t.shape, shape)]
    if earlier and g.chance(0.5):
        return g.pick(earlier)
    shape = [d if g.chance(0.6) else size(1) for d in shape]
    shape = shape[g.rng.integers(len(shape) + 1) :] if g.chance(0.5) else shape
    if g.chance(0.5):
        # At some runs the size is that of the other operand, at some it is 1.
        return g.input(
            [np.where(g.rng.random(len(d)) < 0.1, 1, d).astype(np.int64) for d in shape]
        )
    fixed = [d if is_static(d) else size(1) for d in shape]
    return g.result(g.weights([d[0] for d in fixed]), fixed, 1, exact=True)


@step(4)
def unary(g, x):
    op = g.pick(UNARY)
    exact = x.exact and op in ("Abs", "Neg", "Relu")
    return g.result(g.node(op, x), x.shape, x.bound + 1, exact, exact and x.whole)


@step(7)
def binary(g, x):
    y = partner(g, x.shape)
    op = g.pick(["Add", "Add", "Sub", "Mul", "Mul", "Max", "Min", "Div"])
    bound = x.bound * y.bound if op == "Mul" else x.bound + y.bound
    exact = x.exact and y.exact
    if op == "Div":
        divisor = g.node("Add", g.node("Abs", y), g.constant(0.7))
        return g.result(g.node(op, x, divisor), x.shape, x.bound * 1.5, exact)
    operands = [x, y] if g.chance(0.7) else [y, x]
    return g.result(g.node(op, *operands), x.shape, bound, exact, x.whole and y.whole)


@step(2)
def where(g, x):
    test, other = partner(g, x.shape), partner(g, x.shape)
    need(test.exact)
    condition = g.node(g.pick(["Less", "GreaterOrEqual"]), test, g.constant(0.1))
    return g.result(
        g.node("Where", condition, x, other),
        x.shape,
        x.bound + other.bound,
        x.exact and other.exact,
    )


@step(1)
def through_integers(g, x):
    need(x.exact)
    kind = g.pick([TensorProto.INT32, TensorProto.INT64, TensorProto.INT8])
    whole = g.node("Cast", g.node("Mul", x, g.constant(4.0)), to=kind)
    if kind != TensorProto.INT8:
        three = g.node("Cast", g.integers(3), to=kind)
        whole = g.node(g.pick(["Div", "Mod", "Max", "Mul"]), whole, three)
    return g.result(g.node("Cast", whole, to=TensorProto.FLOAT), x.shape, 24)


@step(5)
def transpose(g, x):
    need(x.rank > 1)
    order = [int(axis) for axis in g.rng.permutation(x.rank)]
    return g.moved(g.node("Transpose", x, perm=order), x, [x.shape[i] for i in order])


@step(4)
def reshape(g, x):
    axis = pick_axis(g, x)
    sizes = [g.size_of(x, i) for i in range(x.rank)]
    factors = [f for f in (2, 3, 4, 8, 16) if (x.shape[axis] % f == 0).all()]
    if factors and g.chance(0.6):
        factor = g.pick(factors)
        rest = g.node("Div", sizes[axis], g.integers([factor]))
        parts = [(rest, x.shape[axis] // factor), (g.integers([factor]), size(factor))]
        names, dims = zip(*parts[:: g.pick([1, -1])], strict=True)
        sizes, shape = replace(sizes, axis, *names), replace(x.shape, axis, *dims)
    else:
        need(axis + 1 < x.rank)
        joined = g.node("Mul", sizes[axis], sizes.pop(axis + 1))
        sizes[axis] = g.integers([-1]) if is_never_empty(x) else joined
        shape = replace(x.shape, axis + 1)
        shape[axis] = x.shape[axis] * x.shape[axis + 1]
    target = g.node("Concat", *sizes, axis=0)
    zero = int(not is_never_empty(x))
    return g.moved(g.node("Reshape", x, target, allowzero=zero), x, shape)


@step(4)
def cut(g, x):
    axis = pick_axis(g, x)
    stride = g.pick([1, 1, 1, 2, 3, -1, -2])
    start, end = g.pick([(0, 1), (1, 999), (0, -1), (-1, 999), (-3, 999), (2, 18)])
    if stride < 0:
        need(x.shape[axis].min() > 0)
        start, end = g.pick([(-1, -999), (5, 0)])
    dim = np.array([len(range(n)[start:end:stride]) for n in x.shape[axis]])
    need(dim[0] > 0)
    bounds = [g.integers([value]) for value in (start, end, axis, stride)]
    return g.moved(g.node("Slice", x, *bounds), x, replace(x.shape, axis, dim))


@step(3)
def concat(g, x):
    axis = pick_axis(g, x)
    fitting = [
        t
        for t in g.tensors
        if t.rank == x.rank
        and np.array_equal(replace(t.shape, axis), replace(x.shape, axis))
    ]
    parts = [x, *(g.pick(fitting) for _ in range(g.rng.integers(3)))]
    parts.insert(g.rng.integers(2), g.input(replace(x.shape, axis, g.new_size())))
    shape = replace(x.shape, axis, sum(part.shape[axis] for part in parts))
    bound = max(part.bound for part in parts)
    return g.result(g.node("Concat", *parts, axis=axis), shape, bound)


@step(2)
def pad(g, x):
    need(x.rank > 0 and is_never_empty(x))
    mode = g.pick(["constant", "constant", "edge", "reflect"])
    most = [min(3, d.min()) if mode == "reflect" else 3 for d in x.shape] * 2
    pads = [int(g.rng.integers(n)) if g.chance(0.5) else 0 for n in most]
    fill = g.constant(g.pick([0.0, 0.0, 1.5]))
    shape = [d + pads[i] + pads[i + x.rank] for i, d in enumerate(x.shape)]
    return g.altered(g.node("Pad", x, g.integers(pads), fill, mode=mode), x, shape)


@step(2)
def gather(g, x):
    axis = pick_axis(g, x)
    least = x.shape[axis].min()
    need(least > 0)
    counts = g.pick([[], [], [1], [5], [2, 3], [18]])
    indices = g.integers(g.rng.integers(-least, least, counts))
    shape = replace(x.shape, axis, *map(size, counts))
    return g.moved(g.node("Gather", x, indices, axis=axis), x, shape)


@step(2)
def expand(g, x):
    axis = int(g.rng.integers(x.rank + 1))
    model = g.pick(g.tensors)
    source = pick_axis(g, model)
    sizes = [g.integers([1])] * (x.rank + 1)
    sizes[axis] = g.size_of(model, source)
    wider = g.node("Unsqueeze", x, g.integers([axis]))
    shape = [*x.shape[:axis], model.shape[source], *x.shape[axis:]]
    return g.moved(g.node("Expand", wider, g.node("Concat", *sizes, axis=0)), x, shape)


@step(4)
def reduce(g, x):
    need(is_never_empty(x))
    axes = sorted({pick_axis(g, x) for _ in range(g.pick([1, 1, 2]))})
    op = g.pick(["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2"])
    keep = int(g.chance(0.7))
    shape = [
        size(1) if i in axes else d
        for i, d in enumerate(x.shape)
        if keep or i not in axes
    ]
    terms = (
        np.prod([x.shape[i].max() for i in axes]) if op[-3:] in ("Sum", "eL2") else 1
    )
    return g.result(
        g.node(op, x, g.integers(axes), keepdims=keep),
        shape,
        x.bound * terms,
        exact=x.whole or (x.exact and op in ("ReduceMax", "ReduceMin")),
    )


@step(1)
def running_sum(g, x):
    axis = pick_axis(g, x)
    name = g.node("CumSum", x, g.integers(axis), reverse=g.pick([0, 1]))
    return g.result(name, x.shape, x.bound * x.shape[axis].max())


@step(1)
def clip(g, x):
    low, high = (g.constant(v) if g.chance(0.8) else "" for v in (-0.5, 0.8))
    return g.altered(g.node("Clip", x, low, high), x, x.shape)


@step(1)
def rounding(g, x):
    need(x.exact)
    return g.moved(g.node(g.pick(["Floor", "Ceil", "Round", "Sign"]), x), x, x.shape)


@step(1)
def tile(g, x):
    need(x.rank > 0)
    repeats = [g.pick([1, 1, 2, 3]) for _ in x.shape]
    shape = [d * n for d, n in zip(x.shape, repeats, strict=True)]
    return g.moved(g.node("Tile", x, g.integers(repeats)), x, shape)


@step(1)
def triangle(g, x):
    need(x.rank > 1)
    name = g.node("Trilu", x, g.integers(g.pick([-2, 0, 1])), upper=g.pick([0, 1]))
    return g.moved(name, x, x.shape)


@step(1)
def flatten(g, x):
    axis = pick_axis(g, x)
    shape = [np.prod([size(1), *p], axis=0) for p in (x.shape[:axis], x.shape[axis:])]
    return g.moved(g.node("Flatten", x, axis=axis), x, shape)


@step(1)
def largest(g, x):
    """Ties have equal values, so that the result does not depend on who wins."""
    axis = pick_axis(g, x)
    need(is_never_empty(x))
    if g.chance(0.5):
        op = g.pick(["ArgMax", "ArgMin"])
        at = g.node(op, x, axis=axis, select_last_index=g.pick([0, 1]))
        name, count = g.node("GatherElements", x, at, axis=axis), 1
    else:
        count = int(g.rng.integers(x.shape[axis].min())) + 1
        name = g.node("TopK", x, g.integers([count]), axis=axis, largest=g.pick([0, 1]))
        g.nodes[-1].output.append(g.fresh())
    return g.moved(name, x, replace(x.shape, axis, size(count)))


@step(1)
def scatter(g, x):
    need(x.rank > 0 and is_never_empty(x))
    indices = g.integers(g.rng.integers(x.shape[0].min(), size=(3, 1)))
    updates = g.input([size(3), *x.shape[1:]])
    name = g.node("ScatterND", x, indices, updates, reduction=g.pick(["add", "max"]))
    return g.result(name, x.shape, x.bound + 6)


@step(1)
def branch(g, x):
    axis = pick_axis(g, x)
    length = g.node("Gather", g.node("Shape", x), g.integers(axis))
    condition = g.node("Less", length, g.integers(g.pick([2, 6, 17])))
    with g.subgraph() as first:
        first.append(g.node("Sigmoid", x))
    with g.subgraph() as second:
        second.append(g.node("Add", x, g.node("Tanh", x)))
    name = g.node("If", condition, then_branch=first.body, else_branch=second.body)
    return g.result(name, x.shape, x.bound + 1)


@step(1)
def loop(g, x):
    """The state may be read in another order than it is written."""
    axis = pick_axis(g, x)
    need(is_never_empty(x))
    turn, going, state = (g.fresh() for _ in range(3))
    with g.subgraph(turn=turn, going=going, state=state) as outputs:
        bounds = [g.integers([value]) for value in (-1, -(10**9), axis, -1)]
        read = g.node("Slice", state, *bounds) if g.chance(0.6) else state
        outputs += [g.node("Identity", going), g.node("Sub", g.node("Sin", read), x)]
    turns = g.integers(g.pick([0, 1, 3]))
    name = g.node("Loop", turns, g.constant(True, bool), x, body=outputs.body)
    return g.result(name, x.shape, x.bound + 1)
