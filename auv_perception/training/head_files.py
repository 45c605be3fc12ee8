"""Heads back out of a model file, to train on from."""

from pathlib import Path

import onnx
import torch
from torch.nn import functional as F

from auv_perception.errors import ModelError
from auv_perception.network.assembly import checked_model
from auv_perception.network.description import Description
from auv_perception.observation import Label
from auv_perception.training.heads import CamouflageHead, Head, PipeHead

_MIX = "net.mix.2.weight"  # The one weight whose shape depends on the number of blocks.


def new_head(label: Label, blocks: int) -> Head:
    return (PipeHead if label == "pipe" else CamouflageHead)(blocks)


def on_blocks(head: Head, blocks: int) -> Head:
    """A new head, for more or fewer of the last blocks, with what `head` has learnt. It ignores those it gains."""
    fitted = type(head)(blocks)
    weights = fitted.state_dict() | {name: value for name, value in head.state_dict().items() if name != "refinement"}
    mix, width = weights[_MIX], fitted.state_dict()[_MIX].shape[1]
    fitted.load_state_dict(weights | {_MIX: F.pad(mix, (0, width - mix.shape[1]))}, strict=False)
    return fitted


def read_heads(path: Path) -> tuple[Description, dict[Label, Head]]:
    model, description = checked_model(path)
    weights = {item.name: torch.tensor(onnx.numpy_helper.to_array(item)) for item in model.graph.initializer}
    # The exporter keeps equal tensors once.
    weights |= {
        node.output[0]: weights[node.input[0]]
        for node in model.graph.node
        if node.op_type == "Identity" and node.input[0] in weights
    }
    heads: dict[Label, Head] = {}
    for label in description.scoring if description.trunk_blocks else ():
        own = {
            name.removeprefix(f"parts.{label}."): value
            for name, value in weights.items()
            if name.startswith(f"parts.{label}.")
        }
        blocks = sum(f"net.narrow.{index}.bias" in own for index in range(len(description.trunk_blocks)))
        heads[label] = head = new_head(label, blocks or 1)
        if any("num_batches" not in name for name in head.load_state_dict(own, strict=False).missing_keys):
            raise ModelError(
                f"{path} does not hold a {label} head as `export` writes it, so training cannot start from it"
            )
    return description, heads
