"""Moving a rough band's sides onto the edges that the image shows."""

import cv2
import numpy as np

from auv_perception.camera.image import Image
from auv_perception.pipes.band import Band, scaling

_STRETCHES, _SAMPLES_EACH = 6, 16
_OFFSETS = np.linspace(-1, 1, 25)
_SIDES = np.array([-1.0, 1.0])
_ENDS = np.stack(np.meshgrid(_OFFSETS, _OFFSETS), axis=-1).reshape(-1, 2)  # Every pair of offsets.
_MIDDLES = (np.arange(_STRETCHES) + 0.5) / _STRETCHES
_PATHS = np.stack([1 - _MIDDLES, _MIDDLES], axis=1) @ _ENDS.T  # Each pair's offset in each stretch.


def snapped_to_edges(band: Band, image: Image) -> Band:
    """Each side may shift and lean, by less than half the width; without a clear edge it stays."""
    picture = image.reduced
    size = picture.shape[1::-1]
    rough = band.transformed(scaling(image.size, size))
    dense = rough.resampled(_STRETCHES * _SAMPLES_EACH)
    distances = _SIDES[:, None, None] * (dense.half_width[:, None] + _reach(dense)[:, None] * _OFFSETS)
    points = dense.centre[:, None] + distances[..., None] * dense.normals[:, None]
    samples = cv2.remap(picture, points.reshape(-1, len(_OFFSETS), 2).astype(np.float32), None, cv2.INTER_LINEAR)
    inside = ((points >= 0) & (points <= np.array(size) - 1)).all(axis=-1)
    samples = samples.reshape(*inside.shape, 3).astype(np.float32)
    steps = np.gradient(samples, axis=2) * (inside & inside[..., :1] & inside[..., -1:])[..., None]
    steps = steps.reshape(2, _STRETCHES, _SAMPLES_EACH, -1, 3).mean(axis=2)
    # Shading and shadows change brightness alone, so a change of hue counts for more.
    brightness = steps.mean(axis=-1, keepdims=True)
    strength = np.sqrt(brightness[..., 0] ** 2 + 3 * ((steps - brightness) ** 2).sum(axis=-1))

    progress = np.linspace(0, 1, len(rough.centre))
    low, high = (rough.half_width + _reach(rough) * np.interp(progress, (0, 1), _best_shift(side)) for side in strength)
    snapped = Band(rough.centre + rough.normals * ((high - low) / 2)[:, None], ((high + low) / 2).clip(0.5))
    return snapped.transformed(scaling(size, image.size))


def _reach(band: Band) -> np.ndarray:
    return np.asarray(0.4 * band.half_width + 2.5)


def _best_shift(strength: np.ndarray) -> np.ndarray:
    """The offsets at both ends of the straight path that collects the most edge."""
    weighted = (strength / (strength.max(axis=1, keepdims=True) + 1) + 0.05) * np.exp(-0.8 * _OFFSETS**2)
    totals = np.sum([np.interp(path, _OFFSETS, row) for path, row in zip(_PATHS, weighted, strict=True)], axis=0)
    closeness = (totals / totals.max()) ** 60
    return np.asarray(closeness @ _ENDS / closeness.sum())
