import shutil
import signal
from importlib.util import find_spec

import pytest

from ros_helpers import Graph

pytestmark = pytest.mark.skipif(
    not (find_spec("launch_ros") and shutil.which("ros2")),
    reason="`ros2 launch` comes only with a ROS 2 install, not from PyPI",
)


def test_the_launch_file_replays_a_bag_into_the_detector(dive_bag, tmp_path):
    (tmp_path / "settings.yaml").write_text("network: off")
    with Graph(tmp_path) as graph:
        arguments = [f"replay:={dive_bag}", "camera:=/port", f"config:={tmp_path / 'settings.yaml'}"]
        launch = graph.start(shutil.which("ros2"), "launch", "auv_perception", "detect.launch.py", *arguments)
        graph.wait(lambda: any(message.detections for message in graph.heard["/detections"]))
        assert graph.wait_for_status("value='off'").hardware_id == "/port"
        launch.send_signal(signal.SIGINT)
        assert launch.wait(30) == 0
