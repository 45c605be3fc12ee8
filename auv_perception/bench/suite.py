"""What `auv-perception bench` measures."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path

from auv_perception.bench.batch import time_detect, time_workers
from auv_perception.bench.commands import time_commands
from auv_perception.bench.planning import time_planner
from auv_perception.bench.stages import bare_pass, paper_networks, time_sizes, time_stages
from auv_perception.camera.frame import Frame
from auv_perception.errors import RecordingError
from auv_perception.evaluation.tables import Table
from auv_perception.perception import Perception
from auv_perception.progress import progress
from auv_perception.recordings.camera_stream import write_bag
from auv_perception.recordings.opening import open_recording
from auv_perception.recordings.recording import Recording
from auv_perception.settings import Settings
from auv_perception.simulation.dive import short_dive
from auv_perception.warm_up import warm_up

_HELD_FRAMES = 6  # So many are kept in memory at each size.
_STREAMING = {"stages", "replay", "planner"}  # The parts that need none.
log = logging.getLogger(__name__)


def run_bench(
    source: Path | None,
    settings: Settings,
    parts: Sequence[str],
    count: int,
    rate: float,
    depths: Sequence[int],
    peer: Path | None,
) -> Iterator[Table]:
    rivals = {f"the peer, {peer.name}": bare_pass(peer)} if peer else {}
    if find_spec("rclpy") is None and (skipped := {"replay", "node"}.intersection(parts)):
        log.warning("the node is not timed: that needs ROS 2")
        parts = [part for part in parts if part not in skipped]
    perception = Perception(settings.changed({"threads": 1}))
    warm_up(settings)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if source is None:
            write_bag(source := scratch / "dive", progress(short_dive(frames=count), "rendering a dive", count))
        recording = open_recording(source, settings)
        held = list(_spread_over(recording, min(count, _HELD_FRAMES), source)) if set(parts) - _STREAMING else []
        (config := scratch / "settings.yaml").write_text(settings.model_dump_json())
        if "stages" in parts:
            frames = progress(_spread_over(recording, count, source), "timing", count)
            yield time_stages(frames, perception, paper_networks(depths, scratch) | rivals)
        if "replay" in parts:
            from auv_perception.bench.node import time_replay

            yield time_replay(source, recording.count, rate, config)
        if "planner" in parts:
            yield time_planner()
        if "sizes" in parts:
            yield time_sizes(held, perception, count)
        if "detect" in parts:
            yield time_detect(held, perception, count, scratch)
        if "dask" in parts:
            yield from time_workers(held, settings, scratch)
        if "node" in parts:
            from auv_perception.bench.node import time_latency

            yield time_latency(held, perception, count, config)
        if "commands" in parts:
            yield time_commands(held, config, scratch)


def _spread_over(recording: Recording, count: int, source: Path) -> Iterator[Frame]:
    chosen = islice(recording.frames(), 0, None, max(1, recording.count // count))
    frames = (frame for frame in chosen if isinstance(frame, Frame))
    if (first := next(frames, None)) is None:
        raise RecordingError(f"no frame of {source} could be read")
    return islice(chain([first], frames), count)
