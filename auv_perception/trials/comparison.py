"""`simulate`: one world flown adaptively and as a fixed lawnmower, or many for their statistics."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from auv_perception.camera.image import write_picture
from auv_perception.files import written_whole
from auv_perception.perception import Perception
from auv_perception.simulation.ideal_sensor import IdealSensor
from auv_perception.simulation.world import World
from auv_perception.survey.planner import Planner
from auv_perception.trials.camera_sensor import CameraSensor
from auv_perception.trials.flight import PERIOD, Flight, fly
from auv_perception.trials.picture import map_picture
from auv_perception.trials.scores import summary

FORMAT_VERSION = 1
SUMMARY = "summary.json"
Summary = dict[str, Any]


def compare(world: World, perception: Perception | None) -> dict[str, Flight]:
    """Without a perception, the ideal sensor stands in."""
    planner = Planner(world.mission)
    sensor = CameraSensor(world, perception, planner) if perception else IdealSensor(world, PERIOD)
    return {
        "adaptive": fly(world, sensor.look, planner, show_progress=perception is not None),
        "lawnmower": fly(world, None),
    }


def write_trial(folder: Path, world: World, flights: Mapping[str, Flight]) -> Summary:
    """summary.json goes first and comes last, so a folder that has it is whole."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SUMMARY).unlink(missing_ok=True)
    truth = {
        "format_version": FORMAT_VERSION,
        "seed": world.seed,
        "mission": world.mission.model_dump(),
        "slope": world.slope,
        "current": world.current.tolist(),
        "pipes": [
            {"radius": pipe.radius, "line": pipe.line.round(3).tolist(), "exposed": pipe.exposed.tolist()}
            for pipe in world.pipes
        ],
        "animals": [{"position": [x, y], "size": size} for x, y, size in world.animals.round(3).tolist()],
    }
    (folder / "world.json").write_text(json.dumps(truth))
    for name, flight in flights.items():
        with (folder / f"{name}_track.csv").open("w", newline="") as file:
            rows = (
                [round(step * PERIOD, 1), *row, flight.states[step]]
                for step, row in enumerate(flight.track.round(3).tolist())
            )
            csv.writer(file).writerows([["time", "x", "y", "z", "heading", "altitude", "state"], *rows])
    scores = {name: summary(world, flight) for name, flight in flights.items()}
    write_picture(
        folder / "map.png", map_picture(world, {_title(name, scores[name]): flights[name] for name in flights})
    )
    result = {"format_version": FORMAT_VERSION, "seed": world.seed, "budget_m": world.mission.budget, **scores}
    with written_whole(folder / SUMMARY) as scratch:
        scratch.write_text(json.dumps(result, indent=2) + "\n")
    return result


def _title(name: str, scores: Summary) -> str:
    ninety = scores["distance_to_90_percent_m"]
    reached = "never" if ninety is None else f"after {ninety:.0f} m"
    return f"{name}: {scores['distance_m']:.0f} m, 90% of the pipe {reached}, {scores['objects_inspected']} inspected"


def statistics(results: Sequence[Summary]) -> dict[str, float]:
    """Of the adaptive flights."""

    def column(name: str, flight: str = "adaptive") -> np.ndarray:
        return np.array([result[flight][name] for result in results], float)

    ours, theirs = (
        np.nan_to_num(column("distance_to_90_percent_m", flight), nan=1e9) for flight in ("adaptive", "lawnmower")
    )
    spent = np.maximum(column("distance_m"), column("through_water_m"))
    cross_track = column("cross_track_rms_m")[np.isfinite(column("cross_track_rms_m"))]
    return {
        "worlds with 95% of pipe and area imaged": float(
            ((column("pipe_imaged") >= 0.95) & (column("area_covered") >= 0.95)).mean()
        ),
        "distance to 90% of the pipe over the lawnmower's, median": float(np.median(ours / theirs.clip(1e-9))),
        "cross-track RMS (m), median world": float(np.median(cross_track)) if len(cross_track) else np.nan,
        "cross-track RMS (m), worst world": float(cross_track.max()) if len(cross_track) else np.nan,
        "buried stretches bridged": column("buried_stretches_bridged").sum()
        / max(1, column("buried_stretches_met").sum()),
        "objects in view that got a close pass": column("objects_inspected").sum()
        / max(1, column("objects_seen").sum()),
        "objects that got two": column("objects_inspected_twice").sum(),
        "keep-out entries": column("keep_out_entries").sum(),
        "lowest altitude (m)": column("min_altitude_m").min(),
        "most of a budget spent": float((spent / [result["budget_m"] for result in results]).max()),
        "flights that got home": column("home").mean(),
    }
