"""Compiling the numba kernels before the first real frame has to wait for them."""

import cv2
import numpy as np

from auv_perception.camera.calibration import Calibration, CameraModel
from auv_perception.camera.frame import Frame
from auv_perception.camera.image import Image
from auv_perception.perception import Perception
from auv_perception.settings import Settings


def warm_up(settings: Settings) -> None:
    """Send a small stereo pair through every stage. Compiled kernels are cached on disk."""
    pixels = cv2.resize(np.random.default_rng(0).integers(40, 90, (60, 80, 3), np.uint8), (320, 240))
    cv2.line(pixels, (60, 0), (260, 240), (40, 200, 220), 30)
    Image(pixels[..., 1], "bayer_rggb").resized(160, 120)
    matrix = np.array([[300.0, 0, 160], [0, 300, 120], [0, 0, 1]])
    calibration = Calibration(*(CameraModel.pinhole((320, 240), matrix, baseline) for baseline in (0, 0.1)))
    perception = Perception(settings.changed({"network": "off", "pipe_threshold": 0}))
    perception.process(Frame(Image(pixels), Image(np.roll(pixels, -12, axis=1)), calibration))
