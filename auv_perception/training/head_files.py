"""Heads back out of a model file, to train on from."""

from pathlib import Path

import onnx
import torch
from torch import nn
from torch.nn import functional as F

from auv_perception.errors import ModelError
from auv_perception.network.assembly import checked_model
from auv_perception.network.description import Description
from auv_perception.observation import Label
from auv_perception.training.heads import CamouflageHead, PipeHead

_MIX = "net.mix.2.weight"  # The one weight whose shape depends on the number of blocks.


def new_head(label: Label, description: Description) -> nn.Module:
    return (PipeHead if label == "pipe" else CamouflageHead)(len(description.trunk_blocks))


def on_blocks(head: nn.Module, label: Label, own: Description, wanted: Description) -> nn.Module:
    """The head for a trunk that has more or fewer of the last blocks. It starts by ignoring those that it gains."""
    shared = min(len(own.trunk_blocks), len(wanted.trunk_blocks))
    if own.trunk_blocks[:shared] != wanted.trunk_blocks[:shared]:
        raise ModelError(f"a head on blocks {own.trunk_blocks} does not fit blocks {wanted.trunk_blocks}")
    fitted, weights = new_head(label, wanted), head.state_dict()
    mix, width = weights[_MIX], fitted.state_dict()[_MIX].shape[1]
    fitted.load_state_dict(weights | {_MIX: F.pad(mix, (0, width - mix.shape[1]))}, strict=False)
    return fitted


def read_heads(path: Path) -> tuple[Description, dict[Label, nn.Module]]:
    model, description = checked_model(path)
    weights = {item.name: torch.tensor(onnx.numpy_helper.to_array(item)) for item in model.graph.initializer}
    # The exporter keeps equal tensors once.
    weights |= {
        node.output[0]: weights[node.input[0]]
        for node in model.graph.node
        if node.op_type == "Identity" and node.input[0] in weights
    }
    heads = {label: new_head(label, description) for label in description.scoring} if description.trunk_blocks else {}
    for label, head in heads.items():
        own = {
            name.removeprefix(f"parts.{label}."): value
            for name, value in weights.items()
            if name.startswith(f"parts.{label}.")
        }
        if any("num_batches" not in name for name in head.load_state_dict(own, strict=False).missing_keys):
            raise ModelError(
                f"{path} does not hold a {label} head as `export` writes it, so training cannot start from it"
            )
    return description, heads
