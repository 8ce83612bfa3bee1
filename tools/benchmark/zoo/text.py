"""Models that read and generate text."""

from typing import Any

import torch
import torch.nn.functional as F
import transformers as tf
from torch import Tensor, nn

from .parts import (
    BATCH,
    SEQUENCE,
    Model,
    Net,
    export,
)


def llama_prefill() -> Model:
    """SmolLM-135M-shaped Llama with 2 layers on 512 tokens: causal grouped-query
    attention, rotary, SwiGLU.
    """
    config = tf.LlamaConfig(
        vocab_size=4000,
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=2,
        num_attention_heads=9,
        num_key_value_heads=3,
        use_cache=False,
        attn_implementation="eager",
    )
    net = tf.LlamaModel(config)

    def forward(ids: Tensor, mask: Tensor) -> Any:
        # The library's own way to build this mask cannot be traced.
        at = torch.arange(ids.shape[1])
        allowed = (at[None] <= at[:, None])[None, None] & mask[:, None, None].bool()
        bias = torch.where(allowed, 0.0, torch.finfo(torch.float32).min)
        return net(input_ids=ids, attention_mask=bias)[0]

    feed = {
        "input_ids": torch.randint(3, 4000, (1, 512)),
        "attention_mask": torch.ones(1, 512, dtype=torch.int64),
    }
    return export(Net(forward, net), feed, dict.fromkeys(feed, SEQUENCE))


def mamba() -> Model:
    """One Mamba mixer of width 256 on 256 tokens: causal depthwise Conv1d and a
    selective scan, which exports as a Loop.
    """
    grow, conv, select = (
        nn.Linear(256, 1024),
        nn.Conv1d(512, 512, 4, padding=3, groups=512),
        nn.Linear(512, 48),
    )
    step, shrink = nn.Linear(16, 512), nn.Linear(512, 256)
    rates = -torch.arange(1.0, 17.0).repeat(512, 1) * (0.5 + torch.rand(512, 1))

    @torch.jit.script  # type: ignore[untyped-decorator]
    def scan(x: Tensor, dt: Tensor, rates: Tensor, b: Tensor, c: Tensor) -> Tensor:
        state = torch.zeros(x.shape[0], 512, 16)
        ys = []
        for t in range(x.shape[1]):
            state = (dt[:, t, :, None] * rates).exp() * state + (dt[:, t] * x[:, t])[
                :, :, None
            ] * b[:, t, None]
            ys.append((state * c[:, t, None]).sum(2))
        return torch.stack(ys, 1)

    def forward(tokens: Tensor) -> Any:
        x, gate = grow(tokens).split(512, -1)
        x = F.silu(conv(x.transpose(1, 2))[:, :, :-3]).transpose(1, 2)
        dt, b, c = select(x).split(16, -1)
        return shrink(
            (scan(x, F.softplus(step(dt) - 3), rates, b, c) + x) * F.silu(gate)
        )

    return export(
        Net(forward, grow, conv, select, step, shrink),
        {"hidden": torch.randn(1, 256, 256)},
        {"hidden": SEQUENCE},
    )


def nucleus_sampling() -> Model:
    """Top-p filtering of 4 rows of 50257 logits: a full sort by TopK, Softmax, CumSum,
    ScatterElements.
    """

    def forward(logits: Tensor) -> Any:
        values, order = (logits / 0.8).sort(descending=True)
        chances = values.softmax(-1)
        kept = chances.masked_fill(chances.cumsum(-1) - chances > 0.9, 0.0)
        return torch.zeros_like(logits).scatter(
            1, order, kept / kept.sum(-1, keepdim=True)
        )

    return export(
        Net(forward), {"logits": 3 * torch.randn(4, 50257)}, {"logits": BATCH}
    )
