"""What a model file says about itself, so that it needs no settings."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from auv_perception.errors import ModelError
from auv_perception.network.preprocessing import IMAGENET_MEAN, IMAGENET_STD, levelled
from auv_perception.observation import Label

METADATA_KEY = "auv_perception"
FORMAT_VERSION = 1
PICTURE = "auv_perception_picture"  # The one input of an assembled network: 8-bit BGR, height x width x 3.


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Scoring(_Strict):
    """A logistic model from an object's evidence to the chance that it is real, and where to report it."""

    weights: dict[str, float] = {"confidence": 1.0}
    bias: float = 0.0
    threshold: float = Field(default=0.5, ge=0, le=1)

    def score(self, evidence: Mapping[str, float]) -> float:
        log_odds = self.bias + sum(weight * evidence.get(name, 0.0) for name, weight in self.weights.items())
        return float((1 + np.tanh(log_odds / 2)) / 2)


class Description(_Strict):
    format_version: Literal[1] = 1
    input_size: int = Field(gt=0, le=2048)
    levelled: bool = False  # Whether each colour is stretched to the same range, before mean and std apply.
    mean: tuple[float, float, float] = IMAGENET_MEAN
    std: tuple[float, float, float] = IMAGENET_STD
    trunk_blocks: tuple[int, ...] = ()  # The DINOv2 blocks that feed `tokens`; empty if the file is whole.
    scoring: dict[Label, Scoring] = Field(min_length=1)
    pipe_scoring_without_mscov: Scoring | None = None  # For measuring the network alone.

    @property
    def outputs(self) -> dict[str, int]:
        """The planes of each output."""
        return dict.fromkeys(self.scoring, 1) | ({"pipe_axis": 5} if "pipe" in self.scoring else {})

    def prepared(self, picture: np.ndarray) -> np.ndarray:
        """A BGR picture of the input size, ready for mean and std."""
        return levelled(picture) if self.levelled else picture


def parse_description(metadata: Mapping[str, str], path: Path) -> Description:
    if METADATA_KEY not in metadata:
        raise ModelError(
            f"{path} is not an auv_perception model: expected an input `image`, an output `camouflage` or `pipe`, "
            f"and the metadata `{METADATA_KEY}` that `auv-perception export` writes"
        )
    try:
        if (version := json.loads(metadata[METADATA_KEY])["format_version"]) != FORMAT_VERSION:
            raise ModelError(f"{path} has format version {version}; this release reads version {FORMAT_VERSION}")
        return Description.model_validate_json(metadata[METADATA_KEY])
    except ValidationError as error:
        problem = error.errors()[0]
        raise ModelError(f"{path} has bad metadata: {'.'.join(map(str, problem['loc']))}: {problem['msg']}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path} has bad metadata: expected JSON with a format_version") from error
