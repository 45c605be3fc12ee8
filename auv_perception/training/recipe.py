"""What a training run is asked to do. It is kept in the run's folder, so that only the same run resumes there."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from auv_perception.errors import DatasetError
from auv_perception.files import written_whole
from auv_perception.network.description import Description, Scoring
from auv_perception.observation import Label

NetworkName = Literal["fast", "accurate", "paper"]
INPUT_SIZES = {"fast": 224, "accurate": 448, "paper": 352}
_UNSTATED_SIZES = {"fast": 252, "accurate": 448, "paper": 352}  # Of a recipe from release 0.1.
# The last two blocks cost a sixth of the time, and help only where an object spans many tokens.
TRUNK_BLOCKS = {"fast": (6, 8, 9, 10), "accurate": (6, 8, 9, 10, 11, 12), "paper": ()}
_FILE_NAME = "recipe.json"


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
    label: Label
    network: NetworkName
    data: tuple[Path, ...]
    empty: tuple[Path, ...] = ()
    views: int
    epochs: int
    depth: int = 50
    blocks: tuple[int, ...] = TRUNK_BLOCKS["fast"]  # Of the trunk.
    input_size: int | None = None
    seed: int = 0
    start_from: Path | None = None  # A model file.
    full: bool = True  # Otherwise the model that it starts from is only fitted to a site, and keeps its scoring.

    @property
    def unscored(self) -> Description:
        blocks = () if self.network == "paper" else self.blocks
        size, scoring = self.input_size or _UNSTATED_SIZES[self.network], {self.label: Scoring()}
        return Description(input_size=size, levelled=bool(blocks), trunk_blocks=blocks, scoring=scoring)

    def claim(self, run: Path) -> "Recipe":
        """The recipe to follow in `run`. A run that resumes keeps what is not the user's choice."""
        if (run / _FILE_NAME).exists():
            earlier = read_recipe(run)
            chosen = [(name, value) for name, value in self if name not in ("blocks", "input_size")]
            if changed := [name for name, value in chosen if getattr(earlier, name) != value]:
                raise DatasetError(f"{run} holds a run with other {', '.join(changed)}; choose another --out")
            return earlier
        if models := [path for path in run.glob("*") if path.suffix in (".onnx", ".safetensors")]:
            raise DatasetError(f"{models[0]} exists and is of no run that could resume; choose another --out")
        with written_whole(run / _FILE_NAME) as scratch:
            scratch.write_text(self.model_dump_json(indent=2))
        return self


def read_recipe(run: Path) -> Recipe:
    try:
        return Recipe.model_validate_json((run / _FILE_NAME).read_bytes())
    except (OSError, ValidationError) as error:
        raise DatasetError(f"{run} is no training run: its {_FILE_NAME} is missing or damaged") from error
