"""The detector's worker: from the newest pair to published results."""

import threading
import traceback

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray, Detection3DArray

from auv_perception.camera.checks import FreezeWatch
from auv_perception.camera.frame import NANOSECONDS, Frame
from auv_perception.camera.messages import frame_from_messages
from auv_perception.errors import ImageError, ModelError
from auv_perception.network.session import PROVIDERS
from auv_perception.network.supervisor import LOADING, SupervisedNetwork
from auv_perception.observation import LABELS, Observation
from auv_perception.overlay import draw_overlay
from auv_perception.perception import Perception
from auv_perception.results.messages import detections_2d, detections_3d
from auv_perception.ros import convert
from auv_perception.ros.cameras import Arrival, Cameras
from auv_perception.ros.health import Health, Problem
from auv_perception.settings import Settings
from auv_perception.tracking import Tracker
from auv_perception.warm_up import warm_up

_ALONE = "MSCOV+SVM runs alone, without LINet"
_UNPAIRED = "no range: no right image has the left one's stamp; check the right camera and pair_tolerance"


class Pipeline:
    """It works beside the executor, which so always hears the newest image."""

    def __init__(self, node: Node, camera: str, settings: Settings, health: Health) -> None:
        self._node, self._health, self._log = node, health, node.get_logger()
        self.perception = Perception(settings.changed({"network": "off"}))
        self._network = None if settings.network == "off" else SupervisedNetwork(settings)
        self._network_state = LOADING
        warm_up(settings)
        self._tracker, self._freeze = Tracker(), FreezeWatch()
        self._detections = node.create_publisher(Detection2DArray, "detections", 10)
        self._boxes = node.create_publisher(Detection3DArray, "detections/boxes_3d", 10)
        self._overlay = node.create_publisher(Image, "detections/image", 2)
        self._masks = {label: node.create_publisher(Image, f"masks/{label}", 5) for label in LABELS}
        self.cameras = Cameras(node, camera, settings, health)
        self._stopping = threading.Event()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def close(self) -> None:
        self._stopping.set()
        self._worker.join()
        self.cameras.close()
        if self._network:
            self._network.close()
        for publisher in (self._detections, self._boxes, self._overlay, *self._masks.values()):
            self._node.destroy_publisher(publisher)

    def _work(self) -> None:
        while not self._stopping.is_set():
            pair = self.cameras.take(0.1)
            try:
                self._check_network()
                if pair:
                    self._answer(*pair)
            except ImageError as error:
                self._skip(str(error))
            except Exception:  # Nobody can restart the node under water, and the next frame may be fine.
                self._skip(traceback.format_exc())

    def _skip(self, reason: str) -> None:
        self._health.dropped("bad frame")
        if self._health.report(DiagnosticStatus.ERROR, f"frame skipped: {reason}"):
            self._log.error(f"frame skipped: {reason}")

    def _check_network(self) -> None:
        if (network := self._network) is None:
            return
        self.perception.network = network if network.poll() else None
        state = network.problem or f"LINet {network.path.name} runs on {PROVIDERS[network.provider]}"
        if state != self._network_state:
            if network.problem:
                self._log.error(f"{_ALONE}: {state}")
            else:
                self._log.info(state)
        self._network_state = state

    def _answer(self, left: Arrival, right: Arrival | None) -> None:
        frame = frame_from_messages(left.message, right.message if right else None, self.cameras.calibration)
        try:
            observation = self.perception.process(frame)
        except ModelError:
            self._check_network()
            observation = self.perception.process(frame)
        self._publish(self._tracker.update(observation), frame, left.message.header)
        self._health.answered(left.time, frame.skew_ns / NANOSECONDS, sum(observation.seconds.values()))
        own = (self._freeze.problem(frame.left), _UNPAIRED if frame.calibration and not right else None)
        for problem in filter(None, (*observation.problems, *own)):
            if self._health.report(DiagnosticStatus.WARN, problem):
                self._log.warning(problem)

    def _publish(self, observation: Observation, frame: Frame, header: Header) -> None:
        self._detections.publish(detections_2d(observation, header, convert.make))
        self._boxes.publish(detections_3d(observation, header, convert.make))
        for label, publisher in self._masks.items():
            if publisher.get_subscription_count():
                publisher.publish(convert.image_message(observation.mask(label), header))
        if self._overlay.get_subscription_count():
            self._overlay.publish(convert.image_message(draw_overlay(frame.left.bgr, observation), header))

    def standing_problems(self) -> list[Problem]:
        problems = []
        if self._network and (problem := self._network.problem):
            problems.append((DiagnosticStatus.ERROR, f"{_ALONE}: {problem}"))
        elif self._network:
            problems += [(DiagnosticStatus.WARN, warning) for warning in self._network.warnings]
        for info in self._node.get_subscriptions_info_by_topic(self._detections.topic_name):
            if info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL:
                problems.append(
                    (
                        DiagnosticStatus.WARN,
                        f"QoS mismatch: {info.node_name} hears no detections until its durability is volatile",
                    )
                )
        return problems

    def facts(self) -> dict[str, str]:
        if self._network and not self._network.problem:
            return {"network": self._network.path.name, "provider": PROVIDERS[self._network.provider]}
        return {"network": "not ready" if self._network else "off", "provider": "none"}
