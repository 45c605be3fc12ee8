"""Sightings joined into animals and pipes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from auv_perception.survey.dubins import reversed_poses, wrapped

_LEAST_SIGHTINGS = 3
_VISIT_PAUSE = 2.0  # Seconds without a sighting that end a visit.
_FORGOTTEN_AFTER = 20.0  # Seconds, for what was never confirmed.
_WIDEST_SCATTER = 0.3
_KNOT_SPACING = 0.35
_SIGHTING_NOISE = 0.15  # A sighting further than this from its pipe shows that odometry has drifted.
_SHARED_DRIFT = 30.0  # Seconds, within which odometry hardly drifts.
_WIDEST_ANGLE = np.radians(28)


@dataclass
class Evidence:
    """A thing is real once it has stayed in place while the vehicle moved; dirt on the lens comes along."""

    confirmed: bool = False
    last_seen: float = 0.0
    visit: list[tuple[float, float, float, float]] = field(default_factory=list)  # Its x, y, and the vehicle's.

    def add(self, time: float, place: np.ndarray, vehicle: np.ndarray, axes: np.ndarray) -> None:
        """`axes` are the directions in which a shift of the thing would show."""
        recent = self.visit[-19:] if time - self.last_seen < _VISIT_PAUSE else []
        self.visit, self.last_seen = [*recent, (*place[:2].tolist(), *vehicle[:2].tolist())], time
        if self.confirmed or len(self.visit) < _LEAST_SIGHTINGS:
            return
        own, ours = (np.array(self.visit) - np.mean(self.visit, axis=0)).reshape(-1, 2, 2).transpose(1, 0, 2) @ axes.T
        if (own**2).sum(axis=1).mean() > _WIDEST_SCATTER**2:
            return
        if np.ptp(ours, axis=0).max() > 0.5:
            self.confirmed = bool((own * ours).sum() < 0.5 * (ours**2).sum())
        else:
            self.confirmed = len(self.visit) >= 2 * _LEAST_SIGHTINGS


@dataclass
class Animal:
    position: tuple[float, float, float]
    evidence: Evidence = field(default_factory=Evidence)
    inspected: bool = False
    out_of_reach: bool = False


@dataclass
class Pipe:
    knots: list[tuple[float, float, float]]  # Poses, which head from the first towards the last.
    evidence: Evidence = field(default_factory=Evidence)
    searched: list[bool] = field(default_factory=lambda: [False, False])  # Beyond the first and the last knot.

    def end(self, which: int) -> np.ndarray:
        """The pose that leaves the pipe at its first (0) or last (1) knot."""
        return np.array(self.knots[-1]) if which else reversed_poses(np.array(self.knots[:1]))[0]

    def extend(self, which: int, poses: np.ndarray) -> None:
        """With poses that head outwards."""
        added = [(x, y, heading) for x, y, heading in (poses if which else reversed_poses(poses)).tolist()]
        self.knots = self.knots + added if which else added + self.knots
        self.searched[which] = False


def offsets(poses: np.ndarray, place: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far a place lies ahead of each pose, and to its left."""
    dx, dy, cos, sin = (
        place[..., 0] - poses[..., 0],
        place[..., 1] - poses[..., 1],
        np.cos(poses[..., 2]),
        np.sin(poses[..., 2]),
    )
    return dx * cos + dy * sin, dy * cos - dx * sin


@dataclass
class SeabedMap:
    same_place: float  # Two sightings of one thing lie at most so far apart, as odometry drifts.
    longest_gap: float  # Between two sightings of one pipe.
    animals: list[Animal] = field(default_factory=list)
    pipes: list[Pipe] = field(default_factory=list)

    def forget(self, time: float) -> None:
        def kept(evidence: Evidence) -> bool:
            return evidence.confirmed or abs(time - evidence.last_seen) < _FORGOTTEN_AFTER

        self.animals = [animal for animal in self.animals if animal.inspected or kept(animal.evidence)]
        self.pipes = [pipe for pipe in self.pipes if kept(pipe.evidence)]

    def add_animals(self, time: float, places: Sequence[np.ndarray], vehicle: np.ndarray) -> None:
        """The animals of one frame, which are so all different ones."""
        unmatched = list(self.animals)
        for place in places:
            distances = [np.hypot(*(place - animal.position)[:2]) for animal in unmatched]
            if distances and min(distances) < self.same_place:
                animal = unmatched.pop(int(np.argmin(distances)))
            else:
                self.animals.append(animal := Animal(tuple(place.tolist())))
            if animal.inspected:
                continue  # It stays where it was passed, or a false sighting could drag it away from the real one.
            animal.evidence.add(time, place, vehicle, np.eye(2))
            # Only this visit counts: it shares its drift with the vehicle's present position.
            x, y = np.median(animal.evidence.visit, axis=0)[:2].tolist()
            animal.position = (x, y, float(place[2]))

    def passed_closely(self, vehicle: np.ndarray, reach: float) -> None:
        """A pass that was meant for another animal counts too."""
        for animal in self.animals:
            animal.inspected |= math.dist(animal.position[:2], vehicle[:2]) < reach

    def inspected_around(self, animal: Animal) -> list[tuple[np.ndarray, float]]:
        """The places of the inspected animals nearby, each with how far it may be off, as seen from this one."""
        return [
            (
                np.array(other.position),
                _SIGHTING_NOISE
                if abs(other.evidence.last_seen - animal.evidence.last_seen) < _SHARED_DRIFT
                else self.same_place,
            )
            for other in self.animals
            if other.inspected and math.dist(other.position, animal.position) < 5 + self.same_place
        ]

    def add_pipe(self, time: float, place: np.ndarray, heading: float, vehicle: np.ndarray) -> None:
        seen = np.array([*place[:2], heading])
        fits = sorted(((fit, index) for index, pipe in enumerate(self.pipes) if (fit := self._fit(pipe, seen, time))))
        if fits:
            (_, which), pipe = fits[0][0], self.pipes[fits[0][1]]
        else:
            which, pipe = -1, Pipe([tuple(seen.tolist())])
            self.pipes.append(pipe)
        if time - pipe.evidence.last_seen > _VISIT_PAUSE:
            _realign(pipe, seen, trust=1.0)
        elif which < 0:
            _realign(pipe, seen, trust=0.2)  # Odometry drifts slowly, so a jump within a visit is a false sighting.
        if which >= 0:
            _grow(pipe, which, seen)
        pipe.evidence.add(time, place, vehicle, np.array([[-np.sin(heading), np.cos(heading)]]))
        if len(fits) > 1:
            self._join(pipe, self.pipes[fits[1][1]], seen)

    def _fit(self, pipe: Pipe, seen: np.ndarray, time: float) -> tuple[float, int] | None:
        """How badly a sighting fits a pipe, and the end that it lies beyond (or -1); None if it is another pipe's."""
        knots = np.array(pipe.knots)
        nearest = int(np.hypot(*(knots - seen)[:, :2].T).argmin())
        ahead, aside = offsets(knots[nearest], seen)
        angle = abs(wrapped(2 * (seen[2] - knots[nearest, 2]))) / 2
        drift = 0.45 if time - pipe.evidence.last_seen < 10 else self.same_place
        reach = self.longest_gap if pipe.evidence.confirmed else 1.5
        if angle > _WIDEST_ANGLE or abs(ahead) > reach or abs(aside) > drift + 0.2 * abs(ahead):
            return None
        which = 1 if nearest == len(knots) - 1 and ahead > 0 else 0 if nearest == 0 and ahead < 0 else -1
        return float(abs(aside) + 2 * angle + 0.1 * abs(ahead) + (not pipe.evidence.confirmed)), which

    def _join(self, first: Pipe, second: Pipe, seen: np.ndarray) -> None:
        """Two pipes that one sighting fits are one, if the longer ends there and the other carries on from it."""
        kept, other = sorted((first, second), key=lambda pipe: -len(pipe.knots))
        which = min((0, 1), key=lambda end: np.hypot(*(kept.end(end) - seen)[:2]))
        end, knots, far = kept.end(which), np.array(other.knots), 1
        nearest = knots[np.hypot(*(knots - end)[:, :2].T).argmin()]
        if np.cos(nearest[2] - end[2]) < 0:
            knots, far = reversed_poses(knots), 0
        ahead = offsets(end, knots)[0]
        if np.hypot(*(end - seen)[:2]) > self.longest_gap or ahead[0] < -self.longest_gap:
            return  # They cross, or run side by side.
        if len(beyond := knots[np.maximum.accumulate(ahead) > _KNOT_SPACING]):
            kept.extend(which, beyond)
            kept.searched[which] = other.searched[far]
        kept.evidence = first.evidence if first.evidence.confirmed or not second.evidence.confirmed else second.evidence
        self.pipes = [pipe for pipe in self.pipes if pipe is not other]


def _realign(pipe: Pipe, seen: np.ndarray, trust: float) -> None:
    """Move the whole pipe sideways onto a sighting, so that it lies where the present odometry would find it."""
    knots = np.array(pipe.knots)
    nearest = knots[np.hypot(*(knots - seen)[:, :2].T).argmin()]
    ahead, aside = offsets(nearest, seen)
    if abs(ahead) < 1 and abs(aside) > _SIGHTING_NOISE:
        knots[:, :2] += trust * aside * np.array([-np.sin(nearest[2]), np.cos(nearest[2])])
        pipe.knots = [(x, y, heading) for x, y, heading in knots.tolist()]


def _grow(pipe: Pipe, which: int, seen: np.ndarray) -> None:
    end = pipe.end(which)
    ahead, aside = offsets(end, seen)
    if ahead < _KNOT_SPACING:
        return
    # Trust the sighting more, the further the pipe has had to bend.
    trust = min(1.0, 0.45 + 0.2 * float(ahead))
    left = np.array([-np.sin(end[2]), np.cos(end[2])])
    heading = end[2] + trust * wrapped(2 * (seen[2] - end[2])) / 2
    pipe.extend(which, np.array([[*(seen[:2] - (1 - trust) * aside * left), heading]]))
