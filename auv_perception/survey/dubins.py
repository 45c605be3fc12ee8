"""Shortest paths of bounded curvature that stay clear of walls. A pose is x, y, heading."""

import numba
import numpy as np

STEP = 0.2  # Metres between the poses of a path.
_TURN = 2 * np.pi


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def clearance(x: float, y: float, walls: np.ndarray) -> float:
    """The distance to the nearest of the walls, which are rows of x0, y0, x1, y1."""
    nearest = 1e12
    for index in range(len(walls)):  # Indexing lets the loop vectorise.
        x0, y0 = walls[index, 0], walls[index, 1]
        dx, dy = walls[index, 2] - x0, walls[index, 3] - y0
        share = min(1.0, max(0.0, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy + 1e-12)))
        nearest = min(nearest, (x0 + share * dx - x) ** 2 + (y0 + share * dy - y) ** 2)
    return np.sqrt(nearest)


@numba.njit(cache=True)
def advanced(x: float, y: float, heading: float, curvature: float, distance: float) -> tuple[float, float, float]:
    turn = curvature * distance
    chord = distance if abs(turn) < 1e-9 else 2 * np.sin(turn / 2) / curvature
    return x + chord * np.cos(heading + turn / 2), y + chord * np.sin(heading + turn / 2), heading + turn


@numba.njit(cache=True)
def _arc(angle: float) -> float:
    """An angle from 0 to a full turn, where rounding never makes a full turn out of none."""
    return max(0.0, (angle + 1e-7) % _TURN - 1e-7)


@numba.njit(cache=True)
def _words(start: np.ndarray, goal: np.ndarray, radius: float) -> np.ndarray:
    """The six kinds of path, each as three pieces of curvature and length; infinitely long where there is none."""
    words = np.full((6, 3, 2), np.inf)
    for index, (first, last) in enumerate(((1, 1), (-1, -1), (1, -1), (-1, 1))):
        # From the centre of the first turn to that of the last.
        dx = goal[0] - last * radius * np.sin(goal[2]) - start[0] + first * radius * np.sin(start[2])
        dy = goal[1] + last * radius * np.cos(goal[2]) - start[1] - first * radius * np.cos(start[2])
        apart = np.hypot(dx, dy)
        bearing = np.arctan2(dy, dx) if apart > 1e-9 else start[2]
        if first == last or apart >= 2 * radius - 1e-9:
            straight = apart if first == last else np.sqrt(max(0.0, apart**2 - 4 * radius**2))
            course = bearing if first == last else bearing + first * np.arctan2(2 * radius, straight)
            words[index, 0] = first / radius, radius * _arc(first * (course - start[2]))
            words[index, 1] = 0.0, straight
            words[index, 2] = last / radius, radius * _arc(last * (goal[2] - course))
        if first == last and apart < 4 * radius:
            swing = np.pi / 2 + np.arccos(apart / (4 * radius))
            words[4 + index, 0] = first / radius, radius * _arc(first * (bearing - start[2]) + swing)
            words[4 + index, 1] = -first / radius, radius * 2 * swing
            words[4 + index, 2] = first / radius, radius * _arc(first * (goal[2] - bearing) + swing)
    return words


@numba.njit(cache=True)
def _pose_at(start: np.ndarray, word: np.ndarray, distance: float) -> tuple[float, float, float]:
    x, y, heading = start[0], start[1], start[2]
    for curvature, length in word:
        x, y, heading = advanced(x, y, heading, curvature, min(length, distance))
        distance = max(0.0, distance - length)
    return x, y, heading


@numba.njit(cache=True)
def _best_word(start: np.ndarray, goal: np.ndarray, radius: float, walls: np.ndarray, margin: float) -> np.ndarray:
    words = _words(start, goal, radius)
    lengths = words[:, :, 1].sum(axis=1)
    for index in np.argsort(lengths):
        travelled, room = 0.0, 0.0
        while travelled < lengths[index] < np.inf and room >= 0:
            x, y, _ = _pose_at(start, words[index], travelled)
            room = clearance(x, y, walls) - margin
            travelled += max(room, STEP)  # Nothing is within `room`, so that far needs no look.
        if room >= 0:
            return words[index]
    return np.full((3, 2), np.inf)


@numba.njit(cache=True)
def path_lengths(starts: np.ndarray, goals: np.ndarray, radius: float, walls: np.ndarray, margin: float) -> np.ndarray:
    """From each start to each goal; infinite where every path comes within `margin` of a wall."""
    lengths = np.empty((len(starts), len(goals)))
    for row in range(len(starts)):
        for column in range(len(goals)):
            lengths[row, column] = _best_word(starts[row], goals[column], radius, walls, margin)[:, 1].sum()
    return lengths


@numba.njit(cache=True)
def path_poses(start: np.ndarray, goal: np.ndarray, radius: float, walls: np.ndarray, margin: float) -> np.ndarray:
    """The poses after `start`, up to `goal`, of a path whose length is finite."""
    word = _best_word(start, goal, radius, walls, margin)
    length = word[:, 1].sum()
    poses = np.empty((max(1, int(np.ceil(length / STEP))), 3))
    for index in range(len(poses)):
        poses[index] = _pose_at(start, word, length * (index + 1) / len(poses))
    return poses


def wrapped(angle: float) -> float:
    return (angle + np.pi) % _TURN - np.pi


def reversed_poses(poses: np.ndarray) -> np.ndarray:
    """The same way, flown from its other end."""
    return poses[::-1] + np.array([0, 0, np.pi])


def length_of(poses: np.ndarray) -> float:
    return float(np.hypot(*np.diff(poses[:, :2], axis=0).T).sum())


def straight_poses(start: np.ndarray, heading: float, distances: np.ndarray) -> np.ndarray:
    return np.column_stack(
        [
            start[0] + distances * np.cos(heading),
            start[1] + distances * np.sin(heading),
            np.full(len(distances), heading),
        ]
    )
