"""Finding model files, and joining their heads to the trunk in a cache."""

import hashlib
import os
from pathlib import Path
from typing import Literal

from auv_perception.errors import ModelError
from auv_perception.settings import PACKAGE, Settings

SHIPPED = PACKAGE / "models"
Precision = Literal["int8", "float16", "float32"]  # Of the trunk.


def find_model(file_name: str, settings: Settings) -> Path:
    if not settings.models:
        return SHIPPED / file_name
    folder = Path(settings.models).expanduser()
    if not any((folder / shipped.name).is_file() for shipped in SHIPPED.iterdir() if shipped.suffix != ".md"):
        raise ModelError(f"the models folder {folder} is missing or holds no model")
    return folder / file_name if (folder / file_name).exists() else SHIPPED / file_name


def find_network(settings: Settings, on_gpu: bool) -> Path:
    name = settings.network
    if name == "auto":
        own_fast = find_model("fast.onnx", settings).parent != SHIPPED
        own_accurate = find_model("accurate.onnx", settings).parent != SHIPPED
        # A user's own model beats a shipped one of the other size.
        name = "accurate" if (own_accurate if own_fast != own_accurate else on_gpu) else "fast"
    path = find_model(f"{name}.onnx", settings) if name in ("fast", "accurate") else Path(name).expanduser()
    if not path.is_file():
        raise ModelError(f"the network {path} is missing; network is fast, accurate, off or the path of a model file")
    return path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "auv_perception"


def cache_path(model: Path, precision: Precision) -> Path:
    """Named by content, and by the code that assembles it, so that it is never stale."""
    sources = (model, *(Path(__file__).with_name(name) for name in ("trunk.py", "assembly.py", "graph_builder.py")))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return cache_folder() / f"{digest[:20]}-{precision}.onnx"


def models_fingerprint(settings: Settings) -> str:
    """It changes with any model file that the settings may lead to."""
    paths = [
        find_model(name, settings) for name in sorted(path.name for path in SHIPPED.iterdir() if path.suffix != ".md")
    ]
    return hashlib.sha256(
        b"".join(path.read_bytes() for path in (*paths, Path(settings.network).expanduser()) if path.is_file())
    ).hexdigest()
