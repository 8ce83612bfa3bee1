"""Makes a failing graph small."""

import copy

from compare import run_reference
from generate import prune


def ending_at(graph, name):
    smaller = copy.deepcopy(graph)
    smaller.outputs = [name]
    prune(smaller)
    return smaller


def starting_at(graph, tensor):
    """The graph with an input in the place of one of its tensors."""
    values = run_reference([ending_at(graph, tensor.name)])
    smaller = copy.deepcopy(graph)
    smaller.nodes = [node for node in smaller.nodes if node.output[0] != tensor.name]
    smaller.inputs.append(smaller.declare(tensor.name, tensor.shape))
    for feed, (value,) in zip(smaller.feeds, values, strict=True):
        feed[tensor.name] = value
    prune(smaller)
    return smaller


def get_computed(graph):
    names = {node.output[0] for node in graph.nodes}
    return [tensor for tensor in graph.tensors if tensor.name in names]


def shrink(graph, fails):
    for tensor in get_computed(graph):
        if fails(smaller := ending_at(graph, tensor.name)):
            graph = smaller
            break
    for tensor in reversed(get_computed(graph)):
        is_left = any(node.output[0] == tensor.name for node in graph.nodes)
        if is_left and tensor.name not in graph.outputs:
            smaller = starting_at(graph, tensor)
            graph = smaller if fails(smaller) else graph
    return graph
