"""ONNX Runtime sessions, tuned for each provider."""

import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime import OrtValue

PROVIDERS = {"tensorrt": "TensorrtExecutionProvider", "cuda": "CUDAExecutionProvider", "cpu": "CPUExecutionProvider"}


def open_session(
    model: Path | bytes, provider: str = "cpu", threads: int = 0, cuda_graph: bool = False
) -> onnxruntime.InferenceSession:
    """A session with a CUDA graph replays its first run, so it must be run as a `BoundSession`."""
    options = onnxruntime.SessionOptions()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    options.intra_op_num_threads = threads or min(cores, 4)
    options.log_severity_level = 4  # Whatever fails is raised, and reported once by us.
    # Threads wait busily within a run, but not between frames: that would burn the battery.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    tuning: dict[str, object] = {"enable_cuda_graph": int(cuda_graph)} if provider == "cuda" else {}
    if provider == "tensorrt":
        tuning = {"trt_fp16_enable": True, "trt_layer_norm_fp32_fallback": True, "trt_cuda_graph_enable": cuda_graph}
        if isinstance(model, Path):
            engines = model.with_name(f"{model.stem}-tensorrt-{onnxruntime.__version__}")
            tuning |= {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(engines)}
    lesser = list(PROVIDERS.values())[list(PROVIDERS).index(provider) + 1 :]
    slower = ["SkipLayerNormFusion"] if provider == "cpu" else []  # Five times the time of its two parts.
    providers = [(PROVIDERS[provider], tuning), *lesser]
    session = onnxruntime.InferenceSession(model, options, providers, disabled_optimizers=slower)
    session.disable_fallback()
    return session


class BoundSession:
    """Runs a session on buffers that stay in place on the device, as a CUDA graph needs."""

    def __init__(self, session: onnxruntime.InferenceSession, device: str, example: Mapping[str, np.ndarray]) -> None:
        self._session, self._binding, self._lock = session, session.io_binding(), threading.Lock()
        self._inputs = {name: OrtValue.ortvalue_from_numpy(value.copy(), device, 0) for name, value in example.items()}
        self._outputs = {
            output.name: OrtValue.ortvalue_from_shape_and_type(output.shape, np.float32, device, 0)
            for output in session.get_outputs()
        }
        for name, value in self._inputs.items():
            self._binding.bind_ortvalue_input(name, value)
        for name, value in self._outputs.items():
            self._binding.bind_ortvalue_output(name, value)

    def run(self, names: Sequence[str], inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        with self._lock:
            for name, value in inputs.items():
                self._inputs[name].update_inplace(np.ascontiguousarray(value))
            self._session.run_with_iobinding(self._binding)
            return [self._outputs[name].numpy().copy() for name in names]
