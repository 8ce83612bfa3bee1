"""A small classifier of tokens, and its training worked out in NumPy."""

import ingot
import numpy as np
import onnx
from onnx import numpy_helper

TEXT = """<ir_version: 10, opset_import: ["" : 21]>
g (int64[batch] ids) => (float[batch, 5] logits) {
  rows = Gather(table, ids)
  hidden = Tanh(rows)
  logits = Gemm <transB = 1> (hidden, "head.weight", "head.bias")
}"""
SHAPES = {"table": (11, 70), "head.weight": (5, 70), "head.bias": (5,)}


class Learner:
    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)
        self.start = {
            name: self.random.normal(0, 0.3, shape).astype(np.float32)
            for name, shape in SHAPES.items()
        }
        self.weights = {name: w.astype(np.float64) for name, w in self.start.items()}

    def model(self):
        model = onnx.parser.parse_model(TEXT)
        for name, weight in self.start.items():
            model.graph.initializer.append(numpy_helper.from_array(weight, name))
        return model

    def compile(self, optimizer, **options):
        return ingot.compile(
            self.model(),
            train="*",
            loss="cross-entropy",
            optimizer=optimizer,
            cpu="native",
            **options,
        )

    def draw(self, count, rows=4):
        """Batches of changing sizes, whose first row is ignored."""
        return [
            {
                "ids": self.random.integers(-11, 11, rows + i),
                "target": np.array([-100, *self.random.integers(5, size=rows + i - 1)]),
                "learning_rate": np.array(0.05, np.float32),
            }
            for i in range(count)
        ]

    def differentiate(self, batch):
        counts = batch["target"] != -100
        ids, labels = batch["ids"][counts], np.eye(5)[batch["target"][counts]]
        table, matrix, bias = self.weights.values()
        hidden = np.tanh(table[ids])
        chances = np.exp(hidden @ matrix.T + bias)
        chances /= chances.sum(1, keepdims=True)
        errors = (chances - labels) / len(ids)
        of_table = np.zeros_like(table)
        np.add.at(of_table, ids, errors @ matrix * (1 - hidden**2))
        loss = -(labels * np.log(chances)).sum() / len(ids)
        return loss, [of_table, errors.T @ hidden, errors.sum(0)]

    def train(self, optimizer, batches):
        """Gives the losses, and leaves the result in `weights`."""
        losses = []
        moments = [np.zeros((2, *shape)) for shape in SHAPES.values()]
        for step, batch in enumerate(batches, 1):
            loss, gradients = self.differentiate(batch)
            losses.append(loss)
            rate = float(batch["learning_rate"])
            for weight, g, (m, v) in zip(self.weights.values(), gradients, moments):
                m[:], v[:] = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
                adam = m / (1 - 0.9**step) / (np.sqrt(v / (1 - 0.999**step)) + 1e-8)
                weight *= 1 - 0.01 * rate * (optimizer == "adamw")
                weight -= rate * (g if optimizer == "sgd" else adam)
        return losses
