"""The data of each head: what it trains on, and what its score is calibrated on."""

from collections.abc import Iterator
from itertools import chain

import cv2
import numpy as np

from auv_perception.camera.image import Image
from auv_perception.candidates import Candidate, as_detection
from auv_perception.datasets.camouflage_views import CamouflageViews
from auv_perception.datasets.labelled import Labelled, empty_pictures, pictures_in
from auv_perception.datasets.pipe_views import PipeViews
from auv_perception.datasets.split import hold_out
from auv_perception.evaluation.camouflage import is_on_object
from auv_perception.evaluation.pipes import matches
from auv_perception.network.trunk import PATCH
from auv_perception.perception import Perception
from auv_perception.pipes.axis_votes import axis_map
from auv_perception.pipes.band import scaling
from auv_perception.progress import progress
from auv_perception.training.fitting import Example
from auv_perception.training.heads import UNFOLD
from auv_perception.training.recipe import Recipe
from auv_perception.training.scoring import Judged

Split = tuple[list[Labelled], list[Labelled]]


def _shrunk(mask: np.ndarray, input_size: int) -> np.ndarray:
    side = input_size // PATCH * UNFOLD
    return cv2.resize(mask, (side, side), interpolation=cv2.INTER_AREA)[None]


class PipeTask:
    false_alarm_cost = 1.0
    folds, stretches = 7, 5

    def __init__(self, recipe: Recipe, split: Split) -> None:
        empty = [hold_out(pictures_in(folder), folds=7, stretches=2) for folder in recipe.empty]
        self.train, self.validation = (
            PipeViews(
                split[part],
                [path for paths in empty for path in paths[part]],
                2 * recipe.seed + part,
                0 if recipe.full else 0.4,
            )
            for part in (0, 1)
        )

    def example(self, index: int, held_out: bool, input_size: int) -> Example:
        view = (self.validation if held_out else self.train).view(index)
        mask = _shrunk((view.pipes >= 0) * np.uint8(255), input_size)
        size = mask.shape[:0:-1]
        pipes: np.ndarray = cv2.resize(view.pipes, size, interpolation=cv2.INTER_NEAREST_EXACT)
        bands = [band.transformed(scaling(view.pipes.shape[::-1], size)) for band in view.bands]
        # A thin pipe has few cells, and its direction matters as much as a wide one's.
        weight = (pipes >= 0) / np.sqrt(np.bincount(pipes.ravel() + 1)[pipes + 1] / pipes.size + 0.01)
        return {
            "picture": view.picture,
            "mask": mask,
            "axis": axis_map(pipes, bands).astype(np.float16),
            "axis_weight": weight[None].astype(np.float32),
        }

    def judged(self, perception: Perception, views: int) -> Iterator[Judged]:
        real = ((picture.read(), picture.boxes) for picture in self.validation.pictures)
        varied = ((view.picture, view.boxes()) for view in map(self.validation.view, range(views)))
        for picture, truth in progress(chain(real, varied), "calibrating", len(self.validation.pictures) + views):
            candidates = sorted(perception.candidates(Image(picture)), key=lambda item: -item.evidence["area"])
            size = picture.shape[1::-1]
            shown = [as_detection("pipe", 0, item.shape, size) for item in candidates]
            boxes = np.reshape([item.box if item else (0, 0, 0, 0) for item in shown], (-1, 4)) / np.tile(size, 2)
            yield Judged(
                len(truth) > 0, [item.evidence for item in candidates], matches(boxes, truth, least_overlap=0.3)
            )


class CamouflageTask:
    false_alarm_cost = 3.0
    folds, stretches = 10, 20

    def __init__(self, recipe: Recipe, split: Split) -> None:
        empty = [hold_out(empty_pictures(folder), folds=6, stretches=3) for folder in recipe.empty]
        self.train, self.validation = (
            CamouflageViews(split[part], [items[part] for items in empty if items[part]], 2 * recipe.seed + part)
            for part in (0, 1)
        )

    def example(self, index: int, held_out: bool, input_size: int) -> Example:
        picture, mask = (self.validation if held_out else self.train).view(index)
        return {"picture": picture, "mask": _shrunk(mask, input_size)}

    def judged(self, perception: Perception, views: int) -> Iterator[Judged]:
        real = list(dict.fromkeys(self.validation.pictures))
        cases = map(Labelled.read_with_mask, real)
        views *= bool(self.validation.empty)
        for picture, mask in progress(
            chain(cases, map(self.validation.empty_view, range(views))), "calibrating", len(real) + views
        ):
            candidates: list[Candidate] = perception.candidates(Image(picture))
            yield Judged(
                bool(mask.any()),
                [item.evidence for item in candidates],
                [is_on_object(np.asarray(item.shape), mask) for item in candidates],
            )
