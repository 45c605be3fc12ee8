"""What a flight achieved, judged from the true world and the true track alone."""

import numpy as np
import shapely
from scipy.spatial import cKDTree

from auv_perception.simulation.world import World
from auv_perception.survey.lanes import inside_convex
from auv_perception.survey.navigation import MountedCamera, Pose
from auv_perception.trials.flight import Flight

_HOME_RADIUS = 2.0
_GRID = 0.4


def first_seen(world: World, flight: Flight, points: np.ndarray) -> np.ndarray:
    """The step at which each point first lay in the camera's view; infinite if it never did."""
    camera, tree, steps = MountedCamera(world.mission.camera), cKDTree(points), np.full(len(points), np.inf)
    for step, (*position, heading, altitude) in list(enumerate(flight.rows))[::2]:
        footprint = camera.footprint(Pose.level(np.array(position), heading), altitude)
        near = np.array(tree.query_ball_point(position[:2], np.hypot(*(footprint - position[:2]).T).max()), int)
        seen = near[inside_convex(points[near], footprint)]
        steps[seen] = np.minimum(steps[seen], step)
    return steps


def summary(world: World, flight: Flight) -> dict[str, float | bool | None]:
    track, mission = flight.track, world.mission
    travelled = np.concatenate([[0], np.linalg.norm(np.diff(track[:, :3], axis=0), axis=1).cumsum()])
    pipe = np.vstack([item.line[item.exposed] for item in world.pipes])
    pipe = pipe[shapely.contains_xy(mission.to_survey, *pipe.T)]
    west, south, east, north = mission.to_survey.bounds
    grid = np.mgrid[west:east:_GRID, south:north:_GRID].reshape(2, -1).T
    grid = grid[shapely.contains_xy(mission.to_survey, *grid.T)]
    on_pipe, on_animals, on_area = np.split(
        first_seen(world, flight, np.vstack([pipe, world.animals[:, :2], grid])),
        np.cumsum([len(pipe), len(world.animals)]),
    )
    ninety = np.sort(on_pipe)[int(np.ceil(0.9 * len(pipe))) - 1]
    inside = shapely.contains_xy(mission.forbidden, *track[:, :2].T)
    passes = close_passes(world, flight)
    buried, bridged = _bridging(world, flight)
    return {
        "distance_m": float(travelled[-1]),
        "pipe_imaged": float(np.isfinite(on_pipe).mean()),
        "distance_to_90_percent_m": float(travelled[int(ninety)]) if np.isfinite(ninety) else None,
        "area_covered": float(np.isfinite(on_area).mean()),
        "objects_inspected": int((passes > 0).sum()),
        "keep_out_entries": int((np.diff(inside, prepend=False) & inside).sum()),
        "min_altitude_m": float(track[:, 4].min()),
        "home": bool(flight.states[-1] == "home" and np.hypot(*(track[-1, :2] - mission.home_point)) < _HOME_RADIUS),
        "through_water_m": flight.through_water,
        "objects_seen": int(np.isfinite(on_animals).sum()),
        "objects_inspected_twice": int((passes > 1).sum()),
        "cross_track_rms_m": _cross_track(world, flight),
        "buried_stretches_met": buried,
        "buried_stretches_bridged": bridged,
    }


def runs_of(flags: np.ndarray) -> np.ndarray:
    """The first index of each run of True, and the one after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def close_passes(world: World, flight: Flight) -> np.ndarray:
    """For each animal, on how many descents it was under the vehicle at the close altitude."""
    track, mission = flight.track, world.mission
    passes = np.zeros(len(world.animals), int)
    for first, last in runs_of(track[:, 4] < mission.close_altitude + 0.15):
        passes += cKDTree(track[first:last, :2]).query(world.animals[:, :2])[0] < 0.55 * mission.close_altitude
    return passes


def _along_pipes(world: World, flight: Flight) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each pipe and step: whether the vehicle follows it, the nearest point of it, and the distance to its line.

    It follows a pipe when it says so, has the pipe in view between its ends, and moves within 25 degrees of it.
    """
    places = flight.track[:, :2]
    moves, says_so = np.gradient(places, axis=0) @ (1, 1j), np.array(flight.states) == "follow_pipe"
    results = []
    for pipe in world.pipes:
        nearest = cKDTree(pipe.line).query(places)[1]
        along = (np.gradient(pipe.line, axis=0) @ (1, 1j))[nearest]
        aside = np.abs(((places - pipe.line[nearest]) @ (1, 1j) * along.conj()).imag / np.abs(along))
        is_aligned = np.abs(np.cos(np.angle(moves / along))) > np.cos(np.radians(25))
        results.append(
            (
                says_so & is_aligned & (aside < world.mission.swath / 2) & (nearest % (len(pipe.line) - 1) > 0),
                nearest,
                aside,
            )
        )
    return results


def _cross_track(world: World, flight: Flight) -> float | None:
    errors = np.min([np.where(follows, aside, np.inf) for follows, _, aside in _along_pipes(world, flight)], axis=0)
    errors = errors[np.isfinite(errors)]
    return float(np.sqrt((errors**2).mean())) if len(errors) else None


def _bridging(world: World, flight: Flight) -> tuple[int, int]:
    """Buried stretches that the vehicle followed a pipe into, and those that it followed it on for 3 m after."""
    met = bridged = 0
    for pipe, (follows, nearest, _) in zip(world.pipes, _along_pipes(world, flight), strict=True):
        followed = np.bincount(nearest[follows], minlength=len(pipe.line)) > 0
        for first, last in runs_of(~pipe.exposed):
            surroundings = pipe.line[max(0, first - 12) : last + 12]
            if followed[first:last].any() and not shapely.dwithin(
                world.mission.forbidden, shapely.LineString(surroundings), 3
            ):
                met += 1
                over = nearest[follows & (nearest >= first) & (nearest < last)]
                beyond = np.s_[last + 8 : last + 12] if over[-1] >= over[0] else np.s_[max(0, first - 12) : first - 8]
                bridged += bool(followed[beyond].any())
    return met, bridged
