"""Training the SVM that judges quadtree nodes. It needs no torch."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import LinearSVC

from auv_perception.camera.image import Image
from auv_perception.datasets.formats import read_labelled
from auv_perception.datasets.labelled import pictures_in
from auv_perception.datasets.pipe_views import PipeView, PipeViews
from auv_perception.datasets.split import folds_by_stretch
from auv_perception.errors import DatasetError
from auv_perception.pipes.descriptor import DESCRIPTOR_LENGTH, GRID, node_descriptors
from auv_perception.pipes.node_regions import node_groups
from auv_perception.pipes.quadtree import SIZE
from auv_perception.pipes.svm import FILE_NAME, NodeSvm
from auv_perception.progress import progress
from auv_perception.training.recipe import Recipe
from auv_perception.training.scoring import best_threshold

EPSILON = 3.0  # The paper's 15 leaves most nodes of a dark frame without children, and so without a covariance.
_LANDMARKS = 1024
_LEAST_COVER = 0.2  # Of a node by a pipe, to be an example of one. Nodes with less, but some, are left out.
_FOLDS = 4
_MOST_SITE_PICTURES = 600


def train_mscov(recipe: Recipe, out: Path) -> Path:
    pictures = [picture for folder in recipe.data for picture in read_labelled(folder, "pipe")]
    recipe.claim(out)
    _trained(PipeViews(pictures, [path for folder in recipe.empty for path in pictures_in(folder)], recipe.seed)).save(
        out / FILE_NAME
    )
    return out / FILE_NAME


def _trained(views: PipeViews) -> NodeSvm:
    """Learn from the real pictures and half as many staged ones; score and threshold come from cross-validation."""
    real = [_described(views.plain(picture)) for picture in progress(views.pictures, "describing pictures")]
    staged = [
        _described(views.staged(index)) for index in progress(range(len(real) // 2), "describing staged pictures")
    ]
    descriptors, cover = (np.array(values) for values in zip(*real, *staged, strict=True))
    random = np.random.default_rng(views.seed)
    used = (cover > _LEAST_COVER) | ((cover == 0) & (random.random(cover.shape) < 0.35))
    folds = np.concatenate([folds_by_stretch(len(part), _FOLDS, 3) for part in (real, staged)])

    margins = np.zeros(cover.shape)
    for fold in progress(range(_FOLDS), "cross-validating"):
        rest = used & (folds != fold)[:, None]
        margins[folds == fold] = _fitted(descriptors[rest], cover[rest] > 0, views.seed).decide(
            descriptors[folds == fold]
        )
    strongest = np.array(
        [max((strength for strength, _ in node_groups(row.reshape(GRID, GRID))), default=-1.0) for row in margins]
    )
    has_pipe = cover.max(axis=1) > 0
    svm = _fitted(descriptors[used], cover[used] > 0, views.seed)
    if has_pipe.all():
        return svm
    odds = LogisticRegression(class_weight="balanced").fit(strongest[:, None], has_pipe)
    svm = replace(svm, score_slope=odds.coef_.item(), score_shift=odds.intercept_.item())
    return replace(svm, threshold=best_threshold(svm.confidence(strongest), has_pipe, false_alarm_cost=1))


def adapted_svm(svm: NodeSvm, views: PipeViews) -> NodeSvm:
    """Add kernels that mend the margins at a site. They fade with distance, so other seabeds keep their verdicts."""
    pictures = views.pictures[:: 1 + len(views.pictures) // _MOST_SITE_PICTURES]
    descriptors, cover = (
        np.array(values)
        for values in zip(
            *(_described(views.plain(item)) for item in progress(pictures, "describing pictures")), strict=True
        )
    )
    somewhere = np.array([picture.somewhere for picture in pictures])
    points, old = (descriptors * svm.scale).reshape(-1, descriptors.shape[-1]), svm.decide(descriptors).ravel()
    landmarks = np.random.default_rng(views.seed).permutation(points)[: _LANDMARKS // 2]
    kernel, smoothness = (
        rbf_kernel(points, landmarks, gamma=1),
        rbf_kernel(landmarks, gamma=1) + 1e-4 * np.eye(len(landmarks)),
    )
    weights = np.zeros(len(landmarks))
    labelled = np.where(cover > _LEAST_COVER, 1, np.where(cover == 0, -1, 0))
    for _ in range(8):
        margins = old + kernel @ weights
        # Where no label says where the pipe is, it is taken to be in the three nodes most like one.
        ranks = margins.reshape(cover.shape).argsort().argsort()
        sides = np.where(somewhere[:, None], ranks >= GRID**2 - 3, labelled).ravel()
        # Least squares on the nodes inside the margin is one Newton step of the squared hinge loss.
        inside = (sides != 0) & (sides * margins < 1)
        rows = kernel[inside]
        weights = (weights + np.linalg.solve(rows.T @ rows + 0.3 * smoothness, rows.T @ (sides - old)[inside])) / 2
    return replace(svm, landmarks=np.vstack([svm.landmarks, landmarks]), weights=np.concatenate([svm.weights, weights]))


def _described(view: PipeView) -> tuple[np.ndarray, np.ndarray]:
    cover = cv2.resize((view.pipes >= 0).astype(np.float32), (GRID, GRID), interpolation=cv2.INTER_AREA)
    return node_descriptors(Image(view.picture).resized(SIZE, SIZE), EPSILON), cover.ravel()


def _fitted(descriptors: np.ndarray, is_pipe: np.ndarray, seed: int) -> NodeSvm:
    """An RBF SVM whose support is limited to Nystroem landmarks, so that its cost does not grow with the data."""
    if is_pipe.all() or not is_pipe.any():
        raise DatasetError("too few labelled pipes: each stretch of the pictures needs some, and some seabed")
    emphasis = np.repeat([1.0, 0.6, 2.5], [DESCRIPTOR_LENGTH, DESCRIPTOR_LENGTH, 3])  # Node, parent, colour.
    scale = emphasis / np.linalg.norm(emphasis) / (descriptors.std(axis=0) + 1e-3) * 0.85
    points = descriptors * scale
    kernel = Nystroem(gamma=1, n_components=min(_LANDMARKS, len(points)), random_state=seed).fit(points)
    linear = LinearSVC(dual=True, tol=0.05, random_state=seed).fit(kernel.transform(points), is_pipe)
    return NodeSvm(
        scale, kernel.components_, kernel.normalization_.T @ linear.coef_[0], linear.intercept_.item(), EPSILON
    )
