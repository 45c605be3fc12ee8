"""From trained weights to a model file, checked against torch."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from auv_perception.errors import DatasetError, ModelError
from auv_perception.files import written_whole
from auv_perception.network.description import METADATA_KEY, Description
from auv_perception.network.session import open_session
from auv_perception.network.trunk import IR_VERSION, OPSET, PATCH, WIDTH
from auv_perception.observation import Label
from auv_perception.training.fitting import WEIGHTS
from auv_perception.training.head_files import new_head
from auv_perception.training.paper import PaperLINet
from auv_perception.training.recipe import Recipe, read_recipe

DESCRIPTION = "description.json"
_TOLERANCE = 2e-3


class _SideBySide(nn.Module):
    def __init__(self, parts: Mapping[Label, nn.Module], outputs: Sequence[str]) -> None:
        super().__init__()
        self.parts, self.outputs = nn.ModuleDict({str(label): part for label, part in parts.items()}), outputs

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        maps = {name: value for part in self.parts.values() for name, value in part(*inputs).items()}
        return tuple(maps[name] for name in self.outputs)


def _untrained(recipe: Recipe) -> nn.Module:
    return PaperLINet(recipe.depth) if recipe.network == "paper" else new_head(recipe.label, len(recipe.blocks))


def export_runs(runs: Sequence[Path], path: Path) -> float:
    """One file from a pipe run, a camouflage run, or one of each. Returns the largest difference from torch."""
    recipes = [read_recipe(run) for run in runs]
    if len({recipe.network for recipe in recipes}) > 1 or len({recipe.label for recipe in recipes}) < len(recipes):
        raise DatasetError("a model file takes at most one pipe run and one camouflage run, of the same --network")
    if len(sizes := {recipe.unscored.input_size for recipe in recipes}) > 1:
        raise DatasetError(f"the runs were trained at {min(sizes)} and {max(sizes)} pixels; train the older one anew")
    widest = max(recipes, key=lambda recipe: len(recipe.blocks)).unscored
    parts: dict[Label, nn.Module] = {}
    fields: dict[str, Any] = {"scoring": {}}
    for run, recipe in zip(runs, recipes, strict=True):
        if not (run / DESCRIPTION).exists():
            raise DatasetError(f"{run} has not finished; repeat its `train` command to resume it")
        parts[recipe.label] = _untrained(recipe)
        parts[recipe.label].load_state_dict(load_file(run / WEIGHTS))
        description = Description.model_validate_json((run / DESCRIPTION).read_bytes())
        fields |= description.model_dump(exclude_none=True) | {"scoring": fields["scoring"] | description.scoring}
    return write_model(parts, Description.model_validate(fields | {"trunk_blocks": widest.trunk_blocks}), path)


def write_model(parts: Mapping[Label, nn.Module], description: Description, path: Path) -> float:
    model = _SideBySide(parts, list(description.outputs)).eval()
    size, generator = description.input_size, torch.Generator().manual_seed(0)
    shapes = {"image": (1, 3, size, size)}
    if description.trunk_blocks:
        shapes["tokens"] = (1, len(description.trunk_blocks), 1 + (size // PATCH) ** 2, WIDTH)
    traced, checked = (
        {name: torch.randn(shape, generator=generator) for name, shape in shapes.items()} for _ in range(2)
    )
    buffer = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # Tracing warns of fixed sizes, which are meant.
        torch.onnx.export(
            model,
            tuple(traced.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(shapes),
            output_names=model.outputs,
            opset_version=OPSET,
            dynamo=False,
            # Unfolded, a head keeps its weights under their names, so that training can start from the file.
            do_constant_folding=not description.trunk_blocks,
        )
        expected = [value.numpy() for value in model(*checked.values())]
    graph = onnx.load_model_from_string(buffer.getvalue())
    graph.ir_version = IR_VERSION
    for output, value in zip(graph.graph.output, expected, strict=True):
        output.CopyFrom(onnx.helper.make_tensor_value_info(output.name, onnx.TensorProto.FLOAT, value.shape))
    onnx.helper.set_model_props(graph, {METADATA_KEY: description.model_dump_json(exclude_none=True)})
    content = graph.SerializeToString()
    found = open_session(content).run(None, {name: value.numpy() for name, value in checked.items()})
    difference = float(np.max([np.abs(ours - theirs).max() for ours, theirs in zip(found, expected, strict=True)]))
    if not difference < _TOLERANCE:
        raise ModelError(f"the ONNX model differs from torch by {difference:.2g}; {path} was not written")
    with written_whole(path) as scratch:
        scratch.write_bytes(content)
    return difference
