"""The steps that have weights, or that Ingot raises to one of its own operations."""

import numpy as np
from graph import is_never_empty, is_static, need, size
from steps import binary, pick_axis, step, where


def stored_weights(g, shape, scale):
    """In float32, or narrower, with scales for the whole or along any axis."""
    if g.chance(0.7):
        return g.weights(shape, scale)
    if g.chance(0.4):
        halves = g.constant(g.rng.uniform(-scale, scale, shape), np.float16)
        return g.node("Cast", halves, to=1)
    axis = int(g.rng.integers(len(shape)))
    count = g.pick([[], [shape[axis]]])
    values = g.constant(g.rng.integers(-128, 128, shape), np.int8)
    scales = g.constant(g.rng.uniform(0.5, 1, count) * scale / 128)
    zeros = g.constant(g.rng.integers(-9, 9, count) * g.pick([0, 1]), np.int8)
    return g.node("DequantizeLinear", values, scales, zeros, axis=axis)


def quantized(g, x):
    """Sometimes rounded to 8 bits, so that a product can be made in integers."""
    if not x.exact or g.chance(0.6):
        return x
    dtype = g.pick([np.int8, np.uint8])
    zero = g.constant(g.pick([0, 3, 100]), dtype)
    scale = g.constant(g.pick([2**-5, 2**-7]))
    values = g.node("QuantizeLinear", x, scale, zero)
    return g.altered(g.node("DequantizeLinear", values, scale, zero), x, x.shape)


def scale_columns(g, name, width):
    """A chain of constants, which folds into weights only in some operand orders."""
    for _ in range(g.pick([1, 2, 3])):
        op = g.pick(["Add", "Sub", "Mul", "Div"])
        values = g.rng.uniform(0.8, 1.25, g.pick([[], [width], [width]]))
        operands = [name, g.constant(values * g.pick([1, -1]))]
        swaps = op != "Div" and g.chance(0.4)
        name = g.node(op, *operands[:: -1 if swaps else 1])
    return name


@step(5)
def dense(g, x):
    need(x.rank > 0 and is_static(x.shape[-1]) and x.shape[-1][0] > 0)
    depth, x = x.shape[-1][0], quantized(g, x)
    # Siblings are merged into one product.
    for _ in range(g.pick([1, 1, 3])):
        width = g.pick([1, 3, 16, 20, 32, 48, 80])
        name = g.node("MatMul", x, stored_weights(g, [depth, width], depth**-0.5))
        if g.chance(0.6):
            name = g.node("Add", name, g.weights([width]))
        bound = 2 * x.bound
        if g.chance(0.4):
            name, bound = scale_columns(g, name, width), 2 * bound + 4
        y = g.result(name, [*x.shape[:-1], size(width)], bound)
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
    weights = stored_weights(g, shape, np.prod(shape[1:]) ** -0.5)
    operands = [quantized(g, x), weights, g.weights([filters])]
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


@step(1)
def transposed_conv(g, x):
    need(x.rank in (3, 4) and is_never_empty(x) and is_static(x.shape[1]))
    channels, count = int(x.shape[1][0]), x.rank - 2
    filters, extent, stride = g.pick([1, 5, 16]), g.pick([2, 3, 4]), g.pick([1, 2])
    pad = (extent - 1) // 2 * g.pick([0, 1])
    weights = g.weights([channels, filters, *[extent] * count], channels**-0.5 / 2)
    name = g.node(
        "ConvTranspose", x, weights, strides=[stride] * count, pads=[pad] * 2 * count
    )
    sizes = [(d - 1) * stride + extent - 2 * pad for d in x.shape[2:]]
    return g.result(name, [x.shape[0], size(filters), *sizes], 3 * x.bound)


@step(2)
def whole_normalization(g, x):
    need(x.rank > 2 and is_never_empty(x))
    op, axis = g.pick([("LayerNormalization", -1), ("InstanceNormalization", 1)])
    need(is_static(x.shape[axis]))
    gain, bias = (g.weights([x.shape[axis][0]]) for _ in range(2))
    return g.result(g.node(op, x, gain, bias, epsilon=0.05), x.shape, 5)


@step(1)
def einsum(g, x):
    need(1 < x.rank < 5 and is_never_empty(x))
    letters = "abcd"[: x.rank]
    sizes = dict(zip(letters, x.shape, strict=True), z=np.maximum(g.new_size(), 1))
    other = [*g.rng.permutation(list(letters))[: g.pick([1, 2])], "z"]
    summed = other[0]
    kept = g.rng.permutation([letter for letter in sizes if letter != summed])
    y = g.input([sizes[letter] for letter in other])
    equation = f"{letters},{''.join(other)}->{''.join(kept)}"
    bound = x.bound * 2 * sizes[summed].max() ** 0.5
    name = g.node("Einsum", x, y, equation=equation)
    return g.result(name, [sizes[letter] for letter in kept], bound)


@step(2)
def recurrent(g, x):
    need(x.rank == 3 and is_never_empty(x) and is_static(x.shape[2]))
    op, gates = g.pick([("LSTM", 4), ("GRU", 3), ("RNN", 1)])
    direction = g.pick(["forward", "reverse", "bidirectional"])
    count, hidden = 1 + (direction == "bidirectional"), g.pick([1, 5, 16, 20])
    weights = [
        g.weights([count, gates * hidden, depth], depth**-0.5 / 2)
        for depth in (x.shape[2][0], hidden)
    ]
    bias = g.weights([count, 2 * gates * hidden])
    name = g.node(op, x, *weights, bias, direction=direction, hidden_size=hidden)
    return g.result(name, [x.shape[0], size(count), x.shape[1], size(hidden)], 1)
