"""The real nodes, each in a process of its own, with this process listening."""

import json
import os
import random
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node

from auv_perception.camera.messages import Message
from auv_perception.errors import PerceptionError
from auv_perception.network.supervisor import LOADING
from auv_perception.ros.runtime import ros_running

Listeners = Mapping[str, tuple[type, Callable[[Message], None]]]
_DOMAINS = range(50, 100)


class Rehearsal:
    def __init__(self, cleanup: ExitStack, listeners: Listeners) -> None:
        self._cleanup, self.node = cleanup, Node("listener")
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.health: dict[str, str] = {}  # The detector's last diagnostics.
        for topic, (kind, callback) in [*listeners.items(), ("/diagnostics", (DiagnosticArray, self._on_diagnostics))]:
            self.node.create_subscription(kind, topic, callback, 50)

    def _on_diagnostics(self, message: Message) -> None:
        for status in message.status:
            if status.name.startswith("detector"):
                self.health.update({item.key: item.value for item in status.values}, message=status.message)

    def start_node(self, name: str, **parameters: object) -> None:
        options = [
            word
            for key, value in parameters.items()
            if value is not None
            for word in ("-p", f"{key}:={json.dumps(value, default=str, ensure_ascii=False)}")
        ]
        self._start(name, f"auv_perception.ros.{name}", "--ros-args", *options)

    def _start(self, name: str, module: str, *arguments: str) -> None:
        self.processes[name] = self._cleanup.enter_context(
            subprocess.Popen([sys.executable, "-m", module, *arguments], start_new_session=True)
        )
        self._cleanup.callback(self.processes[name].terminate)

    def listen_until(self, done: Callable[[], bool]) -> None:
        while True:
            is_done = done()
            if failed := [name for name, process in self.processes.items() if process.poll()]:
                raise PerceptionError(f"the {failed[0]} failed; its message is above")
            if is_done:
                return
            rclpy.spin_once(self.node, timeout_sec=0.1)

    def listen_until_end_of(self, name: str) -> None:
        self.listen_until(lambda: self.processes[name].poll() is not None)
        self.listen_for(1.5)  # For the last answers and diagnostics.

    def listen_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.listen_until(lambda: time.monotonic() > end)

    def start_detector(self, config: Path | None) -> None:
        self.start_node("detector", config=config)
        self.listen_until(lambda: LOADING not in self.health.get("message", LOADING))

    def replay_through_detector(self, recording: Path, config: Path | None, options: Sequence[str] = ()) -> None:
        self.start_detector(config)
        self._start(
            "replay",
            "auv_perception",
            "replay",
            str(recording),
            *options,
            *(["--config", str(config)] if config else []),
        )
        self.listen_until_end_of("replay")


@contextmanager
def own_domain() -> Iterator[None]:
    """On this machine and in a domain of its own, a rehearsal hears no other and cannot steer a real vehicle."""
    others = [str(domain) for domain in _DOMAINS if str(domain) != os.environ.get("ROS_DOMAIN_ID")]
    random.shuffle(others)  # A killed rehearsal may have left nodes in its domain.
    with socket.socket(socket.AF_UNIX) as claim:  # Its name is free again however this process ends.
        for domain in others:
            with suppress(OSError):
                claim.bind(f"\0auv_perception/domain/{domain}")
                break
        else:
            raise PerceptionError("no ROS domain is free: too many demos or benchmarks are running")
        os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID=domain)
        if os.environ.get("ROS_DISTRO") == "humble":
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        yield


@contextmanager
def rehearsal(listeners: Listeners) -> Iterator[Rehearsal]:
    with own_domain(), ros_running([]), ExitStack() as cleanup:
        yield Rehearsal(cleanup, listeners)
        return
    raise KeyboardInterrupt  # ros_running has swallowed it, but the caller has no result to go on with.
