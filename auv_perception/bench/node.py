"""The detector node, from the camera to a subscriber."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from auv_perception.bench.inputs import SIZES, at_size, fresh, repeated
from auv_perception.bench.timing import MEDIAN, on_one_core, seconds_of, spread
from auv_perception.camera.frame import NANOSECONDS, Frame
from auv_perception.camera.messages import Message, stamp_of
from auv_perception.errors import PerceptionError
from auv_perception.evaluation.tables import Table
from auv_perception.observation import LABELS
from auv_perception.perception import Perception
from auv_perception.ros.rehearsal import Rehearsal, rehearsal
from auv_perception.ros.replay import camera_publishers, publish_frame

_PATIENCE = 3.0  # Seconds.


def _memory_of(pid: int) -> float:
    """In MB, with the network's process. Pages that processes share count by their share."""
    process = psutil.Process(pid)
    return sum(item.memory_full_info().pss for item in (process, *process.children())) / 1e6


def send_now(frame: Frame, publishers: Mapping[str, Any]) -> None:
    publish_frame(replace(frame, stamp_ns=time.time_ns()), publishers)


def age_of(message: Message) -> float:
    return (time.time_ns() - stamp_of(message)) / NANOSECONDS


def time_replay(source: Path, count: int, rate: float, config: Path) -> Table:
    heard: list[object] = []
    masks = {f"/masks/{label}": (Image, lambda _: None) for label in LABELS}
    with rehearsal({**masks, "/detections": (Detection2DArray, heard.append)}) as nodes:
        nodes.replay_through_detector(source, config, ["--rate", str(rate)])
    row = {"answered (%)": 100 * len(heard) / count, "latency (ms)": float(nodes.health["latency (ms)"])}
    title = f"the node at {rate:g} Hz on all cores, with both masks subscribed"
    return Table(title, {f"{count} frames, {nodes.health['network']}": row}, digits=1)


def time_latency(recorded: Sequence[Frame], perception: Perception, count: int, config: Path) -> Table:
    rows, latencies = {}, list[float]()
    with rehearsal({"/detections": (Detection2DArray, lambda message: latencies.append(age_of(message)))}) as nodes:
        publishers = camera_publishers(nodes.node, "/stereo")
        with on_one_core():
            nodes.start_detector(config)
        for label, size in SIZES.items():
            latencies.clear()
            calls, memory = [], []
            for frame in repeated([at_size(frame, size) for frame in recorded], count):
                send_now(frame, publishers)
                _await_answer(nodes, latencies)
                memory.append(_memory_of(nodes.processes["detector"].pid))
                with on_one_core():
                    calls.append(seconds_of(lambda: perception.process(fresh(frame))))  # noqa: B023 - called at once
            if not latencies:
                raise PerceptionError(f"the node answered no frame of {label}: {nodes.health['message']}")
            over = 100 * (spread(latencies)[MEDIAN] / spread(calls)[MEDIAN] - 1)
            rows[label] = spread(latencies) | {"over the Python call (%)": over, "peak memory (MB)": max(memory)}
    return Table("the node on one core, from the camera's stamp to a subscriber", rows, digits=1)


def _await_answer(nodes: Rehearsal, latencies: list[float]) -> None:
    known, end = len(latencies), time.monotonic() + _PATIENCE
    nodes.listen_until(lambda: len(latencies) > known or time.monotonic() > end)
