"""The real detectors on rendered frames, as a flight's sensor."""

from itertools import count

from auv_perception.camera.frame import Frame
from auv_perception.observation import Observation, Sighting
from auv_perception.perception import Perception
from auv_perception.results.records import DetectionRecord
from auv_perception.simulation.onboard_camera import OnboardCamera
from auv_perception.simulation.world import World
from auv_perception.survey.navigation import Pose
from auv_perception.survey.planner import Planner
from auv_perception.trials.flight import STEPS_PER_FRAME


class CameraSensor:
    latest: tuple[Frame, Observation]

    def __init__(self, world: World, perception: Perception, planner: Planner) -> None:
        self._camera, self._perception, self._steps = OnboardCamera(world), perception, count()
        planner.camera.calibrate(self._camera.matrix)

    def look(self, pose: Pose, _altitude: float) -> list[Sighting] | None:
        if next(self._steps) % STEPS_PER_FRAME:
            return None
        frame = self._camera.capture(pose)
        self.latest = frame, self._perception.process(frame)
        return [DetectionRecord.of(detection).sighting() for detection in self.latest[1].detections]
