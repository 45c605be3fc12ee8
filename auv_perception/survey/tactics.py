"""What to do next: follow a pipe, inspect an animal, or fly a lane."""

import math

import numpy as np

from auv_perception.survey.dubins import straight_poses, wrapped
from auv_perception.survey.lanes import Lanes
from auv_perception.survey.legs import Leg, Legs
from auv_perception.survey.mission import TRACKING_ERROR, Mission
from auv_perception.survey.seabed_map import Pipe, SeabedMap, offsets

_OUT_OF_SIGHT = 0.3  # Seconds. A close pass waits for the last sighting, which gives the best position.


class Tactics:
    def __init__(self, mission: Mission, legs: Legs, lanes: Lanes, seabed: SeabedMap) -> None:
        self._mission, self._legs, self._lanes, self._map = mission, legs, lanes, seabed

    def next_leg(
        self, now: float, leg: Leg | None, is_over: bool, start: np.ndarray, left: float, hears: bool
    ) -> Leg | None:
        """None means to fly on, or, if the leg is over, that nothing is left to do."""
        if leg and leg.pipe and (grown := self._grown_end(leg, start)):
            pipe, end = grown
            if self._goes_on(pipe, end) and (onward := self._legs.beyond_pipe(start, left, pipe, end, on_it=True)):
                return onward
            pipe.searched[end] = True
            is_over |= pipe is not leg.pipe or end == leg.end  # The other end is only passed, in coming round.
        if leg and is_over:
            self._close(leg)
        if (
            hears
            and (leg is None or is_over or leg.kind == "survey")
            and (diversion := self._diversion(now, start, left))
        ):
            return diversion
        return self._legs.lane(start, left, wide_first=hears) if is_over else None

    def _close(self, leg: Leg) -> None:
        self._lanes.given_up[leg.stations] = True
        if leg.animal:
            leg.animal.inspected = True
        if leg.pipe and tuple(leg.pipe.end(leg.end)) == leg.end_pose:
            leg.pipe.searched[leg.end] = True

    def _open_ends(self) -> list[tuple[Pipe, int]]:
        return [
            (pipe, end)
            for pipe in self._map.pipes
            if pipe.evidence.confirmed
            for end in (0, 1)
            if not pipe.searched[end]
        ]

    def _is_on(self, pipe: Pipe, end: int, start: np.ndarray) -> bool:
        """Whether the vehicle can steer onto the line from here without losing sight of the pipe."""
        line = pipe.end(end)
        ahead, aside = offsets(line, start)
        return bool(
            -1 < ahead < self._mission.buried_length + 2
            and abs(aside) < self._mission.swath / 2
            and math.cos(line[2] - start[2]) > 0.75
        )

    def _can_turn_onto(self, pipe: Pipe, end: int, start: np.ndarray) -> bool:
        """Whether it can do so without swinging wide; otherwise it comes round and lines up."""
        line = pipe.end(end)
        turned = wrapped(start[2] - line[2])
        swing = np.sign(turned) * offsets(line, start)[1] + self._mission.ground_radius * (1 - math.cos(turned))
        return self._is_on(pipe, end, start) and bool(swing < TRACKING_ERROR)

    def _grown_end(self, leg: Leg, start: np.ndarray) -> tuple[Pipe, int] | None:
        """An open end of the leg's pipe that lies straight ahead, and is not where the leg was made for."""
        is_coming_round = np.hypot(*(leg.poses - start)[:, :2].T).argmin() < leg.work_from
        can_steer = self._can_turn_onto if is_coming_round else self._is_on
        for pipe, end in self._open_ends():
            is_followed = pipe is leg.pipe or not any(known is leg.pipe for known in self._map.pipes)
            if is_followed and tuple(pipe.end(end)) != leg.end_pose and can_steer(pipe, end, start):
                return pipe, end
        return None

    def _goes_on(self, pipe: Pipe, end: int) -> bool:
        """Whether seabed that is still to be seen lies ahead of an end."""
        line = pipe.end(end)
        return bool(
            self._lanes.is_unseen(
                straight_poses(line, line[2], np.arange(1.5, self._mission.buried_length + 5, 0.5))
            ).any()
        )

    def _diversion(self, now: float, start: np.ndarray, left: float) -> Leg | None:
        """The nearest thing that waits. What cannot be reached safely is dropped."""
        animals = [
            animal
            for animal in self._map.animals
            if animal.evidence.confirmed and not animal.inspected and not animal.out_of_reach
        ]
        ends = self._open_ends()
        nearest_end = min((math.dist(pipe.end(end)[:2], start[:2]) for pipe, end in ends), default=math.inf)
        for animal in sorted(animals, key=lambda animal: math.dist(animal.position[:2], start[:2])):
            if (
                now - animal.evidence.last_seen > _OUT_OF_SIGHT
                and math.dist(animal.position[:2], start[:2]) < nearest_end
            ):
                if leg := self._legs.close_pass(start, left, animal, self._map.inspected_around(animal)):
                    return leg
                animal.out_of_reach = True
        choices = [(pipe, end, self._can_turn_onto(pipe, end, start)) for pipe, end in ends]
        choices.sort(key=lambda item: math.dist(item[0].end(item[1])[:2], start[:2]) - 5 * item[2])
        for pipe, end, turns_onto in choices:
            if self._goes_on(pipe, end) and (leg := self._legs.beyond_pipe(start, left, pipe, end, turns_onto)):
                return leg
            pipe.searched[end] = True
        return None
