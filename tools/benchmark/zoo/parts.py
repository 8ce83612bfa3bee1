"""What the zoo's models are built from, and their export."""

import io
import math
import re
from collections.abc import Callable
from typing import Any

import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

Axes = dict[int, str]
Layer = Callable[..., nn.Module]
Model = tuple[onnx.ModelProto, dict[str, NDArray[Any]]]

BATCH = {0: "N"}
SEQUENCE = {0: "N", 1: "S"}
IMAGE = {0: "N", 2: "H", 3: "W"}


class Net(nn.Module):  # type: ignore[misc]
    """A module whose forward is `fn`, which uses the modules `parts`."""

    def __init__(self, fn: Callable[..., Any], *parts: nn.Module) -> None:
        super().__init__()
        self.p, self.fn = nn.ModuleList(parts), fn

    def forward(self, *args: Tensor) -> Any:
        return self.fn(*args)


def randomize(module: nn.Module) -> None:
    """Gives every parameter a value that keeps activations near unit scale."""
    for sub in module.modules():
        for name, p in sub.named_parameters(recurse=False):
            noise = torch.randn(p.shape)
            if "Norm" in type(sub).__name__ and name == "weight":
                value = 1 + 0.2 * noise
            elif "layer_scale" in name:
                value = 0.6 + 0.2 * noise
            elif isinstance(sub, (nn.Embedding, nn.EmbeddingBag)) or re.search(
                "position|token", name
            ):
                value = 0.7 * noise
            elif p.dim() < 2:
                value = 0.2 * noise
            elif isinstance(sub, nn.modules.conv._ConvTransposeNd):
                value = noise / (p[:, 0].numel() / math.prod(sub.stride)) ** 0.5
            else:
                value = noise / p[0].numel() ** 0.5
            p.data.copy_(value)


def export(
    module: nn.Module, feed: dict[str, Tensor], axes: dict[str, Axes], opset: int = 17
) -> Model:
    """Randomize, set BatchNorm statistics from the feed, and export with the
    TorchScript exporter.
    """
    randomize(module)
    module.eval().requires_grad_(False)
    args = tuple(feed.values())
    norms = [
        m for m in module.modules() if isinstance(m, nn.modules.batchnorm._BatchNorm)
    ]
    for m in norms:
        m.momentum = 1.0
        m.train()
    result = module(*args)
    for m in norms:
        m.running_var.mul_(1.1).add_(0.02)
        m.eval()
    outputs = (
        [f"output{i}" for i in range(len(result))]
        if isinstance(result, tuple)
        else ["output"]
    )
    out = io.BytesIO()
    with torch.no_grad():
        torch.onnx.export(
            module,
            args,
            out,
            dynamo=False,
            opset_version=opset,
            input_names=list(feed),
            output_names=outputs,
            dynamic_axes=axes,
        )
    return onnx.load_from_string(out.getvalue()), {
        k: v.numpy() for k, v in feed.items()
    }


def export_image(module: nn.Module, *shape: int, axes: Axes = IMAGE) -> Model:
    return export(module, {"input": torch.randn(shape)}, {"input": axes})


def conv_bn(
    cin: int,
    cout: int,
    k: int = 1,
    stride: int = 1,
    dilation: int = 1,
    act: Layer = nn.ReLU,
) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(cin, cout, k, stride, dilation * (k // 2), dilation, bias=False),
        nn.BatchNorm2d(cout),
        act(),
    )


def residual(*layers: nn.Module) -> nn.Module:
    body = nn.Sequential(*layers)
    return Net(lambda x: x + body(x), body)
