"""A Bayer mosaic at half its size in colour, with no need to debayer the full size."""

import numba
import numpy as np


def cells_as_pixels(mosaic: np.ndarray, pattern: str) -> np.ndarray:
    cells = np.ascontiguousarray(mosaic).view()
    cells.flags.writeable = False  # Numba would compile a second time for the other kind.
    return _gathered(cells, np.argsort(list(pattern)))


@numba.njit(cache=True, nogil=True)
def _gathered(mosaic: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`places` are those of blue, the two greens and red in a cell, counted row by row."""
    height, width = mosaic.shape[0] // 2, mosaic.shape[1] // 2
    bgr = np.empty((height, 3 * width), np.uint8)
    down, right = places // 2, places % 2
    for y in range(height):
        row, blue, red = bgr[y], mosaic[2 * y + down[0], right[0] :], mosaic[2 * y + down[3], right[3] :]
        green, other_green = mosaic[2 * y + down[1], right[1] :], mosaic[2 * y + down[2], right[2] :]
        for x in range(width):
            both = np.uint16(green[2 * x]) + other_green[2 * x]
            row[3 * x] = blue[2 * x]
            row[3 * x + 1] = (both + (both >> 1 & 1)) >> 1  # Halves round to even, so green gains no bias.
            row[3 * x + 2] = red[2 * x]
    return bgr.reshape(height, width, 3)
