"""The results folder: what `detect` writes and `report` reads."""

import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from auv_perception import __version__
from auv_perception.camera.image import Image, write_picture
from auv_perception.errors import RecordingError
from auv_perception.observation import Observation
from auv_perception.overlay import draw_overlay
from auv_perception.results.records import FrameRecord

DETECTIONS, RUN, ODOMETRY, PICTURES, UNFINISHED = (
    "detections.jsonl",
    "run.json",
    "odometry.csv",
    "pictures",
    "unfinished",
)
# The detections go first and come last, so a folder that has them is whole.
_PARTS = (DETECTIONS, RUN, ODOMETRY, PICTURES, "masks", "overlays")
# What a run leaves in UNFINISHED: the parts, a job's fingerprint, its chunks, and hidden scratch files.
_WORK_FILE = re.compile("|".join([*_PARTS, r"[0-9a-f]{16}", r"\d+\.jsonl?", r"\..*"]))
_PICTURE_WIDTH = 480


class Run(BaseModel):
    format_version: Literal[1] = 1
    auv_perception: str = __version__
    input: str = ""
    job: str = ""  # Equal for the same input, settings and models.
    settings: dict[str, Any] = {}
    health: dict[str, str] = {}
    losses: list[str] = []


def read_run(folder: Path) -> Run:
    if not (folder / DETECTIONS).is_file():
        raise RecordingError(f"{folder} holds no {DETECTIONS}; `auv-perception detect` writes it")
    try:
        return Run.model_validate_json((folder / RUN).read_bytes()) if (folder / RUN).exists() else Run()
    except ValidationError as error:
        raise RecordingError(f"{folder / RUN} is damaged or of a later release") from error


def read_records(path: Path) -> Iterator[FrameRecord]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield FrameRecord.model_validate_json(line)
            except ValidationError as error:
                problem = error.errors()[0]
                raise RecordingError(
                    f"{path}, line {number}: {'.'.join(map(str, problem['loc']))} {problem['msg']}"
                ) from error


def check_free(folder: Path, overwrite: bool, source: Path) -> None:
    taken = [folder / name for name in _PARTS if (folder / name).exists()]
    if any(source.resolve().is_relative_to(path.resolve()) for path in (*taken, folder / UNFINISHED)):
        raise RecordingError(f"the results would replace the input {source}; choose another --out")
    # `finish` moves the detections last, so a kill in the middle of it leaves them in one of the two places.
    has_results = any((folder / name).exists() for name in (DETECTIONS, RUN, f"{UNFINISHED}/{DETECTIONS}"))
    foreign = [path for path in (folder / UNFINISHED).glob("*") if not _WORK_FILE.fullmatch(path.name)]
    if foreign := foreign + ([] if has_results else taken):
        raise RecordingError(f"{foreign[0]} exists and is no earlier result; choose another --out")
    if taken and not overwrite:
        raise RecordingError(f"{taken[0]} exists; choose another --out, or pass --overwrite")


def add_picture(path: Path, pixels: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_picture(path, pixels)


def finish(folder: Path, run: Run, records: Iterable[FrameRecord]) -> None:
    """Complete folder/unfinished, and only then replace earlier results with it. `run` is written after the records."""
    unfinished = folder / UNFINISHED
    unfinished.mkdir(parents=True, exist_ok=True)
    with (unfinished / DETECTIONS).open("w", encoding="utf-8") as lines:
        lines.writelines(record.line() for record in records)
    (unfinished / RUN).write_text(run.model_dump_json(indent=2), encoding="utf-8")
    for name in _PARTS:
        remove(folder / name)
    for name in reversed(_PARTS):
        if (unfinished / name).exists():
            (unfinished / name).rename(folder / name)
    remove(unfinished)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


class BestPictures:
    """Keeps a small overlay of each track's best frame, for the report."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / PICTURES
        self._best: dict[int | None, tuple[float, Image, Observation]] = {}

    def offer(self, image: Image, observation: Observation) -> None:
        ids = {detection.id for detection in observation.detections}
        self._write([identity for identity in self._best if identity not in ids])
        for detection in observation.detections:
            if round(detection.score, 4) > self._best.get(detection.id, (-1.0,))[0]:
                self._best[detection.id] = (round(detection.score, 4), image, observation)

    def close(self) -> None:
        self._write(list(self._best))

    def _write(self, ids: list[int | None]) -> None:
        for image, observation in {self._best.pop(identity)[1:] for identity in ids}:
            scale = min(1.0, _PICTURE_WIDTH / max(image.size))
            small = image.resized(*(max(1, round(side * scale)) for side in image.size))
            add_picture(self._folder / f"{observation.name}.jpg", draw_overlay(small, observation, with_ids=False))
