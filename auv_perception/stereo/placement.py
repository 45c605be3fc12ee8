"""From an object's shape in the left image to its place and size in metres."""

from functools import cached_property

import cv2
import numpy as np

from auv_perception.camera.calibration import Calibration, rectifier_for
from auv_perception.camera.image import Image
from auv_perception.observation import Placement
from auv_perception.pipes.band import Band, scaling
from auv_perception.stereo.matching import STATIONS, Disparity, Samples, match

_ROWS_PER_STATION = 5
_ACROSS = np.linspace(-0.8, 0.8, 8)
_AROUND_EDGE = np.array([-1.8, -0.6, 0.6])
_SOBEL_UNIT = 1 / 128  # Grey levels a pixel, with the 5x5 kernel.


class Stereo:
    """One stereo pair. The right image is not even debayered until there is something to place."""

    def __init__(self, left: Image, right: Image, calibration: Calibration, min_range: float) -> None:
        self._left, self._right, self._calibration, self._min_range = left, right, calibration, min_range
        self._baseline = calibration.baseline
        calibration.left.matrix_for(left.size)
        calibration.right.matrix_for(right.size)
        self.problems: set[str] = set()
        if self._baseline < 0:
            self.problems.add(
                "the calibration puts the right camera on the left: the cameras are swapped or upside down"
            )

    def place(self, shape: Band | np.ndarray) -> Placement | None:
        """Place a pipe's band or an animal's outline; None where the images do not settle its range."""
        is_pipe = isinstance(shape, Band)
        band = shape if isinstance(shape, Band) else _band_around(shape)
        size = self._left.reduced.shape[1::-1]
        small = band.transformed(scaling(self._left.size, size)).resampled(STATIONS * _ROWS_PER_STATION)
        samples = self._samples(small, is_pipe)
        largest = int(min(self._focal * abs(self._baseline) / self._min_range, 0.7 * self._right_slopes.shape[1])) + 2
        sign = float(np.sign(self._baseline))
        if disparity := match(samples, self._right_slopes, largest, sign):
            placement = self._placement(band.resampled(25), disparity, is_pipe)
            if all(np.isfinite(value).all() for value in vars(placement).values()):
                return placement
            self.problems.add("no range: the calibration's numbers are absurd")
            return None
        if match(samples, self._right_slopes, largest, -sign):
            self.problems.add("no range: objects shift the wrong way, so the left and right images are swapped")
        return None

    @cached_property
    def _right_slopes(self) -> np.ndarray:
        picture = self._right.reduced
        maps = rectifier_for(self._calibration.right, picture.shape[1::-1]).maps
        slopes = cv2.Sobel(_green(picture), cv2.CV_32F, 1, 0, ksize=5, scale=_SOBEL_UNIT)
        return cv2.remap(slopes, *maps, cv2.INTER_LINEAR)

    @cached_property
    def _left_slopes(self) -> list[np.ndarray]:
        """Along x and y. Whole _SOBEL_UNITs are quicker, and only the samples need scaling."""
        green = _green(self._left.reduced)
        return [cv2.Sobel(green, cv2.CV_16S, *order, ksize=5) for order in ((1, 0), (0, 1))]

    @property
    def _focal(self) -> float:
        return rectifier_for(self._calibration.right, self._right.reduced.shape[1::-1]).focal

    def _samples(self, band: Band, is_pipe: bool) -> Samples:
        half_width = band.half_width[:, None]
        # Rows are staggered, so that together they cover the whole width.
        stagger = 0.2 * (np.arange(len(half_width))[:, None] % _ROWS_PER_STATION / (_ROWS_PER_STATION - 1) - 0.5)
        across = (_ACROSS + stagger) * (half_width - 2).clip(0.3 * half_width)
        if is_pipe:
            # Edges along the baseline say nothing, and the seabed beside them would answer in the pipe's place.
            inset = 4 * (1 - np.abs(band.normals[:, :1]) / 0.15).clip(0)
            edge = (half_width + _AROUND_EDGE - inset).clip(0)
            across = np.hstack([across, edge, -edge])
        pixels = (band.centre[:, None] + across[..., None] * band.normals[:, None]).astype(np.float32)
        slopes = cv2.merge([cv2.remap(plane, pixels, None, cv2.INTER_LINEAR) for plane in self._left_slopes])
        slopes = slopes * np.float32(_SOBEL_UNIT)
        size = self._left.reduced.shape[1::-1]
        rectifier = rectifier_for(self._calibration.right, self._right.reduced.shape[1::-1])
        in_right = self._calibration.left.rectified_rays(pixels, size) * rectifier.focal + rectifier.centre
        radius_over_range = is_pipe * half_width / self._calibration.left.matrix_for(size)[0, 0]
        depth_share = np.sqrt(1 - (np.abs(across) / (half_width - 1).clip(0.5)).clip(0, 1) ** 2)
        bulge = 1 / (1 - (radius_over_range * depth_share).clip(0, 0.5))
        place = np.broadcast_to(np.linspace(-0.5, 0.5, len(pixels))[:, None], bulge.shape)
        return Samples(
            *(values.reshape(STATIONS, -1, *values.shape[2:]) for values in (in_right, slopes, place, bulge))
        )

    def _rays(self, pixels: np.ndarray) -> np.ndarray:
        """In the left optical frame, each as long as to reach a rectified depth of 1."""
        camera = self._calibration.left
        return np.asarray(
            np.column_stack([camera.rectified_rays(pixels, self._left.size), np.ones(len(pixels))]) @ camera.rotation
        )

    def _placement(self, band: Band, disparity: Disparity, is_pipe: bool) -> Placement:
        design = np.column_stack([np.ones(len(band.centre)), np.linspace(-0.5, 0.5, len(band.centre))])
        rays = self._rays(band.centre)

        def axis(line: np.ndarray) -> np.ndarray:
            # The far end of a pipe that runs to the horizon is too uncertain to stretch the result.
            disparities = design @ line
            kept = design @ disparity.line > 0.3 * disparity.line[0]
            return np.asarray((rays * self._focal * abs(self._baseline) / disparities.clip(0.1)[:, None])[kept])

        points = axis(disparity.line)
        middle, direction = _middle(points), _direction(points)
        deviations = [axis(disparity.line + step) for step in np.linalg.cholesky(disparity.covariance).T]
        shifts = np.array([_middle(other) - middle for other in deviations])
        distance = float(np.linalg.norm(middle))
        pixel = distance / self._focal
        tilt = np.linalg.norm([np.cross(_direction(other), direction) for other in deviations])
        length = float(np.linalg.norm(points[-1] - points[0]))

        # A ray along the outline passes the axis at the distance of the radius.
        passing = np.cross(self._rays(band.outline), direction)
        nearest = np.concatenate([rays, rays[::-1]]) * self._focal * abs(self._baseline)
        nearest /= np.concatenate([design, design[::-1]]).dot(disparity.line).clip(0.1)[:, None]
        width = 2 * float(
            np.median(np.abs((passing * nearest).sum(axis=1)) / np.linalg.norm(passing, axis=1).clip(1e-9))
        )
        return Placement(
            position=middle,
            covariance=shifts.T @ shifts + (pixel**2 + (0.1 * width) ** 2) * np.eye(3),
            direction=direction,
            direction_deviation=float(np.hypot(tilt, (2 * pixel + 0.2 * width) / length)),
            size=(length, width, width if is_pipe else 0.0),
            width_deviation=float(np.linalg.norm([width * np.linalg.norm(shifts) / distance, pixel, 0.08 * width])),
        )


def _green(picture: np.ndarray) -> np.ndarray:
    """A Bayer sensor has most of it. Matching its derivatives ignores the cameras' differing exposure."""
    return cv2.extractChannel(picture, 1)


def _middle(points: np.ndarray) -> np.ndarray:
    travelled = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    return np.array([np.interp(travelled[-1] / 2, travelled, values) for values in points.T])


def _direction(points: np.ndarray) -> np.ndarray:
    return np.asarray((points[-1] - points[0]) / np.linalg.norm(points[-1] - points[0]))


def _band_around(outline: np.ndarray) -> Band:
    """The smallest rectangle around an outline, as a band along its longer side."""
    middle, extent, degrees = cv2.minAreaRect(outline.astype(np.float32))
    angle = np.radians(degrees + 90 * (extent[1] > extent[0]))
    reach = (max(extent) + 1) / 2 * np.array([np.cos(angle), np.sin(angle)])
    return Band.straight(middle - reach, middle + reach, ((min(extent) + 1) / 2,) * 2)
