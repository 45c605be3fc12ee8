"""What each head is trained to minimise."""

import torch
from torch import Tensor
from torch.nn import functional as F

from auv_perception.training.fitting import Batch
from auv_perception.training.heads import CamouflageHead, PipeHead

_PIXELS = (1, 2, 3)


def structure_loss(logits: Tensor, mask: Tensor, empty_weight: float) -> Tensor:
    """Cross-entropy plus soft overlap, both heavier near edges. Overlap makes small objects count like large ones."""
    weight = 1 + 3 * (F.avg_pool2d(mask, 7, stride=1, padding=3) - mask).abs()
    entropy = (F.binary_cross_entropy_with_logits(logits, mask, reduction="none") * weight).sum(_PIXELS) / weight.sum(
        _PIXELS
    )
    confidence = logits.sigmoid()
    shared, total = (confidence * mask * weight).sum(_PIXELS), ((confidence + mask) * weight).sum(_PIXELS)
    return torch.where(
        _has_object(mask), entropy + 1 - (shared + 1) / (total - shared + 1), empty_weight * entropy
    ).mean()


def _has_object(mask: Tensor) -> Tensor:
    return mask.sum(_PIXELS) > 1


def camouflage_loss(head: CamouflageHead, batch: Batch) -> Tensor:
    mask = batch["mask"] / 255
    # Whole channels drop out, or the head learns the few pictures by heart.
    kept = F.dropout(torch.ones_like(batch["tokens"][:, :, :1]), 0.15, head.training)
    logits, presence = head.logits(batch["image"], batch["tokens"] * kept)
    is_there = F.binary_cross_entropy_with_logits(presence[:, 0], 0.01 + 0.98 * _has_object(mask))
    return structure_loss(logits, mask, empty_weight=0.3) + 0.3 * is_there


def pipe_loss(head: PipeHead, batch: Batch) -> Tensor:
    mask = batch["mask"] / 255
    logits, axis = head.logits(batch["image"], batch["tokens"])
    # The few cells that look most like a pipe and are none decide whether a frame is a false alarm.
    far_from_pipes = F.max_pool2d(mask, 5, stride=1, padding=2) == 0
    false_alarm = (F.softplus(logits) * far_from_pipes).flatten(1).topk(16).values.mean()
    weight = batch["axis_weight"]
    axis_error = (F.smooth_l1_loss(axis, batch["axis"].float(), reduction="none", beta=0.15) * weight).sum() / (
        weight.sum() + 1
    )
    return structure_loss(logits, mask, empty_weight=1) + 0.1 * false_alarm + 0.5 * axis_error
