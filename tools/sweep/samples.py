"""The operator samples that PyTorch ships for its own tests."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from subject import Catalogue, Flat, Subject
from torch import Tensor
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree

# Of each operator, spread evenly over its list.
SAMPLES = 3


def list_samples(operator: Any) -> list[Any]:
    supported = operator.supported_dtypes("cpu")
    for dtype in torch.float32, torch.int64, torch.bool:
        if dtype in supported:
            samples = list(operator.sample_inputs("cpu", dtype))
            return samples[len(samples) // (2 * SAMPLES) :: -(-len(samples) // SAMPLES)]
    return []


def grow(tensor: Tensor) -> Tensor:
    """Doubles each dynamic axis. The elements repeat, and so stay in their domain."""
    return tensor.repeat([2 if size > 1 else 1 for size in tensor.shape])


def make_subject(operator: Any, index: int) -> Subject:
    sample = list_samples(operator)[index]
    leaves, layout = pytree.tree_flatten(((sample.input, *sample.args), sample.kwargs))

    def call(_: None, *inputs: Tensor) -> Any:
        given = iter(inputs)
        filled = [next(given) if isinstance(x, Tensor) else x for x in leaves]
        arguments, keywords = pytree.tree_unflatten(filled, layout)
        return operator.op(*arguments, **keywords)

    feed = [x.contiguous() for x in leaves if isinstance(x, Tensor)]
    axes = [{i: f"n{n}" for i, n in enumerate(x.shape) if n > 1} for x in feed]
    return Subject(Flat(None, call).eval(), [feed, list(map(grow, feed))], axes)


def list_subjects() -> Catalogue:
    return {
        f"torch.{operator.formatted_name}.{index}": partial(
            make_subject, operator, index
        )
        for operator in op_db
        for index in range(SAMPLES)
    }
