"""A test's end of a real ROS graph: it starts programs, plays the camera and listens."""

import os
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import count

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from vision_msgs.msg import Detection2DArray, Detection3DArray

from auv_perception.camera.messages import stamp_of
from auv_perception.ros.replay import publish_frame
from auv_perception.ros.runtime import ros_running
from helpers import COMMANDS, WORKER

_DOMAINS = count(os.getpid() % 20)
TOPICS = {
    "/detections": Detection2DArray,
    "/detections/boxes_3d": Detection3DArray,
    "/masks/pipe": Image,
    "/masks/camouflage": Image,
    "/diagnostics": DiagnosticArray,
}


class Graph(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.log = folder / "log"
        os.environ["ROS_DOMAIN_ID"] = str(1 + 2 * (next(_DOMAINS) % 24) + WORKER % 2)
        self.enter_context(ros_running([]))
        self.node, self.heard, self.publishers = Node("test"), defaultdict(list), {}
        self.executor = SingleThreadedExecutor(context=rclpy.get_default_context())
        self.executor.add_node(self.node)
        for topic, kind in TOPICS.items():
            self.node.create_subscription(kind, topic, self.heard[topic].append, 200)

    def start(self, program, *arguments):
        log = self.enter_context(self.log.open("a"))
        process = self.enter_context(
            subprocess.Popen([COMMANDS / program, *map(str, arguments)], stdout=log, stderr=log)
        )
        self.callback(process.terminate)
        return process

    def start_detector(self, until="CPUExecutionProvider", **parameters):
        process = self.start(
            "detector", "--ros-args", *(word for item in parameters.items() for word in ("-p", "{}:={}".format(*item)))
        )
        self.wait_for_status(until)
        return process

    def wait(self, condition, seconds=90):
        end = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < end, f"timed out; {self.status()}\n{self.log.read_text()}"
            self.executor.spin_once(0.05)

    def status(self):
        return self.heard["/diagnostics"][-1].status[0] if self.heard["/diagnostics"] else None

    def wait_for_status(self, text):
        self.heard["/diagnostics"].clear()
        self.wait(lambda: text in str(self.status()))
        return self.status()

    def open_camera(self, qos=10, namespace="/stereo"):
        for side in ("left", "right"):
            for name, kind in (("image_raw", Image), ("camera_info", CameraInfo)):
                self.publishers[f"{side}/{name}"] = self.node.create_publisher(kind, f"{namespace}/{side}/{name}", qos)
        self.wait(lambda: all(publisher.get_subscription_count() for publisher in self.publishers.values()))
        self.listen(0.5)

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.wait(client.service_is_ready)
        reply = client.call_async(kind.Request(**fields))
        self.wait(reply.done)
        return reply.result()

    def listen(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end)

    def send(self, frame):
        publish_frame(frame, self.publishers)

    def answer_to(self, frame, topic="/detections"):
        self.heard[topic].clear()
        self.send(frame)
        self.wait(lambda: any(stamp_of(message) == frame.stamp_ns for message in self.heard[topic]))
        return self.heard[topic][-1]
