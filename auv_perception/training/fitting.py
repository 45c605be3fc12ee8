"""The training loop: seeded, resumable after a kill, and keeping the best weights."""

import json
import logging
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.utils.data import default_collate

from auv_perception.errors import DatasetError
from auv_perception.files import written_whole
from auv_perception.progress import progress

Example = dict[str, np.ndarray]
Batch = dict[str, Tensor]
Loss = Callable[[Any, Batch], Tensor]

WEIGHTS = "weights.safetensors"
_HISTORY = "history.json"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    anneal: bool = True
    patience: int | None = None  # Stop after so many epochs without a better validation loss.
    seed: int = 0
    keeps_statistics: bool = False  # Of batch normalisation: those of a single site would not suit any other.

    def rate_at(self, share_done: float) -> float:
        if not self.anneal:
            return self.learning_rate
        return self.learning_rate * min(1.0, 0.05 + 30 * share_done) * (1 + math.cos(math.pi * share_done)) / 2


@dataclass(frozen=True)
class Examples:
    """Examples that are read only when their batch is due."""

    count: int
    read: Callable[[int], Example]

    def batch(self, indices: Iterable[int], device: torch.device) -> Batch:
        stacked = default_collate([self.read(int(index)) for index in indices])
        return {name: value.to(device) for name, value in stacked.items()}


def fit(model: nn.Module, loss: Loss, train: Examples, validation: Examples, schedule: Schedule, run: Path) -> None:
    """Train `model` in the folder `run`, and leave it on the CPU with its best weights."""
    if train.count < 2 or validation.count < 1:
        raise DatasetError(f"too few pictures: {train.count} to train on and {validation.count} to validate")
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(model.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay)
    history: list[dict[str, float]] = []
    checkpoint = run / "checkpoint.pt"
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device, weights_only=True)
        model.load_state_dict(state["model"])
        optimiser.load_state_dict(state["optimiser"])
        history = state["history"]
        log.info("resuming after epoch %d", len(history))

    while len(history) < schedule.epochs and not _levelled_off(history, schedule.patience):
        train_loss = _train_epoch(model, loss, train, optimiser, schedule, len(history), device)
        validation_loss = _mean_loss(model, loss, validation, schedule.batch_size, device)
        if not math.isfinite(train_loss + validation_loss):
            raise DatasetError(f"the loss is not finite in epoch {len(history) + 1}")
        # An annealed run is at its best when it ends; a validation loss also punishes mere confidence.
        if schedule.anneal or all(validation_loss < epoch["validation"] for epoch in history):
            with written_whole(run / WEIGHTS) as scratch:
                save_file({name: value.cpu().contiguous() for name, value in model.state_dict().items()}, scratch)
        history.append({"train": train_loss, "validation": validation_loss})
        with written_whole(checkpoint) as scratch:
            torch.save({"model": model.state_dict(), "optimiser": optimiser.state_dict(), "history": history}, scratch)
        _write_curves(history, run)
        log.info("epoch %d: loss %.4f, validation %.4f", len(history), train_loss, validation_loss)

    model.cpu().eval().load_state_dict(load_file(run / WEIGHTS))


def epochs_done(run: Path) -> int:
    return len(json.loads((run / _HISTORY).read_text())) if (run / _HISTORY).exists() else 0


def _levelled_off(history: list[dict[str, float]], patience: int | None) -> bool:
    losses = [epoch["validation"] for epoch in history]
    return patience is not None and bool(losses) and len(losses) - 1 - int(np.argmin(losses)) >= patience


def _train_epoch(
    model: nn.Module,
    loss: Loss,
    examples: Examples,
    optimiser: torch.optim.Optimizer,
    schedule: Schedule,
    epoch: int,
    device: torch.device,
) -> float:
    # Seeding each epoch by itself makes a resumed run equal to an unbroken one.
    random = np.random.default_rng([schedule.seed, epoch])
    torch.manual_seed(int(random.integers(2**31)))
    size = min(schedule.batch_size, examples.count)
    batches = random.permutation(examples.count)[: examples.count // size * size].reshape(-1, size)
    model.train()
    for layer in model.modules():
        if schedule.keeps_statistics and isinstance(layer, nn.BatchNorm2d):
            layer.eval()
    total = 0.0
    for step, indices in enumerate(progress(batches, f"epoch {epoch + 1}")):
        optimiser.param_groups[0]["lr"] = schedule.rate_at((epoch + step / len(batches)) / schedule.epochs)
        optimiser.zero_grad()
        value = loss(model, examples.batch(indices, device))
        value.backward()
        optimiser.step()
        total += value.item()
    return total / len(batches)


@torch.no_grad()
def _mean_loss(model: nn.Module, loss: Loss, examples: Examples, batch_size: int, device: torch.device) -> float:
    model.eval()
    batches = [range(examples.count)[start : start + batch_size] for start in range(0, examples.count, batch_size)]
    return (
        sum(loss(model, examples.batch(indices, device)).item() * len(indices) for indices in batches) / examples.count
    )


def _write_curves(history: list[dict[str, Any]], run: Path) -> None:
    with written_whole(run / _HISTORY) as scratch:
        scratch.write_text(json.dumps(history, indent=1))
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for part in ("train", "validation"):
        axes.plot(range(1, len(history) + 1), [epoch[part] for epoch in history], marker=".", label=part)
    axes.set(xlabel="epoch", ylabel="loss")
    axes.legend()
    figure.savefig(run / "curves.png")
