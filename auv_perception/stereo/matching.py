"""The disparity along an object, with its uncertainty.

The object is cut into stations. Disparity changes linearly along anything straight, so the stations vote for one
line, and a station without texture simply abstains.
"""

from dataclasses import dataclass

import cv2
import numba
import numpy as np

STATIONS = 24
PLACES = (np.arange(STATIONS) + 0.5) / STATIONS - 0.5
_LEAST_SUPPORT = 2.0  # In stations that match perfectly.
_LEAST_LEAD = 1.25  # Over the best line at another range.
_ROW_ERROR, _DISPARITY_ERROR = 0.25, 0.1  # What a good calibration leaves, in pixels.
_MOST_PER_ROW = 5.0  # Disparity for a row of error, as on a bare edge 11 degrees from the baseline.
_FINE_STEPS = np.linspace(-2, 2, 9)


@dataclass(frozen=True, eq=False)
class Samples:
    """Points on an object, STATIONS x N each."""

    pixels: np.ndarray  # Where each would lie in the rectified right image at infinite range.
    slopes: np.ndarray  # The left image's x and y derivatives.
    place: np.ndarray  # From -0.5 at one end to 0.5 at the other.
    bulge: np.ndarray  # Disparity on a round surface over that of its axis.


@dataclass(frozen=True, eq=False)
class Disparity:
    line: np.ndarray  # At place 0, and its change from end to end.
    covariance: np.ndarray


def match(samples: Samples, right: np.ndarray, largest: int, sign: float) -> Disparity | None:
    """Search disparities from 0 to `largest`, leftwards for a `sign` of 1. None if no line clearly wins."""
    steps, flat = np.arange(largest + 1.0), np.ones_like(samples.bulge)
    left = np.ascontiguousarray(samples.slopes[..., 0])
    # A half-buried pipe or an animal is flatter than a cylinder, so both shapes compete.
    shapes = [samples.bulge, flat] if samples.bulge.max() > 1.005 else [flat]
    votes = np.max(
        [_correlations(left, samples.pixels, 0 * flat, sign * shape, steps, right) for shape in shapes], axis=0
    )
    support, changes = _best_lines(votes.clip(0) ** 2, PLACES)
    best = int(np.argmax(support))
    is_peak = support >= cv2.dilate(support[None], np.ones((1, 5), np.uint8))[0]
    rivals = support[is_peak & (np.abs(steps - best) > 2) | (np.abs(steps - best) > 5 + 0.1 * best)]
    if not 1 < best < largest or support[best] < max(_LEAST_SUPPORT, _LEAST_LEAD * rivals.max(initial=0)):
        return None
    rough = best + changes[best] * samples.place
    fine = [
        _correlations(left, samples.pixels, sign * shape * rough, sign * shape, _FINE_STEPS, right) for shape in shapes
    ]
    return _fitted(max(fine, key=lambda scores: scores.max(axis=1).sum()), np.array([best, changes[best]]), samples)


def _fitted(scores: np.ndarray, rough: np.ndarray, samples: Samples) -> Disparity | None:
    peak = scores[:, 1:-1].argmax(axis=1) + 1
    before, top, after = (scores[np.arange(STATIONS), peak + step] for step in (-1, 0, 1))
    bend = 2 * top - before - after
    usable = (top > 0.5) & (top >= before) & (top >= after) & (bend > 1e-4)
    if usable.sum() < 3:
        return None
    step = _FINE_STEPS[1] - _FINE_STEPS[0]
    shifts = (_FINE_STEPS[peak] + step * (after - before) / (2 * bend.clip(1e-4)))[usable]
    design = np.stack([np.ones(STATIONS), PLACES], axis=1)[usable]
    trust = (bend / step**2 / (1.02 - top))[usable]
    weights = trust
    for _ in range(3):
        inverse = np.linalg.inv(design.T * weights @ design)
        solver = inverse @ design.T * weights
        residuals = shifts - design @ (solver @ shifts)
        weights = trust / (1 + (residuals / 0.4) ** 2)
    # Neighbouring stations share their errors, so the scatter counts double.
    covariance = inverse * 4 * max(weights @ residuals**2 / (len(shifts) - 2), 0.01 * weights.mean())

    # On an edge that nearly follows the baseline, a small error in the rows is a large one in disparity.
    dx, dy = samples.slopes[usable, :, 0], samples.slopes[usable, :, 1]
    per_row_error = solver @ ((dx * dy).sum(axis=1) / (dx * dx).sum(axis=1).clip(1e-6))
    if abs(per_row_error[0]) > _MOST_PER_ROW:
        return None  # Such an edge looks the same at every disparity, so the peak was chance.
    covariance += _ROW_ERROR**2 * (np.outer(per_row_error, per_row_error) + np.diag([0, per_row_error[0] ** 2]))
    # A hundredth of the disparity allows for a shape that is neither round nor flat.
    covariance += (_DISPARITY_ERROR**2 + (0.01 * rough[0]) ** 2) * np.eye(2)
    return Disparity(rough + solver @ shifts, covariance)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _correlations(
    left: np.ndarray, pixels: np.ndarray, start: np.ndarray, gain: np.ndarray, steps: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """For each station and step, the correlation with the right image at a shift of start + gain * step."""
    height, width = right.shape
    scores = np.zeros((len(left), len(steps)), np.float32)
    row, shifts = np.empty(width, np.float32), steps.astype(np.float32)
    for station in range(len(left)):
        products, squares, energy = np.zeros(len(steps), np.float32), np.zeros(len(steps), np.float32), 0.0
        for sample in range(left.shape[1]):
            x, y = pixels[station, sample, 0] - start[station, sample], pixels[station, sample, 1]
            if not 0 <= y < height - 1:
                continue
            own, rate, top = left[station, sample], gain[station, sample], int(y)
            ends = (x - rate * steps[0], x - rate * steps[-1])
            first, last = max(0, int(min(ends))), min(width, int(max(ends)) + 2)
            upper, lower, share = right[top, first:last], right[top + 1, first:last], np.float32(y - top)
            for index in range(last - first):
                row[index] = upper[index] + share * (lower[index] - upper[index])
            energy += own * own
            origin, pace, end = np.float32(x - first), np.float32(rate), np.float32(last - first - 1)
            for index in range(len(steps)):
                shifted = origin - pace * shifts[index]
                if 0 <= shifted < end:
                    column = np.uint32(shifted)  # Unsigned, so that numba does not check for a negative index.
                    other = row[column] + (shifted - np.float32(column)) * (row[column + 1] - row[column])
                    products[index] += own * other
                    squares[index] += other * other
        scores[station] = products / np.sqrt((squares + 0.5) * (energy + 0.5))
    return scores


@numba.njit(cache=True, nogil=True)
def _best_lines(votes: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each disparity in the middle, the most support of any line through it, and that line's change."""
    count = votes.shape[1]
    support, changes = np.zeros(count, np.float32), np.zeros(count)
    totals = np.empty(count, np.float32)
    for change in range(-count, count + 1):
        totals[:] = 0
        for station, place in enumerate(places):
            shift = round(change * place)
            first, last = max(0, -shift), min(count, count - shift)
            own, shifted = totals[first:last], votes[station, first + shift : last + shift]
            for index in range(last - first):  # Numba vectorises this loop, but not += on slices.
                own[index] += shifted[index]
        # No end lies beyond the horizon.
        for middle in range(int(abs(change) / 1.8), count):
            if totals[middle] > support[middle]:
                support[middle], changes[middle] = totals[middle], change
    return support, changes
