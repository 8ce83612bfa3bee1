"""Makes the graph of a seed."""

import decisions  # noqa: F401 (it adds steps)
from graph import Graph, Unsuitable
from steps import STEPS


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
            x = g.result(damped, x.shape, 4, x.exact)
        steps -= 1
    computed = {node.output[0] for node in g.nodes}
    others = [t.name for t in g.tensors if t.name in computed and g.chance(0.12)]
    g.outputs = list(dict.fromkeys([x.name, *others]))
    prune(g)
    return g


def get_reads(node):
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from get_reads(inner)


def prune(g):
    """Drops what no output needs."""
    needed = set(g.outputs)
    for node in reversed(g.nodes):
        if needed.intersection(node.output):
            needed.update(get_reads(node))
    g.nodes = [node for node in g.nodes if needed.intersection(node.output)]
    g.constants = [constant for constant in g.constants if constant.name in needed]
    g.inputs = [value for value in g.inputs if value.name in needed]
    names = [value.name for value in g.inputs]
    g.feeds = [{name: feed[name] for name in names} for feed in g.feeds]
