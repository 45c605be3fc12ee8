"""Results in the forms that other tools open."""

import json
import tempfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from auv_perception.camera.frame import Frame
from auv_perception.camera.image import Image, read_image
from auv_perception.datasets.formats import yolo_line
from auv_perception.errors import RecordingError
from auv_perception.observation import LABELS, Label, Observation
from auv_perception.overlay import draw_overlay
from auv_perception.recordings.camera_stream import BagWriter, camera_messages, header_of, image_message
from auv_perception.recordings.message_types import make
from auv_perception.results.folder import add_picture, remove
from auv_perception.results.messages import detections_2d, detections_3d
from auv_perception.results.records import FrameRecord

Pairs = Iterator[tuple[Frame, FrameRecord]]
_VIDEO_CODEC = "mp4v"


def write_mcap(pairs: Pairs, results: Path, target: Path) -> None:
    """The topics that the node would have published, and the left camera."""
    with BagWriter(target, compressed=True) as bag:
        for frame, record in pairs:
            observation, header = record.observation(), header_of(frame)
            messages = {
                f"/stereo/{topic}": message for topic, message in camera_messages(frame) if topic.startswith("left")
            }
            messages["/detections"] = detections_2d(observation, header, make)
            messages["/detections/boxes_3d"] = detections_3d(observation, header, make)
            messages["/detections/image"] = image_message(header, Image(draw_overlay(frame.left.reduced, observation)))
            messages |= {
                f"/masks/{label}": image_message(header, _mask(results, observation, label)) for label in LABELS
            }
            for topic, message in messages.items():
                bag.write(topic, frame.stamp_ns, message)


def _mask(results: Path, observation: Observation, label: Label) -> Image:
    """The saved one, or else the outlines filled with their scores."""
    if (path := results / "masks" / label / f"{observation.name}.png").exists():
        return read_image(path)
    mask = np.zeros(observation.size[::-1], np.uint8)
    for detection in reversed(observation.detections):
        if detection.label == label:
            cv2.fillPoly(mask, [detection.outline.astype(np.int32)], (255 * detection.score,))
    return Image(mask, "mono")


def write_video(pairs: Pairs, _: Path, target: Path) -> None:
    """At the first frame's size and the recording's usual pace."""
    first = list(islice(pairs, 8))
    gaps = [gap for gap in np.diff([record.stamp for _, record in first]) if gap > 0]
    width, height = (max(2, side // 2 * 2) for side in first[0][0].left.size) if first else (2, 2)
    rate = min(60.0, max(1.0, round(1 / median(gaps or [0.1]), 2)))
    writer = cv2.VideoWriter(str(target), cv2.VideoWriter.fourcc(*_VIDEO_CODEC), rate, (width, height))
    if not writer.isOpened():
        raise RecordingError(f"this OpenCV cannot write {_VIDEO_CODEC} video")
    for frame, record in chain(first, pairs):
        writer.write(draw_overlay(frame.left.resized(width, height), record.observation()))
    writer.release()


def write_coco(pairs: Pairs, _: Path, target: Path) -> None:
    images, annotations = [], []
    for number, (frame, record) in enumerate(pairs, 1):
        add_picture(target / "images" / f"{record.frame}.jpg", frame.left.bgr)
        images.append(
            {
                "id": number,
                "file_name": f"{record.frame}.jpg",
                "width": frame.left.size[0],
                "height": frame.left.size[1],
            }
        )
        for detection in record.observation().detections:
            x0, y0, x1, y1 = detection.box
            shape = {
                "bbox": [x0, y0, round(x1 - x0, 1), round(y1 - y0, 1)],
                "segmentation": [detection.outline.ravel().tolist()],
                "area": cv2.contourArea(detection.outline.astype(np.float32)),
            }
            annotations.append(
                {
                    "image_id": number,
                    "category_id": 1 + LABELS.index(detection.label),
                    "iscrowd": 0,
                    "score": detection.score,
                    **shape,
                }
            )
    content = {
        "info": {"description": "Model-labelled by auv_perception"},
        "categories": [{"id": number, "name": label} for number, label in enumerate(LABELS, 1)],
        "images": images,
        "annotations": [{"id": number, **item} for number, item in enumerate(annotations, 1)],
    }
    (target / "annotations.json").write_text(json.dumps(content))


def write_yolo(pairs: Pairs, _: Path, target: Path) -> None:
    (target / "labels/train").mkdir(parents=True)
    with (target / "train.txt").open("w", encoding="utf-8") as listing:
        for frame, record in pairs:
            add_picture(target / "images/train" / f"{record.frame}.jpg", frame.left.bgr)
            print(f"images/train/{record.frame}.jpg", file=listing)
            lines = (
                yolo_line(LABELS.index(item.label), np.divide(item.box, 2 * frame.left.size))
                for item in record.detections
            )
            (target / "labels/train" / f"{record.frame}.txt").write_text("".join(lines))
    (target / "data.yaml").write_text(f"path: .\ntrain: train.txt\nnames: {dict(enumerate(LABELS))}\n")


EXPORTS = {
    "mcap": ("mcap", write_mcap),
    "video": ("overlay.mp4", write_video),
    "coco": ("coco", write_coco),
    "yolo": ("yolo", write_yolo),
}


def export(kind: str, pairs: Pairs, results: Path) -> Path:
    name, write = EXPORTS[kind]
    with tempfile.TemporaryDirectory(prefix=".partial", dir=results) as scratch:
        write(pairs, results, Path(scratch) / name)
        remove(results / name)
        return (Path(scratch) / name).rename(results / name)
