"""Turns an int8 model back into floats, because accelerators lack its integer operators."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from citewell.onnx.weights import drop_unused


def in_floats(path: Path) -> bytes:
    model = onnx.load(path)
    graph = model.graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    quantisers = {n.output[0]: n for n in graph.node if n.op_type == "DynamicQuantizeLinear"}
    # The scale of an input that is no longer quantised is 1, so all its products must change.
    restorable = all(
        node.op_type == "MatMulInteger" and node.input[1] in tensors and len(node.input) == 4
        for node in graph.node
        if not quantisers.keys().isdisjoint(node.input)
    )

    def multiply(node: onnx.NodeProto, source: str, matrix: np.typing.ArrayLike) -> None:
        name = f"{node.output[0]}.weights"
        graph.initializer.append(numpy_helper.from_array(np.asarray(matrix, np.float32), name))
        node.op_type, node.domain = "MatMul", ""
        node.input[:] = [source, name]

    def values(name: str) -> np.typing.NDArray[np.float32]:
        return numpy_helper.to_array(tensors[name]).astype(np.float32)

    for node in graph.node:
        if node.op_type == "DynamicQuantizeMatMul" and len(node.input) == 3:
            multiply(node, node.input[0], values(node.input[1]) * values(node.input[2]))
        elif node.op_type == "MatMulInteger" and restorable and node.input[0] in quantisers:
            source = quantisers[node.input[0]].input[0]
            multiply(node, source, values(node.input[1]) - values(node.input[3]))
    one = numpy_helper.from_array(np.array(1, np.float32))
    for node in quantisers.values() if restorable else ():
        node.CopyFrom(helper.make_node("Constant", [], [node.output[1]], value=one))
    del graph.value_info[:]  # it says that the products are integers
    drop_unused(graph)
    return bytes(model.SerializeToString())
