"""The `simulator` node: a vehicle, its sensors and the clock, in step with the detector and the planner."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Range
from std_msgs.msg import String
from vision_msgs.msg import Detection2DArray

from auv_perception.camera.frame import NANOSECONDS
from auv_perception.camera.messages import Message, stamp_of
from auv_perception.errors import MissionError
from auv_perception.network.supervisor import LOADING
from auv_perception.ros import survey_messages as convert
from auv_perception.ros.replay import camera_publishers, publish_frame
from auv_perception.ros.runtime import run_node
from auv_perception.simulation.onboard_camera import OnboardCamera
from auv_perception.simulation.vehicle import Vehicle
from auv_perception.simulation.world import random_world
from auv_perception.survey.mission import read_mission
from auv_perception.survey.planner import STANDING
from auv_perception.trials.comparison import write_trial
from auv_perception.trials.flight import PERIOD, STEPS_PER_FRAME, Flight, fly

_FIRST_STAMP = 1.0  # Zero would mean "no stamp".
_PATIENCE = 2.0  # Seconds to wait for a node's answer before flying on without it.


class Simulator(Node):  # type: ignore[misc]
    """Simulated time runs as fast as the other two answer. Start them with use_sim_time."""

    def __init__(self) -> None:
        super().__init__("simulator")
        defaults = {"mission": "", "seed": 0, "camera": "/stereo", "out": ""}
        mission, seed, camera, self._out = (
            self.declare_parameter(name, value).value for name, value in defaults.items()
        )
        if not mission:
            raise MissionError("the simulator needs the planner's survey file: set the parameter `mission`")
        self._world = random_world(seed, read_mission(Path(mission).expanduser()))
        self._vehicle, self._camera = Vehicle(self._world), OnboardCamera(self._world)
        self._goal: np.ndarray | None = None
        self._state, self._goal_time, self._answered, self._detector_is_ready = "", -math.inf, -math.inf, False

        self._images = camera_publishers(self, camera)
        self._time = self.create_publisher(Clock, "/clock", 10)
        self._odometry = self.create_publisher(Odometry, "odom", 10)
        self._altitude = self.create_publisher(Range, "altitude", 10)
        self.create_subscription(String, "survey/state", lambda message: setattr(self, "_state", message.data), 10)
        self.create_subscription(PoseStamped, "survey/goal", self._on_goal, 10)
        self.create_subscription(
            Detection2DArray,
            "detections",
            lambda message: setattr(self, "_answered", stamp_of(message) / NANOSECONDS),
            10,
        )
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def _on_goal(self, message: Message) -> None:
        pose = convert.pose_from(message.pose, self._world.mission.odometry)
        self._goal, self._goal_time = pose.position if pose else None, stamp_of(message) / NANOSECONDS

    def _on_diagnostics(self, message: Message) -> None:
        self._detector_is_ready |= any(
            "perception" in status.name and LOADING not in status.message for status in message.status
        )

    def _wait(self, done: Callable[[], object], seconds: float) -> None:
        end = time.monotonic() + seconds
        while not done() and time.monotonic() < end:
            rclpy.spin_once(self, timeout_sec=0.02)

    def run(self) -> None:
        self.get_logger().info("waiting for the detector and the planner")
        self._camera.capture(self._vehicle.pose)  # Compiles the renderer meanwhile.
        self._wait(lambda: self._detector_is_ready and self.count_publishers("survey/goal"), math.inf)
        flight = Flight()
        for step in count():
            self._sense(_FIRST_STAMP + step * PERIOD, with_frame=step % STEPS_PER_FRAME == 0)
            flight.record(self._vehicle, self._state)
            if self._state == "home":
                break
            self._vehicle.step(None if self._state in STANDING else self._goal, PERIOD)
        if self._out:
            write_trial(Path(self._out), self._world, {"adaptive": flight, "lawnmower": fly(self._world, None)})
        self.get_logger().info("the vehicle is home")

    def _sense(self, now: float, with_frame: bool) -> None:
        header, odometry = convert.header_at(now, "odom"), Odometry(child_frame_id="base_link")
        odometry.header, odometry.pose.pose = (
            header,
            convert.pose_message(self._vehicle.odometry(), self._world.mission.odometry),
        )
        self._time.publish(Clock(clock=header.stamp))
        self._altitude.publish(
            Range(header=convert.header_at(now, "base_link"), max_range=50.0, range=self._vehicle.measured_altitude())
        )
        self._odometry.publish(odometry)
        if with_frame:
            # One frame is rendered while the detector works on the one before.
            frame = replace(self._camera.capture(self._vehicle.pose), stamp_ns=round(now * NANOSECONDS))
            self._wait(
                lambda: now == _FIRST_STAMP or self._answered > now - (STEPS_PER_FRAME + 0.5) * PERIOD, _PATIENCE
            )
            publish_frame(frame, self._images)
        self._wait(lambda: self._goal_time > now - PERIOD / 2, _PATIENCE)


def main() -> None:
    run_node(lambda: Simulator().run())


if __name__ == "__main__":
    main()
