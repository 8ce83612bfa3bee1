"""Runs a model in onnxruntime for `ingot verify`.

usage: reference.py MODEL FOLDER [TENSOR...]

Reads input_I.npy from FOLDER, and its name from input_I.txt. For each of the named
tensors, or for all that the outputs depend on, writes its value to tensor_K.pb and
its node to tensor_K.txt.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

try:
    import numpy as np
    import onnx
    import onnxruntime
except ImportError as error:
    sys.exit(f"{error}; run `{sys.executable} -m pip install onnx onnxruntime`")

MAX_RANK = 16


def find_reads(node: onnx.NodeProto) -> Iterator[str]:
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from find_reads(inner)


def sort_tensors(graph: onnx.GraphProto, nodes: dict[str, onnx.NodeProto]) -> list[str]:
    """Each comes after those that it is computed from."""
    order: list[str] = []
    seen: set[str] = set()
    stack = [(output.name, False) for output in reversed(graph.output)]
    while stack:
        name, ready = stack.pop()
        if ready:
            order.append(name)
        elif name in nodes and name not in seen:
            seen.add(name)
            stack.append((name, True))
            stack.extend((read, False) for read in find_reads(nodes[name]))
    return order


def open_session(model: onnx.ModelProto, folder: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    levels = onnxruntime.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(folder)
    )
    # Without this, its 8-bit products saturate on some processors.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def main(path: Path, folder: Path, names: list[str]) -> None:
    try:
        model = onnx.load(path, "protobuf", load_external_data=False)
    except Exception:
        model = onnx.parser.parse_model(path.read_text())
    graph = model.graph
    nodes = {name: node for node in graph.node for name in node.output if name}
    names = list(dict.fromkeys(names)) or sort_tensors(graph, nodes)

    # Declared shapes are hints to Ingot, and --shape may have replaced them.
    del graph.value_info[:]
    del graph.output[:]
    graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    feed = {
        file.with_suffix(".txt").read_text("utf-8"): np.load(file)
        for file in folder.glob("input_*.npy")
    }
    for value in graph.input:
        if value.type.HasField("map_type"):
            parts = (feed.pop(f"{value.name}.{part}") for part in ("keys", "values"))
            feed[value.name] = dict(zip(*(part.tolist() for part in parts)))
        elif value.name in feed:
            for dim in value.type.tensor_type.shape.dim:
                dim.Clear()
    for tensor in [tensor for tensor in graph.initializer if tensor.name in feed]:
        graph.initializer.remove(tensor)
    # A ZipMap is compared by its values.
    for node in graph.node:
        if node.op_type == "ZipMap":
            node.op_type, node.domain = "Identity", ""
            del node.attribute[:]
    if not any(entry.domain in ("", "ai.onnx") for entry in model.opset_import):
        model.opset_import.append(onnx.helper.make_opsetid("", 13))

    results = zip(names, open_session(model, path.parent).run(names, feed))
    tensors = (
        (name, value)
        for name, value in results
        if isinstance(value, np.ndarray)
        and value.dtype.kind in "biufO"
        and value.ndim <= MAX_RANK
    )
    for index, (name, value) in enumerate(tensors):
        tensor = onnx.numpy_helper.from_array(value, name)
        (folder / f"tensor_{index}.pb").write_bytes(tensor.SerializeToString())
        node = nodes.get(name)
        origin = f"{node.op_type} '{node.name or name}'" if node else "the graph"
        (folder / f"tensor_{index}.txt").write_text(origin, "utf-8")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
    except Exception as error:
        sys.exit(f"onnxruntime cannot run the model: {error}")
