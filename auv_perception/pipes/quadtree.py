"""The image quadtree of MSCOV: a feature vector for each node, and their covariance over each sub-tree.

Nodes are stored level by level, each level row by row, whether the tree reaches them or not.
"""

from dataclasses import dataclass

import cv2
import numba
import numpy as np

SIZE = 256
DEEPEST = 6
FEATURE_GROUPS = {"location": (0, 1), "level": (2,), "colour": (3, 4, 5), "derivatives": (6, 7), "gradient": (8, 9)}
FEATURES = 10


@dataclass(frozen=True, eq=False)
class Quadtree:
    features: np.ndarray  # Of every node down to DEEPEST.
    covariances: np.ndarray  # Down to the level asked for; zero for a leaf and for a node that is not in the tree.


def level_slice(level: int) -> slice:
    return slice((4**level - 1) // 3, (4 ** (level + 1) - 1) // 3)


def build_quadtree(picture: np.ndarray, epsilon: float, levels: int, always_split: int = 0) -> Quadtree:
    """Split the SIZE x SIZE BGR picture while a quadrant's luminance deviates by more than `epsilon`.

    The first `always_split` levels are split however even they are.
    """
    features, deviations = _node_features(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb))
    splits = deviations > epsilon
    splits[: level_slice(always_split).start] = True
    return Quadtree(features, _subtree_covariances(features, splits, levels))


@numba.njit(cache=True, inline="always")
def _node(level: int, row: int, column: int) -> int:
    return ((1 << 2 * level) - 1) // 3 + (row << level) + column


@numba.njit(cache=True, nogil=True)
def _node_features(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = _node(DEEPEST + 1, 0, 0)
    sums = np.zeros((count, 8))
    cell = SIZE >> DEEPEST
    for y in range(SIZE):
        above, below = pixels[max(y - 1, 0)], pixels[min(y + 1, SIZE - 1)]
        for column in range(1 << DEEPEST):
            luma = red = blue = size_x = size_y = slope_x = slope_y = square = np.int64(0)
            for x in range(column * cell, (column + 1) * cell):
                dx = np.int64(pixels[y, min(x + 1, SIZE - 1), 0]) - np.int64(pixels[y, max(x - 1, 0), 0])
                dy = np.int64(below[x, 0]) - np.int64(above[x, 0])
                value = np.int64(pixels[y, x, 0])
                luma, red, blue = luma + value, red + pixels[y, x, 1], blue + pixels[y, x, 2]
                size_x, size_y, slope_x, slope_y = size_x + abs(dx), size_y + abs(dy), slope_x + dx, slope_y + dy
                square += value * value
            node = _node(DEEPEST, y // cell, column)
            for index, total in enumerate((luma, red, blue, size_x, size_y, slope_x, slope_y, square)):
                sums[node, index] += total

    features, deviations = np.empty((count, FEATURES)), np.empty(count)
    for level in range(DEEPEST, -1, -1):
        side = 1 << level
        share = (side / SIZE) ** 2
        for row in range(side):
            for column in range(side):
                node = _node(level, row, column)
                own = sums[node]
                if level:
                    for index in range(8):
                        sums[_node(level - 1, row >> 1, column >> 1), index] += own[index]
                deviations[node] = np.sqrt(max(0.0, own[7] * share - (own[0] * share) ** 2))
                # Every feature is scaled to spread about as widely as a grey level.
                features[node, 0] = (column + 0.5) * SIZE / side
                features[node, 1] = (row + 0.5) * SIZE / side
                features[node, 2] = 16 * level
                for index in range(5):
                    features[node, 3 + index] = own[index] * share
                features[node, 8] = np.sqrt(own[5] ** 2 + own[6] ** 2) * share
                features[node, 9] = 16 * (np.arctan2(own[6], own[5]) % np.pi)
    return features, deviations


@numba.njit(cache=True, nogil=True)
def _subtree_covariances(features: np.ndarray, splits: np.ndarray, levels: int) -> np.ndarray:
    # Each node adds its moments, with a leading 1 to count it, to its nearest described ancestor.
    moments = np.zeros((_node(levels + 1, 0, 0), FEATURES + 1, FEATURES + 1))
    in_tree = np.ones(len(features), np.bool_)
    vector = np.ones(FEATURES + 1)
    for level in range(DEEPEST + 1):
        climb = max(0, level - levels)
        for row in range(1 << level):
            for column in range(1 << level):
                node = _node(level, row, column)
                if level:
                    parent = _node(level - 1, row >> 1, column >> 1)
                    in_tree[node] = in_tree[parent] and splits[parent]
                if in_tree[node]:
                    owner = _node(level - climb, row >> climb, column >> climb)
                    for i in range(FEATURES):
                        vector[i + 1] = features[node, i]
                    own = moments[owner]
                    for i in range(FEATURES + 1):
                        sums, factor = own[i], vector[i]
                        for j in range(FEATURES + 1):
                            sums[j] += factor * vector[j]

    covariances = np.zeros((len(moments), FEATURES, FEATURES))
    for level in range(levels, -1, -1):
        for row in range(1 << level):
            for column in range(1 << level):
                node = _node(level, row, column)
                own, count = moments[node], moments[node, 0, 0]
                for i in range(FEATURES + 1):
                    for j in range(FEATURES + 1):
                        if level:
                            moments[_node(level - 1, row >> 1, column >> 1), i, j] += own[i, j]
                        if count > 1 and i and j:
                            covariances[node, i - 1, j - 1] = (own[i, j] - own[i, 0] * own[0, j] / count) / (count - 1)
    return covariances
