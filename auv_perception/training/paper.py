"""LINet as published: a ResNet trained end to end at 352x352 with cross-entropy."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from auv_perception.camera.image import Image
from auv_perception.datasets.labelled import Labelled
from auv_perception.network.preprocessing import normalised
from auv_perception.training.fitting import Batch, Example, Examples, Schedule, fit
from auv_perception.training.linet import LINet, resized
from auv_perception.training.resnet import ResNet

SIZE = 352


class PaperLINet(nn.Module):
    def __init__(self, depth: int = 50) -> None:
        super().__init__()
        self.trunk = ResNet(depth)
        self.linet = LINet(ResNet.channels)

    def logits(self, image: Tensor) -> Tensor:
        return resized(self.linet(self.trunk(image)), image)

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        return {"camouflage": self.logits(image).sigmoid()}


def train_paper(
    train: Sequence[Labelled], validation: Sequence[Labelled], run: Path, depth: int, epochs: int, seed: int
) -> PaperLINet:
    torch.manual_seed(seed)
    model = PaperLINet(depth)
    model.trunk.load_imagenet_weights()
    schedule = Schedule(epochs, batch_size=15, learning_rate=1e-4, anneal=False, patience=4, seed=seed)
    fit(model, _cross_entropy, _examples(train), _examples(validation), schedule, run)
    return model


def _examples(pictures: Sequence[Labelled]) -> Examples:
    def read(index: int) -> Example:
        picture, mask = pictures[index].read_with_mask()
        target = Image(mask, "mono").resized(SIZE, SIZE)[None, ..., 0] / np.float32(255)
        return {"image": normalised(Image(picture).resized(SIZE, SIZE)), "mask": target}

    return Examples(len(pictures), read)


def _cross_entropy(model: PaperLINet, batch: Batch) -> Tensor:
    device = batch["image"].device
    with torch.autocast(device.type, torch.bfloat16, enabled=model.training and _has_bfloat16(device)):
        logits = model.logits(batch["image"])
    return F.binary_cross_entropy_with_logits(logits.float(), batch["mask"])


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware it halves the time of a step; emulated, it is far slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu._is_avx512_bf16_supported())
