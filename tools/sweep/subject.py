"""A PyTorch module to export, and what makes it small and sensitive."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn


@dataclass
class Subject:
    module: nn.Module
    # The first is traced.
    feeds: list[list[Tensor]]
    # For each input, the names of its dynamic axes.
    axes: list[dict[int, str]]


Catalogue = Mapping[str, Callable[[], Subject]]


def list_tensors(value: Any) -> Iterator[Tensor]:
    if hasattr(value, "to_legacy_cache"):
        value = value.to_legacy_cache()
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from list_tensors(part)


class Flat(nn.Module):  # type: ignore[misc]
    """Takes and gives tensors alone. `call` gets the model and the inputs."""

    def __init__(self, model: nn.Module | None, call: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        return tuple(list_tensors(self.call(self.model, *inputs)))


def drop_repeated_blocks(model: nn.Module) -> None:
    """Keeps the first two of each run of like blocks, as some alternate."""

    def describe(block: nn.Module) -> object:
        return type(block), [weight.shape for weight in block.parameters()]

    for chain in [part for part in model.modules() if type(part) is nn.Sequential]:
        for i in reversed(range(2, len(chain))):
            if describe(chain[i]) == describe(chain[i - 1]) and list(
                chain[i].children()
            ):
                del chain[i]


def randomize(subject: Subject) -> Subject:
    """Fresh models have zero gains and unfitted norms, which would hide faults."""
    model = subject.module.eval()
    norms = [
        m for m in model.modules() if isinstance(m, nn.modules.batchnorm._NormBase)
    ]
    for weight in model.parameters():
        if weight.is_floating_point() and (weight.ndim < 2 or weight.std() == 0):
            weight.data += 0.1 * torch.randn_like(weight)
    if norms := [norm for norm in norms if norm.running_var is not None]:
        for norm in norms:
            norm.train().momentum = 1.0
        model(subject.feeds[0])
        for norm in norms:
            norm.eval().running_var += 0.1 * norm.running_var.mean()
    return subject
