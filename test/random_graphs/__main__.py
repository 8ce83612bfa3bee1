"""Compiles seeded random graphs, and compares their results with onnxruntime's.

A graph that fails is shrunk, and saved as a case for `ingot verify`.
"""

import argparse
import sys
from pathlib import Path

import onnx
from compare import find_fault, run_reference
from generate import generate
from graph import make_model
from shrink import shrink

# Graphs share a model, which spreads the fixed cost of a compile.
GRAPHS_PER_MODEL = 10


def save(graph, folder):
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(make_model([graph]), folder / "model.onnx")
    for run, outputs in enumerate(run_reference([graph])):
        data = folder / f"test_data_set_{run}"
        data.mkdir(exist_ok=True)
        named = {
            "input": graph.feeds[run].items(),
            "output": zip(graph.outputs, outputs, strict=True),
        }
        for kind, tensors in named.items():
            for i, (name, value) in enumerate(tensors):
                proto = onnx.numpy_helper.from_array(value, name)
                onnx.save_tensor(proto, data / f"{kind}_{i}.pb")


def find_failures(graphs, thorough):
    """The smallest groups of the graphs that fail, each with its fault."""
    fault = find_fault(graphs, thorough)
    if not fault or len(graphs) == 1:
        return [(graphs, fault)] if fault else []
    halves = graphs[: len(graphs) // 2], graphs[len(graphs) // 2 :]
    found = [failure for half in halves for failure in find_failures(half, thorough)]
    return found or [(graphs, fault)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--save", type=Path, help="a folder for the shrunk failures")
    parser.add_argument(
        "--thorough",
        action="store_true",
        help="run every instruction set, and the unoptimised build too",
    )
    options = parser.parse_args()

    failed = 0
    seeds = range(options.first, options.first + options.count)
    for start in range(0, len(seeds), GRAPHS_PER_MODEL):
        batch = [generate(seed) for seed in seeds[start : start + GRAPHS_PER_MODEL]]
        for graphs, fault in find_failures(batch, options.thorough):
            failed += len(graphs)
            names = " ".join(graph.prefix.rstrip("_") for graph in graphs)
            print(f"{names}: {fault}", flush=True)
            if options.save and len(graphs) == 1:
                small = shrink(graphs[0], lambda g: find_fault([g], options.thorough))
                save(small, options.save / names)
                print(
                    "  shrunk to", *(node.op_type for node in small.nodes), flush=True
                )
    print(f"{len(seeds) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
