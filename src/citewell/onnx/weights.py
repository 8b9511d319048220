"""Turns a weightless graph and a safetensors checkpoint into an int8 ONNX model."""

import gzip
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors.numpy import load_file

# Seven bits, because on x86 without VNNI the products of full bytes overflow.
LARGEST_WEIGHT = 63
# A large vocabulary is most of its model. Smaller tables keep their full precision.
LARGE_VOCABULARY = 100_000


def fill(skeleton: bytes, checkpoint: Path) -> onnx.ModelProto:
    """The graph from scripts/export_skeleton.py, with the checkpoint's weights put back."""
    model = onnx.load_from_string(gzip.decompress(skeleton))
    weights = load_file(checkpoint)
    for tensor in model.graph.initializer:
        if not tensor.raw_data:
            values = weights.pop(tensor.name).reshape(tensor.dims)
            tensor.raw_data = values.astype(
                helper.tensor_dtype_to_np_dtype(tensor.data_type)
            ).tobytes()
    return model


def quantise(model: onnx.ModelProto) -> None:
    """Compute every linear layer in int8, with a scale for each column of its weights."""
    graph = model.graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    transposed = {
        node.output[0]: node.input[0]
        for node in graph.node
        if node.op_type == "Transpose" and node.input[0] in tensors
    }
    varying = {entry.name for entry in graph.input}
    for node in graph.node:
        if varying.isdisjoint(_inputs(node)):
            continue  # ONNX Runtime computes it once, but only if it is left in floats
        varying.update(node.output)
        if node.op_type != "MatMul" or node.input[1] not in transposed:
            continue
        matrix = numpy_helper.to_array(tensors[transposed[node.input[1]]]).T
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-8) / LARGEST_WEIGHT
        parts = [
            numpy_helper.from_array(
                np.round(matrix / scale).astype(np.int8), f"{node.output[0]}.int8"
            ),
            numpy_helper.from_array(scale.astype(np.float32), f"{node.output[0]}.scale"),
        ]
        graph.initializer.extend(parts)
        node.op_type, node.domain = "DynamicQuantizeMatMul", "com.microsoft"
        node.input[1:] = [part.name for part in parts]
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    _quantise_vocabulary(graph)
    drop_unused(graph)


def _quantise_vocabulary(graph: onnx.GraphProto) -> None:
    """Store a large table of token vectors in int8, with a scale for each token."""
    large = {t.name: t for t in graph.initializer if t.dims and t.dims[0] >= LARGE_VOCABULARY}
    for position in reversed(range(len(graph.node))):
        node = graph.node[position]
        if node.op_type != "Gather" or node.input[0] not in large:
            continue
        table = numpy_helper.to_array(large[node.input[0]])
        scale = np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-8) / 127
        tokens, out = node.input[1], node.output[0]
        graph.initializer.extend(
            [
                numpy_helper.from_array(np.round(table / scale).astype(np.int8), f"{out}.int8"),
                numpy_helper.from_array(scale.astype(np.float32), f"{out}.scale"),
            ]
        )
        steps = [
            helper.make_node("Gather", [f"{out}.int8", tokens], [f"{out}.rows"]),
            helper.make_node("Gather", [f"{out}.scale", tokens], [f"{out}.scales"]),
            helper.make_node("Cast", [f"{out}.rows"], [f"{out}.floats"], to=onnx.TensorProto.FLOAT),
            helper.make_node("Mul", [f"{out}.floats", f"{out}.scales"], [out]),
        ]
        del graph.node[position]
        for step in reversed(steps):
            graph.node.insert(position, step)


def _inputs(node: onnx.NodeProto) -> Iterator[str]:
    """Also what the branches of an `If` read from outside."""
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _inputs(inner)


def drop_unused(graph: onnx.GraphProto) -> None:
    used = {output.name for output in graph.output}
    for position in reversed(range(len(graph.node))):
        if used.isdisjoint(graph.node[position].output):
            del graph.node[position]
        else:
            used.update(_inputs(graph.node[position]))
    for position in reversed(range(len(graph.initializer))):
        if graph.initializer[position].name not in used:
            del graph.initializer[position]
