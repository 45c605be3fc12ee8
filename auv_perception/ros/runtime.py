"""Starting and ending rclpy, the same for every program."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import get_rmw_implementation_identifier

from auv_perception.errors import PerceptionError
from auv_perception.settings import PACKAGE

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
PROFILE = PACKAGE / "config" / "large_images.xml"
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


@contextmanager
def ros_running(arguments: Sequence[str] | None = None) -> Iterator[None]:
    """Ctrl-C and SIGTERM leave the block quietly."""
    # Without it, half of a stereo camera's images are lost in transport. A user's own profile stays.
    if not any(name in os.environ for name in PROFILE_VARIABLES):
        os.environ.update(dict.fromkeys(PROFILE_VARIABLES, str(PROFILE)))
    # rclpy's own handlers shut the context down under whatever call is running in another thread.
    rclpy.init(args=None if arguments is None else list(arguments), signal_handler_options=SignalHandlerOptions.NO)
    earlier = {number: signal.signal(number, _interrupt) for number in _STOP_SIGNALS}
    try:
        yield
    except KeyboardInterrupt:
        earlier.clear()
    finally:
        rclpy.try_shutdown()
        for number, handler in earlier.items():
            signal.signal(number, handler)


def middleware() -> str:
    """Load ROS and name its middleware, without joining any network."""
    context = rclpy.Context()
    context.init(args=[])
    context.shutdown()
    return str(get_rmw_implementation_identifier())


def run_node(program: Callable[[], object]) -> None:
    """The `main` of a node: a problem that the user can mend is one line and a failing exit."""
    gc.freeze()  # Otherwise a full collection walks all that was imported, and stalls the node for 50 ms.
    try:
        with ros_running():
            program()
    except (PerceptionError, OSError) as error:
        sys.exit(f"error: {error}")


def _interrupt(*_: object) -> None:
    # Under `ros2 launch`, one Ctrl-C arrives twice, and the second must not cut the clean-up short.
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
