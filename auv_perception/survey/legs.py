"""The pieces that a dive is made of. Each is offered only if the vehicle can get home from its end."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from auv_perception.survey.dubins import STEP, advanced, length_of, straight_poses, wrapped
from auv_perception.survey.lanes import Lanes, Run
from auv_perception.survey.mission import Mission
from auv_perception.survey.router import Router
from auv_perception.survey.seabed_map import Animal, Pipe, offsets

Kind = Literal["survey", "follow_pipe", "inspect", "go_home"]
_SPARE = 5.0  # Metres kept back on top of the way home.
_HEADINGS = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_RUN_IN, _RUN_OUT = 1.2, 0.6  # Straight flight before and after the object of a close pass.
_STILL_LOW = 0.8  # And how much further, at each end, the vehicle is near the close altitude.


@dataclass(frozen=True, eq=False)
class Leg:
    kind: Kind
    poses: np.ndarray
    work_from: int = 0  # The poses before this one only lead to the work.
    stations: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # One for each pose of a lane's work.
    animal: Animal | None = None
    pipe: Pipe | None = None
    end: int = 0  # Of the pipe, and where that end was when the leg was made.
    end_pose: tuple[float, ...] = ()


class Legs:
    """`left` is the budget that will be left at `start`."""

    def __init__(self, mission: Mission, router: Router, lanes: Lanes) -> None:
        self._mission, self._router, self._lanes = mission, router, lanes

    def cost(self, poses: np.ndarray) -> float:
        """At worst: all of it against the current, and a little off the path."""
        return 1.05 * length_of(poses) * self._mission.speed / (self._mission.speed - self._mission.current)

    def reserve(self, pose: np.ndarray) -> float:
        """What getting home from a pose may cost."""
        way = self._router.way_home(pose)
        return np.inf if way is None else self.cost(way) + _SPARE

    def home(self, start: np.ndarray) -> Leg | None:
        way = self._router.way_home(start)
        return None if way is None else Leg("go_home", way)

    def lane(self, start: np.ndarray, left: float, wide_first: bool) -> Leg | None:
        """None once nothing is open that the budget allows."""
        for _ in range(8):
            if not (runs := self._lanes.nearest_runs(start, wide_first, count=4)):
                break
            if wide_first:  # Lanes need not be flown side by side, so the easiest turn wins.
                turns = self._router.direct_lengths(start[None], np.array([run.poses[0] for run in runs]))[0]
                runs = [runs[int(turns.argmin())]]
            if leg := self._along(start, runs[0], left):
                return leg
            self._lanes.given_up[runs[0].stations] = True
        return None

    def _along(self, start: np.ndarray, run: Run, left: float) -> Leg | None:
        way = self._router.way(start, run.poses[:1])
        count = 0 if way is None else self._affordable(way, run.poses[1:], left)
        if way is None or count * STEP < 1:
            return None
        return Leg("survey", np.vstack([way, run.poses[1 : count + 1]]), len(way) - 1, run.stations[: count + 1])

    def close_pass(
        self, start: np.ndarray, left: float, animal: Animal, spared: Sequence[tuple[np.ndarray, float]]
    ) -> Leg | None:
        """Of the directions that keep off the `spared` places, the one that costs least on the way back to `start`."""
        distances = np.arange(-_RUN_IN, _RUN_OUT + STEP / 2, STEP)
        passes = np.array([straight_poses(np.array(animal.position), heading, distances) for heading in _HEADINGS])
        passes = passes[self._router.is_clear(passes.reshape(-1, 3)).reshape(len(passes), -1).all(axis=1)]
        for place, doubt in spared:
            ahead, aside = offsets(passes[:, 0], place)
            beyond = ahead - ahead.clip(-_STILL_LOW, _RUN_IN + _RUN_OUT + _STILL_LOW)
            passes = passes[np.hypot(beyond, aside) > self._mission.close_reach + doubt]
        there = self._router.direct_lengths(start[None], passes[:, 0])[0]
        costs = there + self._router.direct_lengths(passes[:, -1], start[None])[:, 0]
        costs += 200 * (there < self._mission.descent_length)
        for work in passes[np.argsort(costs)[:3]]:
            way = self._router.way(start, work[:1])
            if way is not None and self._affordable(way, work[1:], left) == len(work) - 1:
                return Leg("inspect", np.vstack([way, work[1:]]), len(way) - 1, animal=animal)
        return None

    def beyond_pipe(self, start: np.ndarray, left: float, pipe: Pipe, end: int, on_it: bool) -> Leg | None:
        """Out from a pipe's end, as far as it may be buried. From `on_it`, by steering onto its line."""
        line = pipe.end(end)
        # Beside a keep-out there may be no room to line up at the very end, but a little further on.
        entries = straight_poses(line, line[2], np.array([-0.6, 1.0, 2.5]))
        ways = (self._router.way(start, entry[None]) for entry in entries[self._router.is_clear(entries)])
        way = start[None] if on_it else next((way for way in ways if way is not None), None)
        if way is None:
            return None
        work = self._steered(way[-1], line, self._mission.buried_length + 1.5)
        work = work[np.logical_and.accumulate(self._router.is_clear(work, 0.05))]
        count = self._affordable(way, work, left)
        return (
            Leg("follow_pipe", np.vstack([way, work[:count]]), len(way) - 1, pipe=pipe, end=end, end_pose=tuple(line))
            if count
            else None
        )

    def _steered(self, start: np.ndarray, line: np.ndarray, reach: float) -> np.ndarray:
        """Poses that settle onto a line, until `reach` ahead of its pose."""
        poses: list[tuple[float, float, float]] = []
        ahead, aside = map(float, offsets(line, start))
        x, y, heading = start.tolist()
        radius, turned = self._router.radius, wrapped(heading - line[2])
        while ahead < reach and len(poses) * STEP < reach + 10 * radius + 10:
            curvature = max(-1.0, min(1.0, 2.5 * wrapped(-np.arctan(aside / radius) - turned))) / radius
            x, y, heading = advanced(x, y, heading, curvature, STEP)
            ahead, aside, turned = advanced(ahead, aside, turned, curvature, STEP)
            poses.append((x, y, heading))
        return np.reshape(poses, (-1, 3))

    def _affordable(self, way: np.ndarray, work: np.ndarray, left: float) -> int:
        """How many poses of the work can follow the way, and still leave a way home and the budget for it."""
        count, left = len(work), left - self.cost(way)
        for _ in range(6):
            if count <= 0:
                break
            short = self.cost(work[:count]) + self.reserve(work[count - 1]) - left
            if short <= 0:
                return count
            count -= round(self._router.radius / 2 / STEP) if np.isinf(short) else max(5, round(short / STEP / 1.5))
        return 0
