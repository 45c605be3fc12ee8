"""Writing an ONNX graph one operation at a time."""

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper


class GraphBuilder:
    """An operation's input is the name of an earlier output, or an array, which becomes a constant."""

    def __init__(self, name: str, floats: type[np.floating] = np.float32) -> None:
        self._name, self._floats = name, floats
        self._constants: list[onnx.TensorProto] = []
        self.nodes: list[onnx.NodeProto] = []

    def ops(self, kind: str, inputs: Sequence[str | np.ndarray], count: int, **attributes: object) -> list[str]:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = [f"{self._name}_{len(self.nodes)}_{index}" for index in range(count)]
        self.nodes.append(helper.make_node(kind, names, outputs, **attributes))  # type: ignore[arg-type]
        return outputs

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        return self.ops(kind, inputs, 1, **attributes)[0]

    def constant(self, value: np.ndarray) -> str:
        value = value.astype(self._floats) if value.dtype.kind == "f" else value
        self._constants.append(numpy_helper.from_array(value, f"{self._name}_constant_{len(self._constants)}"))
        return self._constants[-1].name

    def built(self, source: onnx.ValueInfoProto, *results: onnx.ValueInfoProto) -> onnx.GraphProto:
        return helper.make_graph(self.nodes, self._name, [source], list(results), self._constants)
