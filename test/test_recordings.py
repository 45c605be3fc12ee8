import subprocess
from dataclasses import replace

import cv2
import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin

from auv_perception.camera.frame import UnreadableFrame
from auv_perception.errors import RecordingError
from auv_perception.recordings.camera_stream import write_bag
from auv_perception.recordings.opening import open_recording
from auv_perception.recordings.topics import camera_topics
from auv_perception.settings import Settings
from helpers import COMMANDS, DATA, needs_data, texture


def frames_of(path, **settings):
    return list(open_recording(path, Settings(**settings)).frames(always_right=True))


@pytest.mark.parametrize("form", ["mcap", "db3", "lone mcap", "lone db3", "zstd", "ros1"])
def test_a_bag_gives_back_its_frames(dive, form, tmp_path):
    frames = [replace(dive[0], skew_ns=3_000_000), replace(dive[1], right=None), dive[2]]
    path = tmp_path / "bag"
    write_bag(path, frames, StoragePlugin.SQLITE3 if "db3" in form else StoragePlugin.MCAP)
    if "lone" in form:
        path = next(path.glob(f"*.{form[5:]}")).rename(tmp_path / f"alone.{form[5:]}")
    if form in ("zstd", "ros1"):
        source, path = path, tmp_path / {"zstd": "packed", "ros1": "old.bag"}[form]
        options = ["--compress", "zstd"] if form == "zstd" else []
        subprocess.run([COMMANDS / "rosbags-convert", "--src", source, "--dst", path, *options], check=True)
    found = frames_of(path)
    assert [(frame.name, frame.stamp_ns, frame.skew_ns) for frame in found] == [
        (frame.name, frame.stamp_ns, frame.skew_ns) for frame in frames
    ]
    assert found[1].right is None
    assert found[2].calibration == frames[2].calibration
    assert (found[2].left.bgr == frames[2].left.bgr).all() and (found[2].right.bgr == frames[2].right.bgr).all()


@needs_data
@pytest.mark.parametrize(
    ("bag", "topic", "size"),
    [
        ("raspicam.bag", "", (1280, 960)),
        ("spot_raw.bag", "/spot/camera/hand_color/image", (640, 480)),
        ("spot_compressed.bag", "/spot/camera/frontleft/image/compressed", (640, 480)),
    ],
)
def test_real_bags(bag, topic, size):
    assert [frame.left.size for frame in frames_of(DATA / "recordings/bags" / bag, left_topic=topic)] == [size]


@needs_data
@pytest.mark.parametrize(
    ("bag", "topic", "cause"),
    [
        ("odometry_only.bag", "", "no camera images, only /imu/data"),
        ("spot_raw.bag", "", "several cameras.*/spot/camera/hand_color/image"),
        ("spot_compressed.bag", "/spot/depth/frontleft/image/compressed", "depth stream"),
        ("raspicam.bag", "/camera", "no camera images on /camera"),
    ],
)
def test_real_bags_that_cannot_be_used_say_why(bag, topic, cause):
    with pytest.raises(RecordingError, match=cause):
        frames_of(DATA / "recordings/bags" / bag, left_topic=topic)


@pytest.mark.parametrize(
    ("topics", "expected"),
    [
        (["/cam/image"], ("/cam/image", None)),
        (["/cam/image", "/cam/image/compressed"], ("/cam/image", None)),
        (
            ["/a/left/image_raw", "/a/left/image_rect", "/a/right/image_raw", "/masks/pipe"],
            ("/a/left/image_raw", "/a/right/image_raw"),
        ),
        (
            ["/camera_left/image/compressed", "/camera_right/image/compressed"],
            ("/camera_left/image/compressed", "/camera_right/image/compressed"),
        ),
    ],
)
def test_topics_are_found(topics, expected):
    assert camera_topics(topics, Settings()) == expected


def test_a_maris_folder_with_gaps_and_damage(dive, tmp_path):
    for name, image in {
        "00012_l": dive[0].left,
        "00012_r": dive[0].right,
        "00015_l": dive[1].left,
        "00015_mask": dive[1].left,
        "00017_l": dive[2].left,
    }.items():
        cv2.imwrite(str(tmp_path / f"frame{name}.png"), image.pixels)
    for name in ("frame00016_l.png", "frame00017_r.png"):
        (tmp_path / name).write_text("lost")
    whole, alone, damaged, half = frames_of(tmp_path)
    assert (whole.name, whole.stamp_ns, alone.name, alone.right) == ("frame00012", 1_200_000_000, "frame00015", None)
    assert (whole.left.bgr == dive[0].left.bgr).all() and (whole.right.bgr == dive[0].right.bgr).all()
    assert isinstance(damaged, UnreadableFrame) and "frame00016_l.png" in damaged.reason
    assert half.right is None and "frame00017_r.png" in half.problems[0]


def test_every_picture_of_a_folder_is_a_frame_with_its_own_name(tmp_path):
    for name in ("récif 10.JPG", "récif 2.png", "twin.png", "twin.jpg", "lone_r.png", "._twin.png"):
        (tmp_path / name).write_bytes(cv2.imencode(".png", texture(0))[1].tobytes())
    assert [frame.name for frame in frames_of(tmp_path)] == ["lone_r", "récif 2", "récif 10", "twin.jpg", "twin.png"]


def test_a_video(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "dive.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 4, (96, 64))
    for seed in range(3):
        writer.write(texture(seed))
    writer.release()
    frames = frames_of(tmp_path / "dive.avi")
    assert [(frame.name, frame.stamp_ns) for frame in frames] == [("0", 0), ("1", 250_000_000), ("2", 500_000_000)]
    assert np.abs(frames[2].left.bgr.astype(int) - texture(2)).mean() < 12


def test_a_bag_is_opened_once_for_its_topics_and_its_frames(dive, tmp_path, monkeypatch):
    write_bag(tmp_path / "bag", dive[:2])
    opened, really_open = [], AnyReader.open
    monkeypatch.setattr(AnyReader, "open", lambda reader: opened.append(really_open(reader)))
    assert len(frames_of(tmp_path / "bag")) == 2
    assert len(opened) == 1
