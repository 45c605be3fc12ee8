"""One band per pipe from the network's maps, also where pipes touch or cross.

Every pipe cell votes for a point on its pipe's axis, a direction and a width. Cells that agree on a line are one pipe.
The five planes of the axis map are: cos and sin of twice the direction, x and y to the axis in half-widths,
and the logarithm of the half-width over WIDTH_UNIT times the map's side.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial

from auv_perception.pipes.band import Band

AXIS_PLANES = 5
WIDTH_UNIT = 0.05
_LEAST_CONFIDENCE = 0.35
_LEAST_CELLS = 4
_MOST_PIPES = 12
_LONGEST_GAP = 0.25  # Of the map's side: a pipe goes on under a diver's arm or a drift of sand.


@dataclass(frozen=True, eq=False)
class _Votes:
    cells: np.ndarray
    weight: np.ndarray
    point: np.ndarray
    turn: np.ndarray  # exp(2i direction)
    half_width: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "_Votes":
        return _Votes(*(values[chosen] for values in vars(self).values()))


def axis_map(pipes: np.ndarray, bands: list[Band]) -> np.ndarray:
    """What the network should answer, given the index of each cell's band (or -1)."""
    planes = np.zeros((AXIS_PLANES, *pipes.shape), np.float32)
    for index, band in enumerate(bands):
        rows, columns = np.nonzero(pipes == index)
        cells, starts, steps = (
            np.stack([columns, rows], axis=1)[:, None],
            band.centre[:-1],
            np.diff(band.centre, axis=0),
        )
        shares = (((cells - starts) * steps).sum(-1) / (steps**2).sum(-1).clip(1e-9)).clip(0, 1)
        nearest = np.linalg.norm(starts + shares[..., None] * steps - cells, axis=-1).argmin(axis=1)
        place = nearest + shares[np.arange(len(rows)), nearest]
        half_width = np.interp(place, np.arange(len(band.centre)), band.half_width).clip(0.3)
        angle = np.arctan2(steps[nearest, 1], steps[nearest, 0])
        normal = np.stack([-np.sin(angle), np.cos(angle)])
        offset = normal * (((starts[nearest] - cells[:, 0]).T * normal).sum(axis=0) / half_width).clip(-1.5, 1.5)
        log_width = np.log(half_width / (WIDTH_UNIT * len(pipes)))
        planes[:, rows, columns] = [np.cos(2 * angle), np.sin(2 * angle), *offset, log_width]
    return planes


def has_votes(confidence: np.ndarray) -> bool:
    return int(np.count_nonzero(confidence > _LEAST_CONFIDENCE)) >= _LEAST_CELLS


def voted_bands(confidence: np.ndarray, axis: np.ndarray) -> list[tuple[Band, np.ndarray]]:
    """Each pipe's band and the x, y of its cells, in the map's pixels."""
    if not has_votes(confidence):
        return []
    rows, columns = np.nonzero(confidence > _LEAST_CONFIDENCE)
    planes = axis[:, rows, columns].astype(np.float64)
    cells = np.stack([columns, rows], axis=1)
    half_width = WIDTH_UNIT * len(confidence) * np.exp(planes[4].clip(-4, 3))
    turn = planes[0] + 1j * planes[1]
    point = cells + planes[2:4].T * half_width[:, None]
    votes = _Votes(cells, confidence[rows, columns], point, turn / np.abs(turn).clip(1e-6), half_width)

    found: list[tuple[Band, np.ndarray]] = []
    claimed = np.zeros(confidence.shape, bool)
    for _ in range(2 * _MOST_PIPES):
        if len(votes.weight) < _LEAST_CELLS or len(found) == _MOST_PIPES:
            break
        band, members = _grown(votes, _best_supported_line(votes), _LONGEST_GAP * len(confidence))
        own = votes.cells[members]
        # What is left along the rim of a pipe, or where two meet, is no further pipe.
        if len(own) >= _LEAST_CELLS and claimed[own[:, 1], own[:, 0]].mean() < 0.6:
            found.append((band, own))
            claimed |= Band(band.centre, 1.2 * band.half_width + 1).mask(confidence.shape[::-1])
        votes = votes[~members]
    return found


def _best_supported_line(votes: _Votes) -> np.ndarray:
    """Which votes agree with the one that has the most support."""
    trials = votes[np.arange(0, len(votes.weight), 1 + len(votes.weight) // 32)]
    as_complex = np.array([1, 1j])
    apart = (votes.point @ as_complex - (trials.point @ as_complex)[:, None]) * np.sqrt(trials.turn).conj()[:, None]
    near = np.abs(apart.imag) <= 0.6 * trials.half_width[:, None] + 0.7 + 0.04 * np.abs(apart.real)
    agree = near & (np.abs(votes.turn - trials.turn[:, None]) < 0.6)
    return np.asarray(agree[np.argmax(agree @ votes.weight)])


def _grown(votes: _Votes, members: np.ndarray, longest_gap: float) -> tuple[Band, np.ndarray]:
    """Fit a centre line to the members and take in whoever agrees with it, a few times over."""
    heading = np.sqrt(votes.turn[members] @ votes.weight[members] + 1e-9)
    along = np.array([heading.real, heading.imag]) / abs(heading)
    across = np.array([-along[1], along[0]])
    origin = votes.point[members].mean(axis=0)
    place, aside = (votes.point - origin) @ along, (votes.point - origin) @ across
    lean = np.angle(votes.turn * (heading.conj() / abs(heading)) ** 2) / 2
    for _ in range(8):
        members = _longest_run(place, members, longest_gap)
        line = _centre_line(place[members], aside[members], lean[members], votes[members])
        widening = _line_fit(place[members], votes.half_width[members])
        half_width = polynomial.polyval(place, widening).clip(votes.half_width[members].min())
        near = np.abs(aside - polynomial.polyval(place, line)) < 0.8 * half_width + 0.8
        agree = near & (np.abs(lean - np.arctan(polynomial.polyval(place, polynomial.polyder(line)))) < 0.45)
        settled = abs(int(agree.sum()) - int(members.sum())) <= 0.02 * members.sum()
        members = agree if agree.any() else members
        if settled:
            break
    members = _longest_run(place, members, longest_gap)
    places = np.linspace(place[members].min() - 0.3, place[members].max() + 0.3, 9)
    centre = origin + np.outer(places, along) + np.outer(polynomial.polyval(places, line), across)
    return Band(centre, polynomial.polyval(places, widening).clip(votes.half_width[members].min())), members


def _longest_run(place: np.ndarray, members: np.ndarray, longest_gap: float) -> np.ndarray:
    ordered = np.sort(place[members])
    run = max(np.split(ordered, np.flatnonzero(np.diff(ordered) > longest_gap) + 1), key=len)
    return np.asarray(members & (place >= run[0]) & (place <= run[-1]))


def _line_fit(place: np.ndarray, values: np.ndarray) -> np.ndarray:
    centred = place - place.mean()
    slope = centred @ values / (centred @ centred + 10 * len(place))
    return np.array([values.mean() - slope * place.mean(), slope])


def _centre_line(place: np.ndarray, aside: np.ndarray, lean: np.ndarray, votes: _Votes) -> np.ndarray:
    """A parabola through the points that follows the directions, and bends only on good evidence."""
    ones, lever = np.ones_like(place), 2 * votes.half_width.mean()
    through = np.stack([ones, place, place**2], axis=1)
    following = lever * np.stack([0 * ones, ones, 2 * place], axis=1)
    normal = through.T @ through + following.T @ following + np.diag([1e-9, 1e-9, len(place) * (4 * lever + 8) ** 2])
    return np.asarray(np.linalg.solve(normal, through.T @ aside + following.T @ (lever * np.tan(lean.clip(-1, 1)))))
