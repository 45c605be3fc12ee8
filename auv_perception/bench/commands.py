"""Whole commands, each in a process of its own, from start to exit."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil

from auv_perception.bench.inputs import repeated
from auv_perception.bench.timing import on_one_core, spread
from auv_perception.camera.frame import Frame
from auv_perception.camera.image import write_picture
from auv_perception.datasets.formats import yolo_line
from auv_perception.datasets.pipe_views import PipeView
from auv_perception.datasets.staging import staged
from auv_perception.errors import PerceptionError
from auv_perception.evaluation.tables import Table
from auv_perception.progress import progress
from auv_perception.recordings.camera_stream import write_bag
from auv_perception.results.folder import DETECTIONS, remove
from auv_perception.settings import PACKAGE

_ROUNDS, _SITE_PICTURES = 5, 40


def time_commands(recorded: Sequence[Frame], config: Path, scratch: Path) -> Table:
    write_bag(scratch / "one", repeated(recorded, 1))
    ours, out = ["-m", "auv_perception"], ["--out", scratch / "out"]
    quick: dict[str, list[object]] = {
        "python -c 'import numpy'": ["-c", "import numpy"],
        "--help": [*ours, "--help"],
        "detect, one frame": [*ours, "detect", scratch / "one", *out, "--config", config],
        "plan, the demo's survey": [*ours, "plan", PACKAGE / "config/survey.yaml"],
        "report, 1,000 frames": [*ours, "report", _results(scratch, 1000)],
    }
    slow: dict[str, list[object]] = {
        "report, 100,000 frames": [*ours, "report", _results(scratch, 100_000)],
        "simulate, a usual world, ideal sensor": [*ours, "simulate", "--sensor", "ideal", *out],
        f"train pipe, {_SITE_PICTURES} pictures, SVM": [*ours, "train", "pipe", _site(scratch), *out, "--network=off"],
    }
    if find_spec("torch"):
        slow["the same with the network, 100 views"] = [*ours, "train", "pipe", scratch / "site", *out, "--views=100"]
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in quick | slow}
    with on_one_core():
        for name, arguments in progress([*quick.items()] * _ROUNDS + [*slow.items()], "commands"):
            runs[name].append(_run(arguments))
            remove(scratch / "out")
    rows = {
        name: spread([seconds for seconds, _ in results]) | {"peak memory (MB)": max(memory for _, memory in results)}
        for name, results in runs.items()
    }
    return Table("whole commands on one core", rows, digits=0)


def _run(arguments: Sequence[object]) -> tuple[float, float]:
    """Seconds and megabytes. Memory is sampled, because the kernel's own peak starts at this process's size."""
    with tempfile.TemporaryFile() as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            time.sleep(0.005)
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
        seconds = time.perf_counter() - start
        if process.returncode:
            output.seek(0)
            raise PerceptionError(f"a timed command failed: {output.read().decode().strip()}")
    return seconds, peak / 1e6


def _results(scratch: Path, frames: int) -> Path:
    """A pipe comes into view every two seconds."""
    (folder := scratch / f"results{frames}").mkdir()
    with (folder / DETECTIONS).open("w") as lines:
        for index in range(frames):
            found = [{"label": "pipe", "score": 0.9, "id": index // 20, "box": [0, 0, 99, 99]}] * (index % 20 < 10)
            print(json.dumps({"frame": str(index), "stamp": index / 10, "detections": found}), file=lines)
    return folder


def _site(scratch: Path) -> Path:
    for kind in ("images", "labels"):
        (scratch / "site" / kind).mkdir(parents=True)
    for index in range(_SITE_PICTURES):
        stage = staged(np.random.default_rng(index), ["pipe"] * (index % 2))
        write_picture(scratch / f"site/images/{index}.jpg", stage.picture)
        boxes = PipeView(stage.picture, stage.pipes, stage.bands).boxes()
        (scratch / f"site/labels/{index}.txt").write_text("".join(yolo_line(0, box) for box in boxes))
    return scratch / "site"
