"""Playing a recording on the camera topics."""

import time
from collections.abc import Iterable, Mapping

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import CameraInfo, Image

from auv_perception.camera.frame import NANOSECONDS, Frame, UnreadableFrame
from auv_perception.errors import RecordingError
from auv_perception.recordings.camera_stream import camera_messages
from auv_perception.recordings.message_types import serialised
from auv_perception.recordings.recording import FRAME_PERIOD_NS

_LONGEST_PAUSE_NS = 5 * NANOSECONDS
_SETTLING_SECONDS = 0.5  # Discovery finds a node's subscriptions one after another.


def camera_publishers(node: Node, camera: str) -> dict[str, Publisher]:
    """By the topics that `camera_messages` names."""
    return {
        f"{side}/{name}": node.create_publisher(kind, f"{camera.rstrip('/')}/{side}/{name}", 10)
        for side in ("left", "right")
        for name, kind in (("image_raw", Image), ("camera_info", CameraInfo))
    }


def publish_frame(frame: Frame, publishers: Mapping[str, Publisher]) -> None:
    for topic, message in camera_messages(frame):
        publishers[topic].publish(serialised(message))


def play(frames: Iterable[Frame | UnreadableFrame], camera: str, speed: float, rate: float | None) -> int:
    """Wait for a subscriber and play once, at `rate` frames a second or else at `speed` times as recorded."""
    node = Node("replay")
    publishers = camera_publishers(node, camera)
    left = publishers["left/image_raw"]
    node.get_logger().info(f"waiting for a subscriber on {left.topic_name}")
    while not left.get_subscription_count():
        time.sleep(0.05)
    time.sleep(_SETTLING_SECONDS)

    played, due, last_stamp = 0, 0.0, 0
    for frame in frames:
        if isinstance(frame, UnreadableFrame):
            node.get_logger().warning(f"frame {frame.name} skipped: {frame.reason}")
            continue
        for problem in frame.problems:
            node.get_logger().warning(problem, throttle_duration_sec=5)
        messages = [(publishers[topic], serialised(message)) for topic, message in camera_messages(frame)]
        gap = min(frame.stamp_ns - last_stamp, _LONGEST_PAUSE_NS) if frame.stamp_ns > last_stamp else FRAME_PERIOD_NS
        # After a delay it plays on from there: catching up in a burst would make the detector drop frames.
        due = (
            max(due + (1 / rate if rate else gap / NANOSECONDS / speed), time.monotonic())
            if played
            else time.monotonic()
        )
        time.sleep(max(0.0, due - time.monotonic()))
        for publisher, data in messages:
            publisher.publish(data)
        played, last_stamp = played + 1, frame.stamp_ns
    if not played:
        raise RecordingError("no frame of the recording could be read")
    for publisher in publishers.values():
        publisher.wait_for_all_acked(Duration(seconds=2))
    time.sleep(_SETTLING_SECONDS)  # Best-effort subscribers acknowledge nothing.
    node.get_logger().info(f"played {played} frames")
    return played
