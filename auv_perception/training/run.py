"""One training run, from the recipe to calibrated weights that `export` takes."""

import logging
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

from auv_perception.errors import DatasetError
from auv_perception.files import written_whole
from auv_perception.network.description import Description
from auv_perception.network.session import open_session
from auv_perception.network.store import cache_path
from auv_perception.network.trunk import build_trunk, find_weights
from auv_perception.observation import Label
from auv_perception.perception import Perception
from auv_perception.settings import Settings
from auv_perception.training.export import DESCRIPTION, write_model
from auv_perception.training.fitting import WEIGHTS, Schedule, epochs_done, fit
from auv_perception.training.head_files import new_head, on_blocks, read_heads
from auv_perception.training.heads import Head
from auv_perception.training.losses import camouflage_loss, pipe_loss
from auv_perception.training.paper import train_paper
from auv_perception.training.recipe import Recipe
from auv_perception.training.scoring import fit_scoring
from auv_perception.training.sources import split_sources
from auv_perception.training.tasks import CamouflageTask, PipeTask, Split
from auv_perception.training.token_cache import cached_examples

_SITE_SHARE = 0.6  # A head between the old and the trained one mends a site, and forgets less of the others.
log = logging.getLogger(__name__)


_TASKS: dict[Label, type[PipeTask | CamouflageTask]] = {"pipe": PipeTask, "camouflage": CamouflageTask}


def train_in_full(recipe: Recipe, run: Path, settings: Settings) -> Description:
    """Resumes whatever part of the same recipe the folder already holds."""
    kind = _TASKS[recipe.label]
    task = kind(recipe, split_sources(recipe.data, recipe.label, run, kind.folds, kind.stretches))
    if any(picture.somewhere for picture in task.train.pictures):
        raise DatasetError("full training needs boxes or masks; pipe/ and empty/ folders do without --full")
    recipe = recipe.claim(run)
    if not (run / DESCRIPTION).exists():
        if recipe.network == "paper":
            model: nn.Module = train_paper(
                task.train.pictures, task.validation.pictures, run, recipe.depth, recipe.epochs, recipe.seed
            )
        else:
            model = _train_head(recipe, recipe.unscored, task, run, settings)
        description = _calibrated(model, recipe, task, run, settings)
        with written_whole(run / DESCRIPTION) as scratch:
            scratch.write_text(description.model_dump_json(indent=2))
    return Description.model_validate_json((run / DESCRIPTION).read_bytes())


def fine_tune(recipe: Recipe, split: Split, run: Path, settings: Settings) -> None:
    """Write the model that the recipe starts from into `run`, with one head trained on."""
    description, heads = read_heads(Path(recipe.start_from or ""))
    trained = _train_head(recipe, description, _TASKS[recipe.label](recipe, split), run, settings)
    with torch.no_grad():
        for old, new in zip(heads[recipe.label].state_dict().values(), trained.state_dict().values(), strict=True):
            if old.is_floating_point():
                old.lerp_(new, _SITE_SHARE)
    write_model(heads, description, run / f"{recipe.network}.onnx")


def _train_head(
    recipe: Recipe, description: Description, task: PipeTask | CamouflageTask, run: Path, settings: Settings
) -> Head:
    torch.manual_seed(recipe.seed)
    head = _first_head(recipe, description)
    if epochs_done(run) == recipe.epochs:
        head.load_state_dict(load_file(run / WEIGHTS))
        return head
    weights = find_weights(Path(settings.trunk_folder) if settings.trunk_folder else None)
    # Tokens from the int8 trunk teach the head to live with its rounding.
    graph = build_trunk(weights, description.input_size, description.trunk_blocks, "int8")
    trunk = open_session(graph.SerializeToString(), threads=settings.threads)
    log.info("running the trunk over %d views", recipe.views)
    make = partial(task.example, input_size=description.input_size)
    examples = [
        cached_examples(partial(make, held_out=name == "validation"), count, description, trunk, run / "tokens" / name)
        for name, count in (("train", recipe.views), ("validation", max(4, recipe.views // 40)))
    ]
    rate = 7e-4 if not recipe.full else 1.5e-3 if recipe.start_from else 3e-3
    schedule = Schedule(
        recipe.epochs,
        batch_size=12,
        learning_rate=rate,
        weight_decay=0.05,
        seed=recipe.seed,
        keeps_statistics=not recipe.full,
    )
    fit(head, pipe_loss if recipe.label == "pipe" else camouflage_loss, examples[0], examples[1], schedule, run)
    shutil.rmtree(run / "tokens")
    return head


def _first_head(recipe: Recipe, description: Description) -> Head:
    blocks = description.trunk_blocks
    if not recipe.start_from:
        return new_head(recipe.label, len(blocks))
    earlier, heads = read_heads(recipe.start_from)
    if recipe.label not in heads or earlier.trunk_blocks[: len(blocks)] != blocks[: len(earlier.trunk_blocks)]:
        raise DatasetError(f"{recipe.start_from} holds no {recipe.label} head to start from on blocks {blocks}")
    return on_blocks(heads[recipe.label], len(blocks)) if recipe.full else heads[recipe.label]


def _calibrated(
    model: nn.Module, recipe: Recipe, task: PipeTask | CamouflageTask, run: Path, settings: Settings
) -> Description:
    """Fit the score through the exported model and the product's own processing."""
    log.info("calibrating the score on the validation part")
    unscored = run / "unscored.onnx"
    write_model({recipe.label: model}, recipe.unscored, unscored)
    perception = Perception(settings.changed({"network": str(unscored), "provider": "cpu"}))
    cache_path(unscored, "int8").unlink()
    unscored.unlink()
    judged = list(task.judged(perception, views=min(600, max(8, recipe.views // 8))))
    update: dict[str, object] = {"scoring": {recipe.label: fit_scoring(judged, task.false_alarm_cost)}}
    if recipe.label == "pipe":
        alone = [
            replace(
                item,
                evidence=[{key: value for key, value in found.items() if key != "mscov"} for found in item.evidence],
            )
            for item in judged
        ]
        update["pipe_scoring_without_mscov"] = fit_scoring(alone, task.false_alarm_cost)
    return recipe.unscored.model_copy(update=update)
