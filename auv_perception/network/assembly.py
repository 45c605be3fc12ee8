"""From a model file to a graph that runs by itself."""

from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper

from auv_perception.errors import ModelError, one_line
from auv_perception.files import written_whole
from auv_perception.network.description import PICTURE, Description, parse_description
from auv_perception.network.graph_builder import GraphBuilder
from auv_perception.network.store import Precision
from auv_perception.network.trunk import DEPTH, PATCH, build_trunk, find_weights


def checked_model(path: Path) -> tuple[onnx.ModelProto, Description]:
    try:
        model = onnx.load_model_from_string(path.read_bytes())
        onnx.checker.check_model(model)
    except (DecodeError, ValueError, onnx.checker.ValidationError) as error:
        raise ModelError(f"the network {path} is damaged or is no ONNX file: {one_line(error)}") from error
    description = parse_description({entry.key: entry.value for entry in model.metadata_props}, path)
    _check_interface(model.graph, description, path)
    return model, description


def assemble(path: Path, target: Path, trunk_folder: Path | None, precision: Precision) -> None:
    """Put the normalisation in front of the model, and the trunk if it needs one, and write the whole to `target`."""
    model, description = checked_model(path)
    size, blocks, fronts = description.input_size, description.trunk_blocks, [_normalisation(description)]
    if precision == "int8" and DEPTH in blocks:
        precision = "float32"  # Rounding builds up from block to block, and whoever pays for all wants the accuracy.
    if blocks:
        fronts.append(build_trunk(find_weights(trunk_folder), size, blocks, precision).graph)
    nodes = [node for graph in (*fronts, model.graph) for node in graph.node]
    model.graph.ClearField("node")
    model.graph.ClearField("input")
    model.graph.node.extend(nodes)
    model.graph.input.extend(fronts[0].input)
    model.graph.initializer.extend(constant for graph in fronts for constant in graph.initializer)
    with written_whole(target) as scratch:
        scratch.write_bytes(model.SerializeToString())


def _normalisation(description: Description) -> onnx.GraphProto:
    """From the picture to `image`. Inside the graph, it sends a GPU a quarter of the bytes."""
    graph, size = GraphBuilder("normalisation"), description.input_size
    mean, std = (255 * np.reshape(values, (1, 3, 1, 1)) for values in (description.mean, description.std))
    planes = graph.op("Transpose", graph.op("Cast", PICTURE, to=TensorProto.FLOAT), perm=[2, 0, 1])
    rgb = graph.op("Gather", planes, np.array([[2, 1, 0]]), axis=0)
    graph.nodes.append(helper.make_node("Div", [graph.op("Sub", rgb, mean), graph.constant(std)], ["image"]))
    return graph.built(helper.make_tensor_value_info(PICTURE, TensorProto.UINT8, [size, size, 3]))


def _shape(value: onnx.ValueInfoProto) -> list[int]:
    return [dimension.dim_value for dimension in value.type.tensor_type.shape.dim]


def _check_interface(graph: onnx.GraphProto, description: Description, path: Path) -> None:
    size, blocks = description.input_size, description.trunk_blocks
    if blocks and (size % PATCH or not 1 <= min(blocks) <= max(blocks) <= DEPTH):
        raise ModelError(f"{path}: expected trunk blocks from 1 to {DEPTH} and an input size that {PATCH} divides")
    inputs = {value.name: _shape(value) for value in graph.input}
    if inputs.keys() != {"image", *(["tokens"] if blocks else [])} or inputs["image"] != [1, 3, size, size]:
        raise ModelError(f"{path}: expected the input `image` of shape [1, 3, {size}, {size}], found {inputs}")
    outputs = {value.name: _shape(value) for value in graph.output}
    for name, planes in description.outputs.items():
        if len(outputs.get(name, ())) != 4 or outputs[name][:2] != [1, planes]:
            raise ModelError(
                f"{path}: expected an output `{name}` of shape [1, {planes}, height, width], found {outputs}"
            )
    if "pipe" in description.scoring and outputs["pipe"][2:] != outputs["pipe_axis"][2:]:
        raise ModelError(f"{path}: expected `pipe` and `pipe_axis` of one size, found {outputs}")
