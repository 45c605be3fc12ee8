"""Long straight edges in a region: the evidence for where a pipe's sides run."""

from dataclasses import dataclass

import cv2
import numba
import numpy as np

ANGLES = np.linspace(0, np.pi, 90, endpoint=False)
NORMALS = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)


@dataclass(frozen=True, eq=False)
class Lines:
    """Every line `NORMALS[row] . (pixel - origin) = offsets[column]` across a region."""

    origin: np.ndarray
    offsets: np.ndarray
    contrast: np.ndarray  # The colour step across each line, summed along it.
    length: np.ndarray  # The pixels of the region on it.
    belief: np.ndarray  # The caller's belief in a pipe, summed along it.


def lines_across(picture: np.ndarray, region: np.ndarray, belief: np.ndarray) -> Lines:
    """Signed colour gradients add up along a true edge, and cancel in the texture of a seabed."""
    smooth = cv2.GaussianBlur(picture, (0, 0), 0.8).astype(np.float32)
    rows, columns = np.nonzero(region)
    both = cv2.merge([cv2.Sobel(smooth, -1, *order) for order in ((1, 0), (0, 1))])
    slopes = both.reshape(-1, 2, 3).compress(region.ravel(), axis=0)
    # Saturation keeps a few bright specks from outweighing a long, faint edge.
    strength = np.sqrt(np.einsum("ijk,ijk->i", slopes, slopes))[:, None, None]
    slopes = slopes / (strength + np.median(strength) + 1)
    origin = np.array([columns.min() + columns.max(), rows.min() + rows.max()]) / 2
    x, y = columns - origin[0], rows - origin[1]
    reach = int(np.sqrt((x**2 + y**2).max())) + 2
    places, own = np.stack([x, y], axis=1, dtype=np.float32), belief[rows, columns].astype(np.float32)
    sums = _sum_along_lines(places, slopes, own, NORMALS.astype(np.float32), reach)
    contrast = np.sqrt(sums[..., 0] ** 2 + sums[..., 1] ** 2 + sums[..., 2] ** 2)
    return Lines(origin, np.arange(-reach, reach + 1), contrast, sums[..., 3], sums[..., 4])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sum_along_lines(
    pixels: np.ndarray, slopes: np.ndarray, belief: np.ndarray, normals: np.ndarray, reach: int
) -> np.ndarray:
    sums = np.zeros((len(normals), 2 * reach + 1, 5), np.float32)
    for index in range(len(pixels)):  # The outer loop, or each addition would wait for the one before.
        x, y, own = pixels[index, 0], pixels[index, 1], belief[index]
        blue_x, green_x, red_x = slopes[index, 0]
        blue_y, green_y, red_y = slopes[index, 1]
        for row in range(len(normals)):
            cos, sin = normals[row, 0], normals[row, 1]
            column = np.uint32(x * cos + y * sin + np.float32(reach + 0.5))
            sums[row, column, 0] += blue_x * cos + blue_y * sin
            sums[row, column, 1] += green_x * cos + green_y * sin
            sums[row, column, 2] += red_x * cos + red_y * sin
            sums[row, column, 3] += np.float32(1)
            sums[row, column, 4] += own
    return sums
