"""Models of tables and graphs."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from onnx import TensorProto, helper
from torch import Tensor, nn

from .parts import (
    BATCH,
    Model,
    Net,
    export,
)


def embedding_bag() -> Model:
    """fastText-style classifier of 256 ragged texts: nn.EmbeddingBag with offsets,
    which exports as a Loop.
    """
    bag, head = nn.EmbeddingBag(50000, 128, mode="mean"), nn.Linear(128, 20)
    lengths = torch.randint(10, 90, (256,))
    feed = {
        "ids": torch.randint(0, 50000, (int(lengths.sum()),)),
        "offsets": lengths.cumsum(0) - lengths,
    }
    return export(
        Net(lambda i, o: head(bag(i, o)).softmax(-1), bag, head),
        feed,
        {"ids": {0: "L"}, "offsets": BATCH},
    )


def graph_net() -> Model:
    """Two GraphSAGE layers and a GAT layer on 5000 nodes and 40000 edges: Gather and
    scatter-add, as PyG writes them.
    """
    own, other = ([nn.Linear(64, 64) for _ in range(2)] for _ in range(2))
    project, attend, head = nn.Linear(64, 64), nn.Linear(64, 8), nn.Linear(64, 16)

    def scatter(values: Tensor, index: Tensor, like: Tensor) -> Tensor:
        return values.new_zeros(like.shape[0], values.shape[1]).scatter_add(
            0, index[:, None].expand_as(values), values
        )

    def forward(x: Tensor, edges: Tensor) -> Any:
        source, target = edges[0], edges[1]
        degree = scatter(
            torch.ones_like(target, dtype=x.dtype)[:, None], target, x
        ).clamp(min=1)
        for a, b in zip(own, other):
            x = (
                a(x) + b(scatter(x.index_select(0, source), target, x) / degree)
            ).relu()
        h, score = project(x), attend(x)
        weight = F.leaky_relu(
            score[:, :4].index_select(0, source) + score[:, 4:].index_select(0, target),
            0.2,
        ).exp()
        weight = weight / (scatter(weight, target, x).index_select(0, target) + 1e-16)
        messages = (
            h.index_select(0, source).view(-1, 4, 16) * weight[:, :, None]
        ).view(-1, 64)
        return head(F.elu(scatter(messages, target, x)))

    feed = {"x": torch.randn(5000, 64), "edges": torch.randint(0, 5000, (2, 40000))}
    return export(
        Net(forward, *own, *other, project, attend, head),
        feed,
        {"x": {0: "V"}, "edges": {1: "E"}},
    )


def boosted_trees() -> Model:
    """500 gradient-boosted trees of depth up to 8 over 50 features, on 1000 rows:
    TreeEnsembleRegressor.
    """
    rng = np.random.default_rng(0)
    nodes, leaves = [], []
    for tree in range(500):
        depths = [0]
        for node, depth in enumerate(depths):
            if depth == 8 or (depth > 2 and rng.random() < 0.25):
                nodes.append((tree, node, 0, "LEAF", 0.0, 0, 0, 0))
                leaves.append((tree, node, 0, 0.05 * rng.standard_normal()))
            else:
                nodes.append(
                    (
                        tree,
                        node,
                        int(rng.integers(50)),
                        "BRANCH_LT",
                        0.7 * rng.standard_normal(),
                        len(depths),
                        len(depths) + 1,
                        int(rng.integers(2)),
                    )
                )
                depths += [depth + 1] * 2
    fields = (
        *("treeids", "nodeids", "featureids", "modes", "values"),
        *("truenodeids", "falsenodeids", "missing_value_tracks_true"),
    )
    attributes: dict[str, Any] = {
        f"nodes_{k}": list(v) for k, v in zip(fields, zip(*nodes))
    }
    attributes |= {
        f"target_{k}": list(v)
        for k, v in zip(("treeids", "nodeids", "ids", "weights"), zip(*leaves))
    }
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["input"],
        ["output"],
        "trees",
        domain="ai.onnx.ml",
        n_targets=1,
        base_values=[0.5],
        **attributes,
    )
    graph = helper.make_graph(
        [node],
        "boosted_trees",
        [helper.make_tensor_value_info("input", TensorProto.FLOAT, ["N", 50])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, ["N", 1])],
    )
    model = helper.make_model(
        graph,
        opset_imports=[
            helper.make_opsetid("", 17),
            helper.make_opsetid("ai.onnx.ml", 3),
        ],
        ir_version=8,
    )
    return model, {"input": rng.standard_normal((1000, 50), np.float32)}
