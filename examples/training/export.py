"""Exports one training step of a small BERT: `export.py FOLDER`.

Writes step.onnx; state.bin, its first state; and batches.txt, 20 batches with
the loss that PyTorch's own Adam reaches on each.
"""

import random
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.fx.experimental.proxy_tensor import make_fx

CHECKPOINT = "sentence-transformers/all-MiniLM-L6-v2"
STEPS = 20
RATE, BETAS, EPSILON = 1e-4, (0.9, 0.999), 1e-8

SUBJECTS = ["it", "the film", "her second novel", "the soup that we had on monday"]
VERDICTS = [
    ["dull", "a waste of time", "worse than anyone had feared", "a mess"],
    ["superb", "a real joy", "better than anyone had hoped", "well made"],
]


def make_batch(tokenizer: Any, rows: int) -> list[Tensor]:
    """Token ids, their mask, and whether each sentence is praise."""
    labels = [random.randrange(2) for _ in range(rows)]
    texts = [
        f"{random.choice(SUBJECTS)} was {random.choice(VERDICTS[label])}"
        for label in labels
    ]
    tokens = tokenizer(texts, padding=True, return_tensors="pt")
    return [tokens.input_ids, tokens.attention_mask, torch.tensor(labels)]


def compute_loss(model: Any, weights: list[Tensor], batch: list[Tensor]) -> Tensor:
    ids, mask, labels = batch
    named = dict(zip(dict(model.named_parameters()), weights))
    inputs = {
        "attention_mask": mask,
        "position_ids": torch.arange(ids.shape[1]).expand_as(ids),
        "token_type_ids": torch.zeros_like(ids),
    }
    logits = torch.func.functional_call(model, named, ids, inputs).logits
    # cross_entropy exports gradients that are too large by the batch size.
    return -logits.log_softmax(1).gather(1, labels[:, None]).mean()


def take_step(model: Any, batch: list[Tensor], state: list[Tensor]) -> list[Tensor]:
    """The state is a count, the weights, and Adam's two averages for each."""
    count, size = state[0] + 1, len(state) // 3
    weights = [tensor.detach().requires_grad_() for tensor in state[1 : 1 + size]]
    loss = compute_loss(model, weights, batch)
    gradients = torch.autograd.grad(loss, weights)

    means = [
        BETAS[0] * mean + (1 - BETAS[0]) * gradient
        for mean, gradient in zip(state[1 + size :], gradients)
    ]
    squares = [
        BETAS[1] * square + (1 - BETAS[1]) * gradient * gradient
        for square, gradient in zip(state[1 + 2 * size :], gradients)
    ]
    first, second = ((1 - beta ** count.double()).float() for beta in BETAS)
    weights = [
        weight.detach() - RATE / first * mean / ((square / second).sqrt() + EPSILON)
        for weight, mean, square in zip(weights, means, squares)
    ]
    return [loss.detach(), count, *weights, *means, *squares]


def embedding_backward(gradient: Tensor, ids: Tensor, rows: int, *_: Any) -> Tensor:
    """In operators that ONNX has. The mask keeps gradients from the padding."""
    flat = gradient.reshape(-1, gradient.shape[-1])
    table = flat.new_zeros(rows, flat.shape[1])
    return table.scatter_add(0, ids.reshape(-1, 1).expand_as(flat), flat)


def export_step(model: Any, batch: list[Tensor], folder: Path) -> None:
    names, weights = zip(*model.named_parameters())
    state = [torch.zeros(()), *(weight.detach() for weight in weights)]
    state += [torch.zeros_like(weight) for weight in weights * 2]
    (folder / "state.bin").write_bytes(b"".join(x.numpy().tobytes() for x in state))

    traced = make_fx(
        lambda batch, state: take_step(model, batch, state),
        {torch.ops.aten.embedding_dense_backward.default: embedding_backward},
        tracing_mode="symbolic",
        _allow_non_fake_inputs=True,
    )(batch, state)
    kinds = ("weight", "mean", "square")
    state_names = ["count", *(f"{kind}.{name}" for kind in kinds for name in names)]
    rows, tokens = {0: "batch"}, {0: "batch", 1: "seq"}
    torch.onnx.export(
        traced,
        (batch, state),
        folder / "step.onnx",
        input_names=["ids", "mask", "labels", *state_names],
        output_names=["loss", *(f"next.{name}" for name in state_names)],
        dynamic_shapes=([tokens, tokens, rows], [None] * len(state)),
        opset_version=20,
        dynamo=True,
        external_data=False,
        # The exporter's optimiser would delete the addition of EPSILON.
        optimize=False,
    )


def main(folder: Path) -> None:
    random.seed(0)
    torch.manual_seed(0)
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHECKPOINT)
    model = transformers.BertForSequenceClassification.from_pretrained(
        CHECKPOINT, attn_implementation="eager"
    ).eval()
    batches = [make_batch(tokenizer, 5 + step % 4) for step in range(STEPS)]
    export_step(model, batches[0], folder)

    optimizer = torch.optim.Adam(model.parameters(), RATE, BETAS, EPSILON)
    with (folder / "batches.txt").open("w") as file:
        for ids, mask, labels in batches:
            optimizer.zero_grad()
            loss = model(ids, mask, labels=labels).loss
            loss.backward()
            optimizer.step()
            numbers = torch.cat([ids.flatten(), mask.flatten(), labels])
            print(*ids.shape, loss.item(), *numbers.tolist(), file=file)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
