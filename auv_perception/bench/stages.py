"""The Python call on one core, in turns with the networks that it is measured against."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from auv_perception.bench.inputs import SIZES, at_size, fresh, rendered, repeated
from auv_perception.bench.timing import MEDIAN, in_turns, on_one_core, spread
from auv_perception.camera.frame import Frame
from auv_perception.errors import ModelError, one_line
from auv_perception.evaluation.tables import Table
from auv_perception.network.description import Description, Scoring
from auv_perception.network.session import open_session
from auv_perception.perception import Perception
from auv_perception.progress import progress

WHOLE, OFF = "whole frame", "whole frame, network off"
Rivals = dict[str, Callable[[object], object]]
log = logging.getLogger(__name__)


def time_stages(frames: Iterable[Frame], perception: Perception, rivals: Rivals) -> Table:
    stages, off = defaultdict(list), _without_network(perception)

    def whole(frame: Frame) -> None:
        for name, value in perception.process(fresh(frame)).seconds.items():
            stages[name].append(value)

    with on_one_core():
        seconds = in_turns({WHOLE: whole, OFF: lambda frame: off.process(fresh(frame)), **rivals}, frames)
    rows = {name: spread(values) for name, values in (stages | seconds).items()}
    for name in rivals:
        rows[name]["times the whole frame"] = rows[name][MEDIAN] / rows[WHOLE][MEDIAN]
        rows[name]["times that with the network off"] = rows[name][MEDIAN] / rows[OFF][MEDIAN]
    return Table(f"{len(seconds[WHOLE])} frames on one core", rows, digits=2)


def time_sizes(recorded: Sequence[Frame], perception: Perception, rounds: int) -> Table:
    scenes = {"recorded": recorded, "empty": [rendered(0, 0)], "crowded": [rendered(pipes=3, animals=6)]}
    off = _without_network(perception)
    runs: Mapping[str, Callable[[Frame], object]] = {
        WHOLE: lambda frame: perception.process(fresh(frame)),
        OFF: lambda frame: off.process(fresh(frame)),
    }
    rows = {}
    for label, size in progress(SIZES.items(), "sizes"):
        for scene, frames in scenes.items():
            with on_one_core():
                seconds = in_turns(runs, repeated([at_size(frame, size) for frame in frames], rounds + 1))
            # The first frame of a size also builds its rectification maps.
            rows[f"{label}, {scene}"] = spread(seconds[WHOLE][1:]) | {"network off (ms)": spread(seconds[OFF])[MEDIAN]}
    return Table("the Python call on one core", rows, digits=1)


def _without_network(perception: Perception) -> Perception:
    return Perception(perception.settings.changed({"network": "off"}))


def bare_pass(model: Path) -> Callable[[object], object]:
    try:
        session = open_session(model, threads=1)
        inputs = {item.name: np.full(item.shape, 0.5, np.float32) for item in session.get_inputs()}
        session.run(None, inputs)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise ModelError(f"{model} is no ONNX model with float inputs of a fixed size: {one_line(error)}") from error
    return lambda _: session.run(None, inputs)


def paper_networks(depths: Sequence[int], scratch: Path) -> Rivals:
    if find_spec("torch") is None:
        log.warning("the paper's LINet is not timed: building it needs the `train` extra")
        return {}
    from auv_perception.training.export import write_model
    from auv_perception.training.paper import SIZE, PaperLINet

    networks, description = {}, Description(input_size=SIZE, scoring={"camouflage": Scoring()})
    for depth in depths:
        # Weights do not change the time, so random ones do.
        write_model({"camouflage": PaperLINet(depth)}, description, scratch / "paper.onnx")
        networks[f"paper's LINet, ResNet-{depth}"] = bare_pass(scratch / "paper.onnx")
    return networks
