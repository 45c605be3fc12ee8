"""The layouts that labelled pictures come in."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from auv_perception.datasets.labelled import Labelled, empty_pictures, pictures_in
from auv_perception.errors import DatasetError, SettingsError, one_line
from auv_perception.files import files_in, natural_order
from auv_perception.observation import Label
from auv_perception.user_files import read_yaml

# A data set's own validation part is often drawn at random, so it is pooled and cut again by time.
TRAINING_PARTS = ("train", "val", "valid")


def read_labelled(folder: Path, label: Label, parts: Sequence[str] = TRAINING_PARTS) -> list[Labelled]:
    """In the order of their names. A set with no parts is taken whole."""
    if not folder.is_dir():
        raise DatasetError(f"{folder} is not a folder")
    for read in (_mask_folders, _maris_masks, _coco, _yolo, _sorted_folders):
        if pictures := read(folder, label, parts):
            return sorted(pictures, key=lambda picture: natural_order(picture.path.name))
    raise DatasetError(
        f"{folder} holds no labelled pictures for {parts[0]}: expected YOLO or COCO labels, images/ with masks/, "
        "MARIS frames with _mask files, or pipe/ with empty/"
    )


def _mask_folders(folder: Path, _label: Label, _parts: Sequence[str]) -> list[Labelled]:
    if not (folder / "masks").is_dir():
        return []
    pictures, masks = pictures_in(folder / "images"), {path.stem: path for path in pictures_in(folder / "masks")}
    if missing := [path for path in pictures if path.stem not in masks]:
        raise DatasetError(f"{missing[0]} has no mask in {folder / 'masks'} ({len(missing)} such pictures)")
    return [Labelled(path, mask_path=masks[path.stem]) for path in pictures]


def _maris_masks(folder: Path, _label: Label, _parts: Sequence[str]) -> list[Labelled]:
    """MARIS has masks for some frames only, and the others say nothing."""
    files = {path.stem.lower(): path for path in files_in(folder)}
    lefts = {stem.removesuffix("_l"): path for stem, path in files.items() if stem.endswith("_l")}
    return [Labelled(path, mask_path=files[f"{name}_mask"]) for name, path in lefts.items() if f"{name}_mask" in files]


def _sorted_folders(folder: Path, label: Label, _parts: Sequence[str]) -> list[Labelled]:
    if label != "pipe" or not any((folder / name).is_dir() for name in ("pipe", "empty")):
        return []
    if not all((folder / name).is_dir() and files_in(folder / name) for name in ("pipe", "empty")):
        raise DatasetError(f"{folder} has one class only: it needs pictures in both pipe/ and empty/")
    return [Labelled(path, somewhere=True) for path in pictures_in(folder / "pipe")] + empty_pictures(folder / "empty")


def _wanted(names: Mapping[int, str], label: Label, place: Path) -> Callable[[int], bool]:
    """Classes with `pipe` in their name are pipes. Animals are those named camouflage, or else all the others."""
    chosen = {number for number, name in names.items() if label in name.lower()}
    if not chosen and label == "pipe" and len(set(names.values())) > 1:
        raise DatasetError(f"{place}: none of the classes {', '.join(names.values())} has `pipe` in its name")
    return lambda number: number in chosen if chosen else "pipe" not in names.get(number, "").lower()


def _coco(folder: Path, label: Label, parts: Sequence[str]) -> list[Labelled]:
    pictures = []
    places = [place for name in (".", "annotations", *parts) if (place := folder / name).is_dir()]
    for path in (
        path for place in places for path in files_in(place, [".json"]) if ("test" in path.stem) <= ("test" in parts)
    ):
        try:
            content = json.loads(path.read_bytes())
            if isinstance(content, dict) and "annotations" in content:
                pictures += _coco_pictures(content, label, path, folder)
        except (ValueError, KeyError, TypeError, ZeroDivisionError) as error:
            raise DatasetError(f"cannot read {path} as COCO: {one_line(error)}") from error
    return pictures


def _coco_pictures(content: dict[str, Any], label: Label, path: Path, folder: Path) -> list[Labelled]:
    is_wanted = _wanted({item["id"]: item["name"] for item in content["categories"]}, label, path)
    shapes: dict[int, list[np.ndarray]] = {image["id"]: [] for image in content["images"]}
    for item in (item for item in content["annotations"] if is_wanted(item["category_id"])):
        polygons = item.get("segmentation")
        is_one_polygon = isinstance(polygons, list) and len(polygons) == 1
        shapes[item["image_id"]].append(
            np.reshape(polygons, (-1, 2)) if is_one_polygon else np.reshape(item["bbox"], (2, 2)).cumsum(axis=0)
        )
    pictures = []
    for image in content["images"]:
        name, subset = image["file_name"].replace("\\", "/"), path.stem.removeprefix("instances_")
        choices = [
            path.parent / name,
            *(folder / inner / Path(name).name for inner in ("images", f"images/{subset}", subset)),
        ]
        if (found := next((choice for choice in choices if choice.is_file()), None)) is None:
            raise DatasetError(
                f"{path} names the picture {name}, which is neither beside it nor in {folder / 'images'}"
            )
        pictures.append(
            Labelled(found, tuple(shape / (image["width"], image["height"]) for shape in shapes[image["id"]]))
        )
    return pictures


def _yolo(folder: Path, label: Label, parts: Sequence[str]) -> list[Labelled]:
    layouts = [
        (folder / form.format("images", part), folder / form.format("labels", part))
        for part in parts
        for form in ("{}/{}", "{1}/{0}")
    ]
    layouts = [layout for layout in layouts if layout[0].is_dir()] or [(folder / "images", folder / "labels")]
    is_wanted = _wanted(_class_names(folder), label, folder)
    return [
        Labelled(path, read_yolo(labels / f"{path.stem}.txt", is_wanted))
        for images, labels in layouts
        for path in (files_in(images) if images.is_dir() else ())
    ]


def _class_names(folder: Path) -> dict[int, str]:
    try:
        names = read_yaml(folder / "data.yaml").get("names", ()) if (folder / "data.yaml").exists() else ()
        if not names and (folder / "classes.txt").exists():
            names = (folder / "classes.txt").read_text(encoding="utf-8-sig").splitlines()
        return {
            int(number): str(name) for number, name in (names.items() if isinstance(names, dict) else enumerate(names))
        }
    except (SettingsError, ValueError, TypeError) as error:
        raise DatasetError(f"cannot read the class names of {folder}: {one_line(error)}") from error


def read_yolo(path: Path, is_wanted: Callable[[int], bool] = lambda _: True) -> tuple[np.ndarray, ...]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise DatasetError(
            f"cannot read the labels {path}; a picture without the object needs an empty file ({error})"
        ) from error
    shapes = [_yolo_shape(line, f"{path}, line {number}") for number, line in enumerate(lines, 1) if line.strip()]
    return tuple(shape for kind, shape in shapes if is_wanted(kind))


def yolo_line(kind: int, box: np.ndarray) -> str:
    """From x0, y0, x1, y1, as shares of the picture."""
    low, high = box.reshape(2, 2)
    return " ".join([str(kind), *(f"{value:.5f}" for value in (*(low + high) / 2, *(high - low)))]) + "\n"


def _yolo_shape(line: str, place: str) -> tuple[int, np.ndarray]:
    expected = f"{place}: expected `class x y width height` or a polygon, as shares from 0 to 1, not {line.strip()!r}"
    try:
        kind, points = int(float(line.split()[0])), np.array(line.split()[1:], float).reshape(-1, 2)
    except (ValueError, OverflowError):
        raise DatasetError(expected) from None
    if len(points) < 2 or not ((points > -0.01) & (points < 1.01)).all():
        raise DatasetError(expected)
    return kind, points[0] + np.outer((-0.5, 0.5), points[1]) if len(points) == 2 else points
