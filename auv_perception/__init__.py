"""Pipes and camouflaged animals from an underwater vehicle's cameras."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from auv_perception.camera.calibration import Calibration
    from auv_perception.camera.calibration_files import read_camera_model
    from auv_perception.camera.frame import Frame, UnreadableFrame
    from auv_perception.camera.image import Image
    from auv_perception.errors import PerceptionError
    from auv_perception.observation import Detection, Observation, Placement
    from auv_perception.perception import Perception
    from auv_perception.recordings.opening import open_recording
    from auv_perception.settings import Settings, read_settings
    from auv_perception.tracking import Tracker

__version__ = "0.2.0"
__all__ = [
    "Calibration",
    "Detection",
    "Frame",
    "Image",
    "Observation",
    "Perception",
    "PerceptionError",
    "Placement",
    "Settings",
    "Tracker",
    "UnreadableFrame",
    "open_recording",
    "read_camera_model",
    "read_settings",
]
_MODULES = (
    "errors",
    "settings",
    "observation",
    "tracking",
    "camera.calibration_files",
    "camera.frame",
    "perception",
    "recordings.opening",
)


def __getattr__(name: str) -> object:
    # Imported on first use, so that `--help` and the network's process stay light.
    for module in _MODULES if name in __all__ else ():
        if name in (names := vars(import_module(f"{__name__}.{module}"))):
            return names[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
