"""Ways from pose to pose that turn gently and go around the keep-outs."""

from itertools import pairwise

import numpy as np
import shapely
from scipy.sparse.csgraph import shortest_path

from auv_perception.survey.dubins import STEP, path_lengths, path_poses, reversed_poses
from auv_perception.survey.mission import Mission

_NODE_SPACING = 2.0  # In turn radii.
_NEAREST_NODES = 20
_MOST_NODES = 600


class Router:
    """Where no direct path is clear, the way leads over poses on laps around the keep-outs."""

    def __init__(self, mission: Mission) -> None:
        self.radius, self._margin, self._forbidden = mission.ground_radius, mission.margin, mission.forbidden
        outlines = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(self._forbidden))]
        walls = np.vstack([np.zeros((0, 4)), *(np.hstack([outline[:-1], outline[1:]]) for outline in outlines)])
        self._limits = (self.radius, walls, self._margin)
        shapely.prepare(self._forbidden)
        # Growing too far and shrinking back rounds the hollows as well as the corners.
        grown = self._forbidden.buffer(max(self.radius, self._margin) + 0.1 + 1.1 * self.radius, quad_segs=32)
        rings = shapely.get_rings(shapely.get_parts(grown.buffer(-1.1 * self.radius, quad_segs=32)))
        self.laps = [_poses_along(ring) for ring in rings]
        poses = np.vstack([np.zeros((0, 3)), *self.laps])
        nodes = poses[:: max(round(_NODE_SPACING * self.radius / STEP), 1 + 2 * len(poses) // _MOST_NODES)]
        self._nodes = np.vstack([nodes, reversed_poses(nodes)])
        direct = path_lengths(self._nodes, self._nodes, *self._limits)
        self._between, self._previous = shortest_path(direct, return_predecessors=True)
        headings = np.linspace(0, 2 * np.pi, 8, endpoint=False)
        self._homes = np.column_stack([np.tile(mission.home_point, (8, 1)), headings])
        self._to_homes = self.direct_lengths(self._nodes, self._homes)  # Every new leg asks for a way home.

    def is_clear(self, points: np.ndarray, room: float = 0.0) -> np.ndarray:
        return ~shapely.dwithin(self._forbidden, shapely.points(points[:, :2]), self._margin + room)

    def can_circle(self, poses: np.ndarray) -> np.ndarray:
        """Whether there is room for a full turn to one side, so that the pose is no dead end."""
        left = self.radius * np.column_stack([-np.sin(poses[:, 2]), np.cos(poses[:, 2])])
        return self.is_clear(poses[:, :2] + left, self.radius) | self.is_clear(poses[:, :2] - left, self.radius)

    def direct_lengths(self, starts: np.ndarray, goals: np.ndarray) -> np.ndarray:
        return path_lengths(np.ascontiguousarray(starts), np.ascontiguousarray(goals), *self._limits)

    def way_home(self, start: np.ndarray) -> np.ndarray | None:
        return self.way(start, self._homes)

    def way(self, start: np.ndarray, goals: np.ndarray) -> np.ndarray | None:
        """The poses from `start` to the goal that is quickest to reach; all the goals lie close together."""
        stops = self._stops(start, goals)
        if stops is None:
            return None
        return np.vstack(
            [start, *(path_poses(first.copy(), second.copy(), *self._limits) for first, second in pairwise(stops))]
        )

    def _stops(self, start: np.ndarray, goals: np.ndarray) -> list[np.ndarray] | None:
        direct = self.direct_lengths(start[None], goals)[0]
        if direct.min() < np.inf:
            return [start, goals[direct.argmin()]]
        from_start, to_goal = (np.hypot(*(self._nodes - pose)[:, :2].T) for pose in (start, goals[0]))
        for count in (_NEAREST_NODES, len(self._nodes)) if len(self._nodes) else ():
            first, last = np.argsort(1.2 * from_start + to_goal)[:count], np.argsort(from_start + 1.2 * to_goal)[:count]
            leaving = self._to_homes[last] if goals is self._homes else self.direct_lengths(self._nodes[last], goals)
            if np.isinf(leaving).all():
                continue  # No way leads into the goal, and the other half of the search costs as much again.
            totals = (
                self.direct_lengths(start[None], self._nodes[first]).T
                + self._between[np.ix_(first, last)]
                + leaving.min(axis=1)
            )
            if totals.min() < np.inf:
                row, column = np.unravel_index(totals.argmin(), totals.shape)
                nodes = [last[column]]
                while nodes[0] != first[row]:
                    nodes.insert(0, self._previous[first[row], nodes[0]])
                return [start, *self._nodes[nodes], goals[leaving[column].argmin()]]
        return None


def _poses_along(ring: shapely.LinearRing) -> np.ndarray:
    distances = np.linspace(0, ring.length, max(8, round(ring.length / STEP)), endpoint=False)
    points = shapely.get_coordinates(shapely.line_interpolate_point(ring, distances))
    steps = np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)
    return np.column_stack([points, np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))])
