"""The one call that the node, the command line and the simulator all make."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from threadpoolctl import ThreadpoolController

from auv_perception.camera.checks import nothing_to_see, wrong_bayer_pattern
from auv_perception.camera.frame import Frame
from auv_perception.camera.image import Image
from auv_perception.candidates import Candidate, animal_candidates, as_detection, pipe_candidates
from auv_perception.errors import CalibrationError
from auv_perception.network.inference import Maps, Network, OnnxNetwork
from auv_perception.network.store import find_model
from auv_perception.observation import Detection, Label, Observation
from auv_perception.pipes import svm
from auv_perception.pipes.axis_votes import has_votes
from auv_perception.pipes.band import Band
from auv_perception.pipes.descriptor import GRID
from auv_perception.pipes.node_regions import band_among_nodes, node_groups
from auv_perception.pipes.sides import snapped_to_edges
from auv_perception.settings import Settings
from auv_perception.stereo.placement import Stereo

Found = list[tuple[Label, float, Band | np.ndarray]]
_NO_VERDICTS = np.zeros((GRID, GRID))


class Perception:
    """Finds pipes and animals. It keeps nothing from one frame to the next."""

    def __init__(self, settings: Settings | None = None, network: Network | None = None) -> None:
        """Load the models that the settings name. A `network` given here is used in place of theirs."""
        self.settings = settings or Settings()
        self.svm = svm.NodeSvm.load(find_model(svm.FILE_NAME, self.settings))
        self.network = network or (None if self.settings.network == "off" else OnnxNetwork(self.settings))
        self._pools = ThreadpoolController()

    def process(self, frame: Frame) -> Observation:
        """Raises ModelError if the network fails: a failure is never an empty result."""
        # BLAS's helper threads spin long after each product, on the cores that the network needs.
        with self._pools.limit(limits=1, user_api="blas"):
            return self._observed(frame)

    def _observed(self, frame: Frame) -> Observation:
        image, seconds = frame.left, dict[str, float]()
        with _timed(seconds, "debayer"):
            problem = nothing_to_see(image)
        if problem:
            return Observation(frame.name, frame.stamp_ns, image.size, (), {}, (problem,), seconds)
        with _timed(seconds, "network"):
            maps = self._maps(image)
        with _timed(seconds, "mscov"):
            # Beside a network, the SVM only weighs the pipes that it proposes.
            margins = _NO_VERDICTS if "pipe" in maps and not has_votes(maps["pipe"][0]) else self.svm.margins(image)
        with _timed(seconds, "objects"):
            found = self._by_network(maps, margins, image) + ([] if "pipe" in maps else self._by_svm(margins, image))
            shapes = {}
            for label, score, rough in sorted(found, key=lambda item: -item[1]):
                shape = snapped_to_edges(rough, image) if isinstance(rough, Band) else rough
                if detection := as_detection(label, score, shape, image.size):
                    shapes[detection] = shape
        with _timed(seconds, "stereo"):
            detections, problems = self._placed(shapes, frame)
        problems += tuple(filter(None, [wrong_bayer_pattern(image)]))
        confidence: dict[Label, np.ndarray] = {
            "pipe": maps["pipe"][0] if "pipe" in maps else self.svm.confidence(margins)
        }
        if "camouflage" in maps:
            confidence["camouflage"] = maps["camouflage"][0]
        return Observation(
            frame.name, frame.stamp_ns, image.size, detections, confidence, frame.problems + problems, seconds
        )

    def candidates(self, image: Image) -> list[Candidate]:
        """Everything that the network proposes, before any score or threshold."""
        return _candidates(self._maps(image), self.svm.margins(image), image)

    def threshold(self, label: Label) -> float:
        chosen = self.settings.pipe_threshold if label == "pipe" else self.settings.camouflage_threshold
        if chosen != "auto":
            return chosen
        scoring = self.network.description.scoring if self.network else {}
        return scoring[label].threshold if label in scoring else self.svm.threshold

    def _maps(self, image: Image) -> Maps:
        if self.network is None:
            return {}
        size = self.network.description.input_size
        return self.network.infer(image.resized(size, size))

    def _by_network(self, maps: Maps, margins: np.ndarray, image: Image) -> Found:
        scoring = self.network.description.scoring if self.network else {}
        scored = [
            (item.label, scoring[item.label].score(item.evidence), item.shape)
            for item in _candidates(maps, margins, image)
        ]
        return [(label, score, shape) for label, score, shape in scored if score >= self.threshold(label)]

    def _by_svm(self, margins: np.ndarray, image: Image) -> Found:
        scored = [(float(self.svm.confidence(np.array(strength))), group) for strength, group in node_groups(margins)]
        return [
            ("pipe", score, band_among_nodes(image, margins, group))
            for score, group in scored
            if score >= self.threshold("pipe")
        ]

    def _placed(
        self, shapes: dict[Detection, Band | np.ndarray], frame: Frame
    ) -> tuple[tuple[Detection, ...], tuple[str, ...]]:
        if frame.right is None or frame.calibration is None:
            return tuple(shapes), ()
        try:
            stereo = Stereo(frame.left, frame.right, frame.calibration, self.settings.min_range)
            placed = tuple(replace(detection, placement=stereo.place(shape)) for detection, shape in shapes.items())
        except CalibrationError as error:
            return tuple(shapes), (f"no range: {error}",)
        return placed, tuple(stereo.problems)


def _candidates(maps: Maps, margins: np.ndarray, image: Image) -> list[Candidate]:
    pipes = pipe_candidates(maps["pipe"][0], maps["pipe_axis"], margins, image.size) if "pipe" in maps else []
    return pipes + (animal_candidates(maps["camouflage"][0], image.size) if "camouflage" in maps else [])


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[stage] = time.perf_counter() - start
