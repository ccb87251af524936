"""Rewriting an ONNX encoder so that its products with weights run in int8.

A few channels of an encoder's states are many times larger than the rest, and plain int8 rounds the rest away. So each
channel is first evened out against the weights that it meets (SmoothQuant, Xiao et al. 2023). Then each token takes a
scale of its own as the graph runs: nothing is clipped, and no text has a say in another's rounding.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, helper, numpy_helper

_CONSTANTS = {
    "int8/last_axis": np.array([-1]),
    "int8/least": np.float32(1e-12),
    "int8/step": np.float32(1 / 127),
    "int8/zero": np.uint8(128),
}


def weight_products(model: ModelProto) -> dict[str, list[NodeProto]]:
    """The nodes that multiply states by a matrix of weights, by the name of those states."""
    matrices = {tensor.name for tensor in model.graph.initializer if len(tensor.dims) == 2}
    products = defaultdict(list)
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in matrices:
            products[node.input[0]].append(node)
    return products


def quantise(model: ModelProto, peaks: Mapping[str, np.ndarray], weight_steps: int) -> None:
    """Change the model, given the largest size that each channel of its `weight_products` took on some texts."""
    graph, products = model.graph, weight_products(model)
    stored = {tensor.name: tensor for tensor in graph.initializer}
    constants: dict[str, Any] = dict(_CONSTANTS)
    replacements: dict[str, list[NodeProto]] = {}
    for states, nodes in products.items():
        matrices = [numpy_helper.to_array(stored[node.input[1]]) for node in nodes]  # each (channels, outputs)
        widest = np.abs(np.hstack(matrices)).max(axis=1)
        evening = np.sqrt(_floored(peaks[states]) / _floored(widest))
        constants[f"{states}/evening"] = 1 / evening
        for node, matrix in zip(nodes, matrices, strict=True):
            output, evened = node.output[0], matrix * evening[:, None]
            steps = np.abs(evened).max(axis=0).clip(min=1e-12) / weight_steps
            constants |= {f"{output}/weights": np.rint(evened / steps).astype(np.int8), f"{output}/steps": steps}
            replacements[output] = _product(states, output)
        replacements[nodes[0].output[0]][:0] = _rounding(states)

    nodes = [new for node in graph.node for new in replacements.get(node.output[0], [node])]
    graph.ClearField("node")
    graph.node.extend(nodes)
    unused = {node.input[1] for own in products.values() for node in own} - {
        name for one in nodes for name in one.input
    }
    for index in reversed([index for index, tensor in enumerate(graph.initializer) if tensor.name in unused]):
        del graph.initializer[index]
    graph.initializer.extend(numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items())
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def _floored(sizes: np.ndarray) -> np.ndarray:
    """A channel that the sample left quiet may not be so on other texts, and is not to be magnified."""
    return sizes.clip(min=max(float(np.median(sizes)) / 4, 1e-6))


def _rounding(states: str) -> list[NodeProto]:
    """From the states to their bytes, and each token's scale."""
    return [
        helper.make_node("Mul", [states, f"{states}/evening"], [f"{states}/even"]),
        helper.make_node("Abs", [f"{states}/even"], [f"{states}/sizes"]),
        helper.make_node("ReduceMax", [f"{states}/sizes", "int8/last_axis"], [f"{states}/peak"]),
        helper.make_node("Add", [f"{states}/peak", "int8/least"], [f"{states}/scale"]),
        helper.make_node("Div", [f"{states}/even", f"{states}/scale"], [f"{states}/unit"]),
        helper.make_node("QuantizeLinear", [f"{states}/unit", "int8/step", "int8/zero"], [f"{states}/bytes"]),
    ]


def _product(states: str, output: str) -> list[NodeProto]:
    inputs = [f"{states}/bytes", f"{output}/weights", "int8/step", f"{output}/steps", "int8/zero"]
    return [
        helper.make_node("MatMulIntegerToFloat", inputs, [f"{output}/unscaled"], domain="com.microsoft"),
        helper.make_node("Mul", [f"{output}/unscaled", f"{states}/scale"], [output]),
    ]
