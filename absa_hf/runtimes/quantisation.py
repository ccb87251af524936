"""Rewriting an ONNX encoder so that its linear layers run in int8.

A few channels of an encoder's activations are many times larger than the rest, and plain int8 rounds the rest away. So
each channel is first smoothed: it is divided by a factor by which its weights are multiplied (SmoothQuant, Xiao et al.
2023). Then each token gets its own scale as the graph runs, so nothing is clipped, and a text's result does not depend
on the other texts in its batch.
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, helper, numpy_helper

_MIN_SCALE = 1e-12  # Keeps a token or a column of weights that is all zeros from being divided by zero.
# A channel that is quiet on the calibration texts may not be so on others, and must not be magnified. So its peak
# counts as at least this share of the median peak, and as at least `_MIN_PEAK`.
_MIN_SHARE_OF_MEDIAN = 0.25
_MIN_PEAK = 1e-6

# Activations from -1 to 1 are stored as unsigned bytes, with 127 steps on each side of the zero point 128.
_SHARED_CONSTANTS: dict[str, np.ndarray | np.generic] = {
    "int8/last_axis": np.array([-1]),
    "int8/least": np.float32(_MIN_SCALE),
    "int8/step": np.float32(1 / 127),
    "int8/zero": np.uint8(128),
}


def weight_products(model: ModelProto) -> dict[str, list[NodeProto]]:
    """Return the nodes that multiply activations by a weight matrix, grouped by the name of those activations."""
    matrices = {tensor.name for tensor in model.graph.initializer if len(tensor.dims) == 2}
    products = defaultdict(list)
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in matrices:
            products[node.input[0]].append(node)
    return products


def quantise(model: ModelProto, peaks: Mapping[str, np.ndarray], weight_steps: int) -> None:
    """Replace each of the model's `weight_products` by its int8 form, in place.

    Args:
        peaks: For the activations of each product, the largest magnitude of each channel on the calibration texts.
        weight_steps: The number of levels that a weight has on each side of zero.
    """
    graph = model.graph
    products = weight_products(model)
    initializers = {tensor.name: tensor for tensor in graph.initializer}
    constants = dict(_SHARED_CONSTANTS)
    replacements: dict[str, list[NodeProto]] = {}  # by the output of the node that they replace
    for activations, nodes in products.items():
        matrices = [numpy_helper.to_array(initializers[node.input[1]]) for node in nodes]  # each (channels, outputs)
        smoothing = _smoothing_factors(peaks[activations], matrices)  # (channels,)
        constants[f"{activations}/evening"] = 1 / smoothing
        for node, matrix in zip(nodes, matrices, strict=True):
            output = node.output[0]
            weights, scales = _quantise_weights(matrix * smoothing[:, None], weight_steps)
            constants[f"{output}/weights"] = weights
            constants[f"{output}/steps"] = scales
            replacements[output] = _product_nodes(activations, output)
        # Products that share their activations, as the query, key and value do, quantise them once, before the first.
        first_output = nodes[0].output[0]
        replacements[first_output] = _activation_nodes(activations) + replacements[first_output]

    fp32_weights = {node.input[1] for nodes in products.values() for node in nodes}
    _replace_nodes(graph, replacements)
    _remove_unused(graph, fp32_weights)
    graph.initializer.extend(numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items())
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))  # for MatMulIntegerToFloat


def _smoothing_factors(activation_peaks: np.ndarray, matrices: list[np.ndarray]) -> np.ndarray:
    """Return for each channel the factor that gives its activations and its weights the same peak."""
    weight_peaks = np.abs(np.hstack(matrices)).max(axis=1)
    return np.sqrt(_with_floor(activation_peaks) / _with_floor(weight_peaks))


def _with_floor(peaks: np.ndarray) -> np.ndarray:
    return peaks.clip(min=max(float(np.median(peaks)) * _MIN_SHARE_OF_MEDIAN, _MIN_PEAK))


def _quantise_weights(matrix: np.ndarray, weight_steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a `(channels, outputs)` matrix in int8, and the scale of each output."""
    scales = np.abs(matrix).max(axis=0).clip(min=_MIN_SCALE) / weight_steps
    return np.rint(matrix / scales).astype(np.int8), scales


def _activation_nodes(name: str) -> list[NodeProto]:
    """Return the nodes that smooth the activations of this name, find each token's scale, and round them to bytes."""
    return [
        helper.make_node("Mul", [name, f"{name}/evening"], [f"{name}/even"]),
        helper.make_node("Abs", [f"{name}/even"], [f"{name}/sizes"]),
        helper.make_node("ReduceMax", [f"{name}/sizes", "int8/last_axis"], [f"{name}/peak"]),
        helper.make_node("Add", [f"{name}/peak", "int8/least"], [f"{name}/scale"]),
        helper.make_node("Div", [f"{name}/even", f"{name}/scale"], [f"{name}/unit"]),
        helper.make_node("QuantizeLinear", [f"{name}/unit", "int8/step", "int8/zero"], [f"{name}/bytes"]),
    ]


def _product_nodes(activations: str, output: str) -> list[NodeProto]:
    """Return the nodes that multiply the bytes by the int8 weights, and then by each token's scale."""
    inputs = [f"{activations}/bytes", f"{output}/weights", "int8/step", f"{output}/steps", "int8/zero"]
    return [
        helper.make_node("MatMulIntegerToFloat", inputs, [f"{output}/unscaled"], domain="com.microsoft"),
        helper.make_node("Mul", [f"{output}/unscaled", f"{activations}/scale"], [output]),
    ]


def _replace_nodes(graph: GraphProto, replacements: Mapping[str, list[NodeProto]]) -> None:
    nodes: list[NodeProto] = []
    for node in graph.node:
        nodes += replacements.get(node.output[0], [node])
    graph.ClearField("node")
    graph.node.extend(nodes)


def _remove_unused(graph: GraphProto, names: set[str]) -> None:
    """Delete those of the named initializers that no node reads."""
    unused = names - {name for node in graph.node for name in node.input}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name in unused:
            del graph.initializer[index]
