"""The lawnmower's lanes, and which parts of them are still to be seen."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import cKDTree

from auv_perception.survey.dubins import STEP, reversed_poses, straight_poses
from auv_perception.survey.mission import Mission
from auv_perception.survey.router import Router

_ACROSS = np.array([-0.375, -0.125, 0.125, 0.375])  # Of the spacing: the spots that each station must see.
_SEARCH_SPACING = 16.0  # Metres between the first lanes. A pipe twice as long can hardly lie between them.
_SHORTEST_RUN = 2.0  # Metres; less is not worth a turn while there is more to fly.
_SMALLEST_HOLE = 0.3  # Metres of lane. Such holes come last, as far as the budget goes.
LAST_ROUND = 2


@dataclass(frozen=True, eq=False)
class Run:
    """A stretch of one lane, as the indices of its stations in the order of flight."""

    stations: np.ndarray
    poses: np.ndarray


class Lanes:
    """Straight lanes across the area, and a lap around each keep-out, where lanes have to turn early."""

    def __init__(self, mission: Mission, router: Router) -> None:
        self._spacing, self._gap = mission.lane_spacing, round(2 * np.pi * router.radius / STEP)
        straight = _straight_lanes(mission)
        stride = max(2, round(_SEARCH_SPACING / self._spacing / 2) * 2)
        wide_lanes = max(1, round(len(straight) / stride))
        phase = (np.arange(len(straight)) - (len(straight) - 1 - (wide_lanes - 1) * stride) // 2) % stride
        rounds = np.where(phase == 0, 0, np.where(phase == stride // 2, 1, LAST_ROUND)).tolist() + [LAST_ROUND] * len(
            router.laps
        )
        lanes = straight + router.laps
        counts = [len(lane) for lane in lanes]
        self.poses, self._round = np.vstack(lanes), np.repeat(rounds, counts)
        normals = np.column_stack([-np.sin(self.poses[:, 2]), np.cos(self.poses[:, 2])])
        self._spots = self.poses[:, None, :2] + self._spacing * _ACROSS[:, None] * normals[:, None]
        self.unseen = shapely.contains_xy(mission.to_survey, self._spots[..., 0], self._spots[..., 1])
        self._wanted = int(self.unseen.sum())

        bends = np.abs(np.gradient(self.poses[:, 2])) > 1.15 * STEP / router.radius
        joints = np.repeat(np.arange(len(lanes)), counts)
        flyable = router.is_clear(self.poses, 0.05) & ~bends
        # Stations of one section can be flown in one go.
        self._section = np.cumsum(~flyable | (np.diff(joints, prepend=0) != 0))
        self.given_up = ~flyable
        self._can_end = router.can_circle(self.poses)
        self._tree = cKDTree(self.poses[:, :2])

    @property
    def share_seen(self) -> float:
        return 1 - float(self.unseen.sum()) / max(self._wanted, 1)

    def see(self, footprint: np.ndarray) -> None:
        """Mark what lies in a convex footprint, whose corners run anticlockwise."""
        middle = footprint.mean(axis=0)
        near = self._tree.query_ball_point(middle, np.hypot(*(footprint - middle).T).max() + self._spacing / 2)
        self.unseen[near] &= ~inside_convex(self._spots[near], footprint)

    def is_unseen(self, points: np.ndarray) -> np.ndarray:
        distances, stations = self._tree.query(points[:, :2])
        return (distances < self._spacing) & (self.unseen[stations].sum(axis=1) > 1)

    def nearest_runs(self, place: np.ndarray, wide_first: bool, count: int) -> list[Run]:
        """The open runs that start nearest to a place, each in its direction of flight."""
        rounds = [(last_round, _SHORTEST_RUN) for last_round in range(0 if wide_first else LAST_ROUND, LAST_ROUND + 1)]
        for last_round, shortest in [*rounds, (LAST_ROUND, _SMALLEST_HOLE)]:
            first, last = self._open_runs(last_round, shortest)
            if len(first):
                break
        starts, ends = np.concatenate([first, last]), np.concatenate([last, first])
        runs = []
        for index in np.argsort(np.hypot(*(self.poses[starts, :2] - place[:2]).T))[:count]:
            low, high = sorted((starts[index], ends[index]))
            stations, poses = np.arange(low, high + 1), self.poses[low : high + 1]
            runs.append(Run(stations, poses) if low == starts[index] else Run(stations[::-1], reversed_poses(poses)))
        return runs

    def _open_runs(self, last_round: int, shortest: float) -> tuple[np.ndarray, np.ndarray]:
        """The first and last station of each. A seen stretch is flown over if a turn would cost more."""
        is_open = (
            (self.unseen.view(np.uint32)[:, 0] != 0) & ~self.given_up & self._can_end & (self._round <= last_round)
        )
        stations = np.flatnonzero(is_open)
        if not len(stations):
            return stations, stations
        begins = np.flatnonzero(np.r_[True, (np.diff(stations) > self._gap) | (np.diff(self._section[stations]) != 0)])
        worth = np.add.reduceat(self.unseen[stations].sum(axis=1), begins) / len(_ACROSS) * STEP >= shortest
        return stations[begins][worth], stations[np.r_[begins[1:], len(stations)] - 1][worth]


def inside_convex(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    edges = corners[[*range(1, len(corners)), 0]] - corners
    inward = edges[:, ::-1] * (-1, 1)
    return (points @ inward.T >= (corners * inward).sum(axis=1)).all(axis=-1)


def _straight_lanes(mission: Mission) -> list[np.ndarray]:
    """They run the way that needs the fewest turns."""
    corners = np.array(mission.area)
    steps = np.diff(corners, axis=0, append=corners[:1])
    headings = np.arctan2(steps[:, 1], steps[:, 0])
    heading = headings[np.abs(steps @ np.stack([-np.sin(headings), np.cos(headings)])).sum(axis=0).argmin()]
    along, across = np.array([np.cos(heading), np.sin(heading)]), np.array([-np.sin(heading), np.cos(heading)])
    low, high = (corners @ across).min(), (corners @ across).max()
    count = int(np.ceil((high - low) / mission.lane_spacing))
    offsets = (low + high) / 2 + mission.lane_spacing * (np.arange(count) - (count - 1) / 2)
    distances = np.arange((corners @ along).min() - STEP, (corners @ along).max() + 2 * STEP, STEP)
    return [straight_poses(offset * across, heading, distances) for offset in offsets]
