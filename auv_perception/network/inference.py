"""Running a model file through ONNX Runtime."""

import logging
from pathlib import Path
from typing import Protocol

import numpy as np
import onnxruntime

from auv_perception.errors import ModelError, one_line
from auv_perception.network.description import PICTURE, Description, parse_description
from auv_perception.network.hardware import unused_gpu
from auv_perception.network.session import PROVIDERS, BoundSession, open_session
from auv_perception.network.store import Precision, cache_path, find_network
from auv_perception.settings import Settings

Maps = dict[str, np.ndarray]
log = logging.getLogger(__name__)


class Network(Protocol):
    description: Description

    def infer(self, picture: np.ndarray) -> Maps:
        """From a BGR picture of the description's size to each output, as planes x height x width."""


class OnnxNetwork:
    def __init__(self, settings: Settings) -> None:
        self.warnings: list[str] = []  # Why each better provider is not in use.
        wanted = [name for name in PROVIDERS if PROVIDERS[name] in onnxruntime.get_available_providers()]
        if settings.provider != "auto":
            if settings.provider not in wanted:
                raise ModelError(
                    f"provider {settings.provider} is asked for, but this onnxruntime has only {', '.join(wanted)}"
                )
            wanted = [settings.provider]
        for self.provider in wanted:
            self.path = find_network(settings, on_gpu=self.provider != "cpu")
            whole = _assembled(self.path, settings, "int8" if self.provider == "cpu" else "float16")
            try:
                self._start(whole, settings.threads)
                break
            except ModelError as error:
                if self.provider == wanted[-1]:
                    whole.unlink(missing_ok=True)  # In case the damage is in the cache.
                    raise
                self.warnings.append(str(error))
        if settings.provider == "auto" and (unused := unused_gpu(self.provider)):
            self.warnings.append(unused)
        for warning in self.warnings:
            log.warning("%s", warning)
        log.info("LINet %s runs on %s", self.path.name, PROVIDERS[self.provider])

    def _start(self, whole: Path, threads: int) -> None:
        if self.provider != "cpu":
            try:
                return self._open(whole, threads, cuda_graph=True)
            except ModelError as error:  # It takes a model whose every node runs on the GPU.
                log.info("going on without a CUDA graph: %s", error)
        return self._open(whole, threads, cuda_graph=False)

    def _open(self, whole: Path, threads: int, cuda_graph: bool) -> None:
        try:
            session = open_session(whole, self.provider, threads, cuda_graph)
            grey = np.full(session.get_inputs()[0].shape, 128, np.uint8)
            self._session = BoundSession(session, "cuda", {PICTURE: grey}) if cuda_graph else session
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ModelError(f"the network {self.path} does not load on {self.provider}: {one_line(error)}") from error
        if session.get_providers()[0] != PROVIDERS[self.provider]:
            raise ModelError(f"provider {self.provider} did not start; check its driver and libraries")
        self.description = parse_description(session.get_modelmeta().custom_metadata_map, self.path)
        self.infer(grey)  # TensorRT builds its engine on the first run, and a broken model shows on it.

    def infer(self, picture: np.ndarray) -> Maps:
        names = list(self.description.outputs)
        try:
            results = self._session.run(names, {PICTURE: self.description.prepared(picture)})
        except Exception as error:
            raise ModelError(f"the network {self.path} failed on {self.provider}: {one_line(error)}") from error
        maps = {name: result[0] for name, result in zip(names, results, strict=True)}
        for name, planes in maps.items():
            if not np.isfinite(planes).all():
                raise ModelError(f"the network {self.path} gave NaN or infinity in its `{name}` map on {self.provider}")
            if name in self.description.scoring and not -0.01 < planes.min() <= planes.max() < 1.01:
                raise ModelError(f"the network {self.path}: expected confidences from 0 to 1 in its `{name}` map")
        return maps


def _assembled(path: Path, settings: Settings, precision: Precision) -> Path:
    whole = cache_path(path, precision)
    if not whole.exists():
        from auv_perception.network.assembly import assemble  # Only a first start pays for importing onnx.

        assemble(path, whole, Path(settings.trunk_folder).expanduser() if settings.trunk_folder else None, precision)
    return whole
