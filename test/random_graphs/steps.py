"""The steps that a random graph is made of. Each extends it from a tensor."""

import numpy as np
from graph import Graph, Unsuitable, is_never_empty, is_static, need, size
from onnx import TensorProto

STEPS = []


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
    op = g.pick(["Relu", "Tanh", "Sigmoid", "Neg", "Abs", "Erf", "HardSwish", "Elu"])
    return g.result(g.node(op, x), x.shape, x.bound)


@step(7)
def binary(g, x):
    y = partner(g, x.shape)
    op = g.pick(["Add", "Add", "Sub", "Mul", "Mul", "Max", "Min", "Div"])
    bound = x.bound * y.bound if op == "Mul" else x.bound + y.bound
    if op == "Div":
        divisor = g.node("Add", g.node("Abs", y), g.constant(0.7))
        return g.result(g.node(op, x, divisor), x.shape, x.bound * 1.5)
    operands = [x, y] if g.chance(0.7) else [y, x]
    return g.result(g.node(op, *operands), x.shape, bound)


@step(2)
def where(g, x):
    test, other = partner(g, x.shape), partner(g, x.shape)
    need(test.exact)
    condition = g.node(g.pick(["Less", "GreaterOrEqual"]), test, g.constant(0.1))
    return g.result(
        g.node("Where", condition, x, other), x.shape, x.bound + other.bound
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
    return g.moved(g.node("Pad", x, g.integers(pads), fill, mode=mode), x, shape)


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
        g.node(op, x, g.integers(axes), keepdims=keep), shape, x.bound * terms
    )


@step(1)
def running_sum(g, x):
    axis = pick_axis(g, x)
    name = g.node("CumSum", x, g.integers(axis), reverse=g.pick([0, 1]))
    return g.result(name, x.shape, x.bound * x.shape[axis].max())


@step(5)
def dense(g, x):
    need(x.rank > 0 and is_static(x.shape[-1]) and x.shape[-1][0] > 0)
    depth = x.shape[-1][0]
    # Siblings are merged into one product.
    for _ in range(g.pick([1, 1, 3])):
        width = g.pick([1, 3, 16, 20, 32, 48, 80])
        name = g.node("MatMul", x, g.weights([depth, width], depth**-0.5))
        if g.chance(0.6):
            name = g.node("Add", name, g.weights([width]))
        y = g.result(name, [*x.shape[:-1], size(width)], 2 * x.bound)
    return y


@step(3)
def product(g, x):
    need(x.rank > 1 and is_never_empty(x))
    batch = [d if g.chance(0.7) else size(1) for d in x.shape[:-2]]
    width = np.maximum(g.new_size(), 1)
    if g.chance(0.5):
        y = g.input([*batch, x.shape[-1], width])
    else:
        order = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
        y = g.node("Transpose", g.input([*batch, width, x.shape[-1]]), perm=order)
    bound = x.bound * 2 * x.shape[-1].max() ** 0.5
    return g.result(g.node("MatMul", x, y), [*x.shape[:-1], width], bound)


@step(2)
def softmax(g, x):
    axis = pick_axis(g, x)
    need(is_never_empty(x))
    if g.chance(0.6):
        op = g.pick(["Softmax", "LogSoftmax"])
        return g.result(g.node(op, x, axis=axis), x.shape, 2 * x.bound + 4)
    # Spelt out, and sometimes summed along another axis, which is no softmax.
    top = g.node("ReduceMax", x, g.integers([axis]))
    powers = g.node("Exp", g.node("Sub", x, top))
    summed = axis if g.chance(0.7) else pick_axis(g, x)
    total = g.node("ReduceSum", powers, g.integers([summed]))
    return g.result(g.node("Div", powers, total), x.shape, 1)


@step(2)
def normalize(g, x):
    need(x.rank > 0 and is_never_empty(x))
    axes = g.integers([pick_axis(g, x) if g.chance(0.3) else -1])
    centred = g.node("Sub", x, g.node("ReduceMean", x, axes))
    variance = g.node("ReduceMean", g.node("Pow", centred, g.constant(2.0)), axes)
    spread = g.node("Sqrt", g.node("Add", variance, g.constant(0.05)))
    return g.result(g.node("Div", centred, spread), x.shape, 4)


@step(2)
def gelu(g, x):
    """Half of these are near misses, which must keep their own meaning."""
    root, one, half = (
        value if g.chance(0.8) else value * 1.1 for value in (2**0.5, 1.0, 0.5)
    )
    inner = x if g.chance(0.9) else g.node("Neg", x)
    erf = g.node("Erf", g.node("Div", inner, g.constant(root)))
    factors = [x, g.node("Add", erf, g.constant(one)), g.constant(half)]
    a, b, c = (factors[i] for i in g.rng.permutation(3))
    return g.result(g.node("Mul", g.node("Mul", a, b), c), x.shape, x.bound)


@step(3)
def attention(g, q):
    need(q.rank > 1 and is_never_empty(q))
    batch = [d if g.chance(0.8) else size(1) for d in q.shape[:-2]]
    keys, width = (np.maximum(g.new_size(), 1) for _ in range(2))
    k = q if g.chance(0.3) else g.input([*batch, keys, q.shape[-1]])
    v = k if g.chance(0.3) else g.input([*batch, k.shape[-2], width])
    order = [*range(q.rank - 2), q.rank - 1, q.rank - 2]
    scores = g.node("MatMul", q, g.node("Transpose", k, perm=order))
    scale = 1 / (q.bound * q.shape[-1].max() ** 0.5)
    shape = [*q.shape[:-1], k.shape[-2]]
    scores = g.result(g.node("Mul", scores, g.constant(scale)), shape, k.bound)
    if g.chance(0.6):
        scores = g.pick([binary, where])(g, scores)
    weights = g.result(
        g.node("Softmax", scores, axis=g.pick([-1, -1, -1, -2])), shape, 1
    )
    if g.chance(0.8):
        # Another reader would keep the kernel from fusing.
        g.tensors = [t for t in g.tensors if t.shape is not scores.shape][:-1]
    return g.result(
        g.node("MatMul", weights, v), [*q.shape[:-1], v.shape[-1]], 4 * v.bound
    )


def slide(g, x, dilates=True):
    """The attributes of a window, its extents, and the sizes that it leaves."""
    need(3 <= x.rank <= 5 and is_never_empty(x))
    spatial = x.shape[2:]
    extents = [g.pick([1, 2, 3, 3])] * len(spatial)
    extents[0] = extents[0] if g.chance(0.8) else 1
    strides = [g.pick([1, 1, 2])] * len(spatial)
    dilations = [g.pick([1, 1, 1, 2]) if dilates else 1] * len(spatial)
    pads = [int(g.rng.integers(n)) if g.chance(0.3) else n // 2 for n in extents * 2]
    sizes = []
    for i, dim in enumerate(spatial):
        room = dim + pads[i] + pads[i + len(spatial)] - (extents[i] - 1) * dilations[i]
        need(room.min() > 0)
        sizes.append((room - 1) // strides[i] + 1)
    attributes = {"kernel_shape": extents, "strides": strides, "pads": pads}
    if dilates:
        attributes["dilations"] = dilations
    return attributes, extents, sizes


@step(7)
def conv(g, x):
    attributes, extents, sizes = slide(g, x)
    need(is_static(x.shape[1]))
    channels = int(x.shape[1][0])
    groups = g.pick([1, 1, 1, channels, 2 - channels % 2])
    filters = groups * g.pick([1, 1, 2] if groups > 2 else [3, 8, 16, 33])
    shape = [filters, channels // groups, *extents]
    operands = [x, g.weights(shape, np.prod(shape[1:]) ** -0.5), g.weights([filters])]
    name = g.node("Conv", *operands[: g.pick([2, 3])], group=groups, **attributes)
    if g.chance(0.4):
        terms = [g.weights([filters]) for _ in range(3)]
        variance = g.constant(g.rng.uniform(0.5, 2, filters))
        name = g.node("BatchNormalization", name, *terms, variance)
    return g.result(name, [x.shape[0], size(filters), *sizes], 2 * x.bound)


@step(2)
def pool(g, x):
    attributes, _, sizes = slide(g, x, dilates=False)
    name = g.node(g.pick(["MaxPool", "AveragePool"]), x, **attributes)
    return g.result(name, [*x.shape[:2], *sizes], x.bound)


@step(1)
def resize(g, x):
    need(x.rank == 4 and is_never_empty(x))
    mode = g.pick(["nearest", "linear"])
    name = g.node("Resize", x, "", g.constant([1, 1, 2, 2]), mode=mode)
    return g.result(name, [*x.shape[:2], 2 * x.shape[2], 2 * x.shape[3]], x.bound)


def generate(seed):
    g = Graph(seed)
    while not g.tensors:
        try:
            g.input([g.new_size() for _ in range(g.pick([1, 2, 2, 3, 3, 3, 4, 4, 4]))])
        except Unsuitable:
            continue
    x = g.tensors[0]
    steps = g.rng.integers(3, 13)
    while steps:
        source = x if g.chance(0.8) else g.pick(g.tensors)
        try:
            x = g.pick(STEPS)(g, source)
        except Unsuitable:
            continue
        if x.bound > 20:
            damped = g.node("Mul", x, g.constant(4 / x.bound))
            x = g.result(damped, x.shape, 4)
        steps -= 1
    computed = {node.output[0] for node in g.nodes}
    others = [t.name for t in g.tensors if t.name in computed and g.chance(0.12)]
    g.outputs = list(dict.fromkeys([x.name, *others]))
    prune(g)
    return g


def prune(g):
    """Drops what no output needs."""
    needed = set(g.outputs)
    for node in reversed(g.nodes):
        if node.output[0] in needed:
            needed.update(node.input)
    g.nodes = [node for node in g.nodes if node.output[0] in needed]
    g.constants = [constant for constant in g.constants if constant.name in needed]
    g.inputs = [value for value in g.inputs if value.name in needed]
    names = [value.name for value in g.inputs]
    g.feeds = [{name: feed[name] for name in names} for feed in g.feeds]
