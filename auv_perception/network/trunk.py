"""The frozen DINOv2 trunk, built as an ONNX graph straight from its published weights."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnx import TensorProto, helper
from safetensors.numpy import load_file

from auv_perception.errors import ModelError, one_line
from auv_perception.network.graph_builder import GraphBuilder
from auv_perception.network.store import Precision

TRUNK = "facebook/dinov2-small"
WEIGHTS_FILE = "model.safetensors"
WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
PATCH, WIDTH, HEADS, DEPTH = 14, 384, 6, 12
OPSET, IR_VERSION = 17, 8  # What the ONNX Runtime and TensorRT of JetPack 6 read.


def find_weights(folder: Path | None) -> Path:
    """The checked weights file, from the user's folder or else from the hub."""
    path = folder / WEIGHTS_FILE if folder else _download()
    if not path.is_file():
        raise ModelError(f"{path} is missing: trunk_folder must hold the {WEIGHTS_FILE} of {TRUNK}")
    if hashlib.sha256(path.read_bytes()).hexdigest() != WEIGHTS_SHA256:
        raise ModelError(f"{path} is damaged or is not the {WEIGHTS_FILE} of {TRUNK}: its SHA-256 differs")
    return path


def _download() -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache  # Slow, and needed once.

    if isinstance(cached := try_to_load_from_cache(TRUNK, WEIGHTS_FILE), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(TRUNK, WEIGHTS_FILE))
    except Exception as error:  # The hub's client raises those of whichever HTTP library it uses.
        raise ModelError(
            f"cannot download {TRUNK}; run `auv-perception prepare` while online, or set trunk_folder "
            f"to a folder with its {WEIGHTS_FILE} ({one_line(error)})"
        ) from error


def build_trunk(weights_file: Path, size: int, blocks: Sequence[int], precision: Precision) -> onnx.ModelProto:
    """A graph from `image` (1 x 3 x size x size) to `tokens` (1 x blocks x tokens x 384).

    The first token is the class token. Each block's tokens are normalised without scale or shift.
    """
    graph = _TrunkGraph(load_file(weights_file), precision)
    floats = TensorProto.FLOAT16 if precision == "float16" else TensorProto.FLOAT
    tokens = graph.embed(graph.op("Cast", "image", to=floats), size)
    taps = []
    for block in range(1, max(blocks) + 1):
        prefix = f"encoder.layer.{block - 1}"
        tokens = graph.op("Add", tokens, graph.attention(tokens, prefix))
        tokens = graph.op("Add", tokens, graph.mlp(tokens, prefix))
        if block in blocks:
            taps.append(graph.op("Reshape", graph.norm(tokens), np.array([1, 1, -1, WIDTH])))
    graph.nodes.append(helper.make_node("Cast", [graph.op("Concat", *taps, axis=1)], ["tokens"], to=TensorProto.FLOAT))
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, size, size])
    shape = [1, len(blocks), 1 + (size // PATCH) ** 2, WIDTH]
    output = helper.make_tensor_value_info("tokens", TensorProto.FLOAT, shape)
    return helper.make_model(
        graph.built(image, output),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )


class _TrunkGraph(GraphBuilder):
    def __init__(self, weights: dict[str, np.ndarray], precision: Precision) -> None:
        super().__init__("trunk", np.float16 if precision == "float16" else np.float32)
        self.weights, self.int8 = weights, precision == "int8"

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def embed(self, image: str, size: int) -> str:
        grid = size // PATCH
        patches = self.op("Conv", image, *self.pair("embeddings.patch_embeddings.projection"), strides=[PATCH, PATCH])
        patches = self.op("Transpose", self.op("Reshape", patches, np.array([1, WIDTH, -1])), perm=[0, 2, 1])
        stored = self.weights["embeddings.position_embeddings"][0]
        side = round((len(stored) - 1) ** 0.5)
        planes = stored[1:].T.reshape(WIDTH, side, side)
        positions = np.stack([cv2.resize(plane, (grid, grid), interpolation=cv2.INTER_CUBIC) for plane in planes], -1)
        patches = self.op("Add", patches, positions.reshape(1, -1, WIDTH))
        return self.op("Concat", self.weights["embeddings.cls_token"] + stored[0], patches, axis=1)

    def norm(self, tokens: str, learnt: str | None = None) -> str:
        scale, shift = self.pair(learnt) if learnt else (np.ones(WIDTH), np.zeros(WIDTH))
        return self.op("LayerNormalization", tokens, scale, shift, epsilon=1e-6)

    def linear(self, values: str, weight: np.ndarray, bias: np.ndarray) -> str:
        if not self.int8:
            return self.op("Add", self.op("MatMul", values, weight.T), bias)
        # Seven bits, because x86 without VNNI saturates on sums of full 8-bit products.
        step = np.abs(weight).max(axis=1).clip(1e-12) / 63
        quantised, scale, zero = self.ops("DynamicQuantizeLinear", [values], 3)
        product = self.op("MatMulInteger", quantised, np.rint(weight.T / step).astype(np.int8), zero)
        scaled = self.op("Mul", self.op("Cast", product, to=TensorProto.FLOAT), self.op("Mul", scale, step))
        return self.op("Add", scaled, bias)

    def scaled_linear(self, values: str, name: str, layer_scale: str) -> str:
        (weight, bias), scale = self.pair(name), self.weights[f"{layer_scale}.lambda1"]
        return self.linear(values, weight * scale[:, None], bias * scale)

    def attention(self, tokens: str, prefix: str) -> str:
        head = WIDTH // HEADS
        normed = self.norm(tokens, f"{prefix}.norm1")

        def by_head(part: str, order: list[int], scale: float = 1.0) -> str:
            weight, bias = self.pair(f"{prefix}.attention.attention.{part}")
            values = self.op("Reshape", self.linear(normed, scale * weight, scale * bias), np.array([-1, HEADS, head]))
            return self.op("Transpose", values, perm=order)

        likeness = self.op("MatMul", by_head("query", [1, 0, 2], head**-0.5), by_head("key", [1, 2, 0]))
        mixed = self.op("MatMul", self.op("Softmax", likeness, axis=-1), by_head("value", [1, 0, 2]))
        mixed = self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), np.array([1, -1, WIDTH]))
        return self.scaled_linear(mixed, f"{prefix}.attention.output.dense", f"{prefix}.layer_scale1")

    def mlp(self, tokens: str, prefix: str) -> str:
        hidden = self.linear(self.norm(tokens, f"{prefix}.norm2"), *self.pair(f"{prefix}.mlp.fc1"))
        # GELU, spelt in the way that ONNX Runtime and TensorRT fuse.
        gate = self.op("Add", self.op("Erf", self.op("Div", hidden, np.array(2**0.5))), np.array(1.0))
        hidden = self.op("Mul", self.op("Mul", hidden, gate), np.array(0.5))
        return self.scaled_linear(hidden, f"{prefix}.mlp.fc2", f"{prefix}.layer_scale2")
