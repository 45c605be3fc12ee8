"""The survey's decisions, free of ROS: tell it what the sensors say, and ask it where to go."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from auv_perception.errors import MissionError
from auv_perception.observation import Sighting
from auv_perception.survey.dubins import STEP
from auv_perception.survey.lanes import Lanes
from auv_perception.survey.legs import Kind, Leg, Legs
from auv_perception.survey.mission import TRACKING_ERROR, Mission
from auv_perception.survey.navigation import MountedCamera, Pose, Track
from auv_perception.survey.router import Router
from auv_perception.survey.seabed_map import Pipe, SeabedMap, offsets
from auv_perception.survey.tactics import Tactics

State = Kind | Literal["plain_survey", "to_pipe", "hold", "paused", "home"]
STANDING: tuple[State, ...] = ("hold", "paused", "home")
STALE_ODOMETRY, STALE_ALTITUDE, SILENT_PERCEPTION = 1.0, 2.0, 5.0  # Seconds.


@dataclass(frozen=True, eq=False)
class Command:
    state: State
    goal: Pose | None  # A little ahead on the path, or the place to stay at. None until there is odometry.
    path: np.ndarray  # The poses ahead; none while standing.
    notes: tuple[str, ...] = ()


class Planner:
    """The path always ends where a way home, and the budget for it, are certain. Changes branch off at the goal."""

    def __init__(self, mission: Mission, adaptive: bool = True) -> None:
        self.mission, self._adaptive = mission, adaptive
        self.router = Router(mission)
        self.lanes, self.camera = Lanes(mission, self.router), MountedCamera(mission.camera)
        self.legs = Legs(mission, self.router, self.lanes)
        self.map = SeabedMap(same_place=2 * mission.position_error + 0.2, longest_gap=mission.buried_length + 2.5)
        self.track = Track()
        self._tactics = Tactics(mission, self.legs, self.lanes, self.map)
        self.over_ground = self.through_water = 0.0
        self.paused = self.returning = self.finished = False
        self.leg: Leg | None = None
        self._progress = 0  # The pose of the leg that the vehicle is at.
        self._lead = max(3, round(0.6 * self.router.radius / STEP))  # Poses from there to the goal.
        self._altitude, self._altitude_time, self._heard_time = mission.altitude, -np.inf, -np.inf
        self._last = Command("hold", None, np.zeros((0, 3)))
        self._check_budget()

    def _check_budget(self) -> None:
        starts = [np.array([*self.mission.start, heading]) for heading in np.linspace(0, 2 * np.pi, 4, endpoint=False)]
        reserve = min(self.legs.reserve(start) for start in starts)
        if np.isinf(reserve):
            raise MissionError("the keep-outs and the turn radius leave no way from the start to home")
        if reserve > self.mission.budget:
            raise MissionError(
                f"a budget of {self.mission.budget:g} m is too small to get home: "
                f"that may take {reserve:.0f} m against the current"
            )
        given_up = self.lanes.given_up.copy()
        if not any(self.legs.lane(start, self.mission.budget, wide_first=False) for start in starts):
            raise MissionError(
                f"no lane can be reached and left again: the budget of {self.mission.budget:g} m is too small "
                "to get home from the area, or keep-outs block it"
            )
        self.lanes.given_up = given_up

    @property
    def spent(self) -> float:
        """Against the current, the vehicle spends more than the ground shows."""
        return max(self.over_ground, self.through_water)

    def on_odometry(self, time: float, pose: Pose) -> None:
        if self.track.times and not self.finished:
            speed = self.mission.current if self._last.state in STANDING else self.mission.speed
            self.through_water += speed * max(0.0, time - self.track.times[-1])
            self.over_ground += math.dist(pose.position, self.track.poses[-1].position)
        self.track.add(time, pose)
        if abs(time - self._altitude_time) < STALE_ALTITUDE:
            self.lanes.see(self.camera.footprint(pose, self._altitude))

    def on_altitude(self, time: float, altitude: float) -> None:
        self._altitude, self._altitude_time = altitude, time

    def on_detections(self, now: float, stamp: float, sightings: Sequence[Sighting]) -> None:
        if (pose := self.track.at(stamp)) is None:
            return
        self._heard_time = now
        if not sightings:
            return
        self.map.forget(stamp)
        altitude = self._altitude if abs(stamp - self._altitude_time) < STALE_ALTITUDE else None
        located = [(item.label, *found) for item in sightings if (found := self.camera.locate(item, pose, altitude))]
        self.map.add_animals(stamp, [place for label, place, _ in located if label == "camouflage"], pose.position)
        if altitude is not None and altitude < self.mission.close_altitude + 0.2:
            self.map.passed_closely(pose.position, self.mission.close_reach)
        for label, place, heading in located:
            if label == "pipe":
                self.map.add_pipe(stamp, place, heading, pose.position)

    def pause(self) -> None:
        self.paused = True

    def resume(self) -> None:
        """After a pause, or to call off a way home that was asked for."""
        self.paused = self.returning = False

    def go_home(self) -> None:
        self.paused, self.returning = False, True

    def command(self, now: float) -> Command:
        self._last = self._decide(now)
        return self._last

    def _decide(self, now: float) -> Command:
        if not self.track.times or abs(now - self.track.times[-1]) > STALE_ODOMETRY:
            return self._standing("hold", "odometry is missing or stale")
        if self.finished:
            return self._standing("home")
        pose = self.track.poses[-1]
        here = np.array([*pose.position[:2], pose.heading])
        if self.paused and self.mission.budget - self.spent < self.legs.reserve(here) < np.inf:
            self.go_home()  # Waiting in a current has used up all but the way home.
        if self.paused:
            return self._standing("paused")
        hears = self._adaptive and now - self._heard_time < SILENT_PERCEPTION
        if self._last.state in STANDING:
            self.leg = None  # The budget and the heading have changed meanwhile.
        self._keep_up(here)
        if (leg := self._next_leg(now, here, hears)) is not None:
            kept = self.leg.poses[self._progress : self._goal_index] if self.leg else np.zeros((0, 3))
            self.leg, self._progress = (
                replace(leg, poses=np.vstack([kept, leg.poses]), work_from=leg.work_from + len(kept)),
                0,
            )
        if self.leg is None:
            return self._standing("hold", "no way out from here keeps clear of the keep-outs")
        if self.leg.kind == "go_home" and self._progress >= len(self.leg.poses) - 3:
            self.finished = True
            return self._standing("home")
        return self._flying(now, self.leg, pose, hears)

    def _standing(self, state: State, *notes: str) -> Command:
        goal = (
            self._last.goal
            if self._last.state == state and self._last.goal
            else self.track.poses[-1]
            if self.track.poses
            else None
        )
        return Command(state, goal, np.zeros((0, 3)), notes)

    def _flying(self, now: float, leg: Leg, pose: Pose, hears: bool) -> Command:
        notes = [] if hears or not self._adaptive else ["perception is silent, so this is the plain survey"]
        is_close = leg.kind == "inspect" and (leg.work_from - self._progress) * STEP < self.mission.descent_length
        height = (
            pose.position[2] - self._altitude + (self.mission.close_altitude if is_close else self.mission.altitude)
        )
        if abs(now - self._altitude_time) > STALE_ALTITUDE:
            height = max(pose.position[2], self._last.goal.position[2] if self._last.goal else -np.inf)
            notes.append("the altitude is missing or stale, so the vehicle does not descend")
        x, y, heading = leg.poses[self._goal_index]
        state: State = "plain_survey" if leg.kind == "survey" and not hears else leg.kind
        if leg.pipe and not self._has_reached(leg.pipe, leg, pose):
            state = "to_pipe"
        return Command(state, Pose.level(np.array([x, y, height]), heading), leg.poses[self._progress :], tuple(notes))

    def _has_reached(self, pipe: Pipe, leg: Leg, pose: Pose) -> bool:
        """Once the vehicle has come onto a pipe's line, it counts as following it, however far it strays."""
        if self._progress + self._lead < leg.work_from or len(pipe.knots) < 3:
            return False  # On the way to its end, or still making sure that it is one.
        aside = offsets(np.array(leg.end_pose), pose.position)[1]
        return self._last.state == "follow_pipe" or bool(abs(aside) < TRACKING_ERROR)

    @property
    def _goal_index(self) -> int:
        return min(self._progress + self._lead, len(self.leg.poses) - 1) if self.leg else 0

    def _keep_up(self, here: np.ndarray) -> None:
        """Note how far along the leg the vehicle is; drop the leg if it has been carried off."""
        if (leg := self.leg) is None:
            return
        distances = np.hypot(*(leg.poses[self._progress : self._progress + 3 * self._lead] - here)[:, :2].T)
        self._progress += int(distances.argmin())
        # What was flown and yet not seen, too low or with no altitude, is not flown for ever.
        self.lanes.given_up[leg.stations[: max(0, self._progress - leg.work_from)]] = True
        if distances.min() > self.router.radius + self.mission.margin:
            self.leg, self._progress = None, 0

    def _next_leg(self, now: float, here: np.ndarray, hears: bool) -> Leg | None:
        """A leg to branch onto at the goal, or None to fly on."""
        leg = self.leg
        start = leg.poses[self._goal_index] if leg else here
        if not self.returning:
            left = self.mission.budget - self.spent - 2 * self._lead * STEP
            is_over = leg is None or leg.kind == "go_home" or self._goal_index == len(leg.poses) - 1
            chosen = self._tactics.next_leg(now, leg, is_over, start, left, hears)
            if chosen or not is_over:
                return chosen
            self.returning = True
        return None if leg and leg.kind == "go_home" else self.legs.home(start)
