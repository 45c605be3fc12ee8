from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from auv_perception.cli.options import Config, Empty, settings_from

app = typer.Typer(help="Train a model. A killed run resumes when its command is repeated.", no_args_is_help=True)


class PipeNetwork(str, Enum):
    fast = "fast"
    accurate = "accurate"
    off = "off"


class AnimalNetwork(str, Enum):
    fast = "fast"
    accurate = "accurate"
    paper = "paper"


class Depth(str, Enum):
    resnet50 = "50"
    resnet101 = "101"
    resnet152 = "152"


Data = Annotated[list[Path], typer.Argument(help="Folders of labelled pictures, or corrections saved from a report.")]
Out = Annotated[Path, typer.Option(help="The folder for the models, checkpoints and curves.")]
Full = Annotated[bool, typer.Option("--full", help="Train a new head and calibrate its score, for `export`.")]
Views = Annotated[
    int | None, typer.Option(min=8, help="How many varied pictures to make from the data: 700, or 9000 in full.")
]
Epochs = Annotated[int | None, typer.Option(min=1, help="4, or 5 in full; for paper at most 40.")]
StartFrom = Annotated[Path | None, typer.Option(help="A model file to take the first weights from.")]
Seed = Annotated[int, typer.Option(min=0, max=9999)]


@app.command()
def pipe(
    data: Data,
    out: Out,
    empty: Empty = None,
    network: Annotated[
        PipeNetwork, typer.Option(help="off trains MSCOV+SVM alone, and needs no torch.")
    ] = PipeNetwork.fast,
    full: Full = False,
    views: Views = None,
    epochs: Epochs = None,
    start_from: StartFrom = None,
    seed: Seed = 0,
    config: Config = None,
) -> None:
    """Fit both pipe detectors to your own frames."""
    choices = {"label": "pipe", "views": views, "epochs": epochs, "start_from": start_from, "seed": seed}
    _train(data, empty, out, config, network=network.value, full=full, choices=choices)


@app.command()
def camouflage(
    data: Data,
    out: Out,
    empty: Empty = None,
    network: Annotated[
        AnimalNetwork, typer.Option(help="paper is LINet as published, always in full.")
    ] = AnimalNetwork.fast,
    depth: Annotated[Depth, typer.Option(help="Of the paper's ResNet.")] = Depth.resnet50,
    full: Full = False,
    views: Views = None,
    epochs: Epochs = None,
    start_from: StartFrom = None,
    seed: Seed = 0,
    config: Config = None,
) -> None:
    """Fit the camouflage detector to your own frames."""
    if network is AnimalNetwork.paper:
        full, epochs = True, epochs or 40
    choices = {"label": "camouflage", "views": views, "epochs": epochs, "start_from": start_from, "seed": seed}
    _train(data, empty, out, config, network=network.value, full=full, choices=choices | {"depth": int(depth.value)})


def _train(
    data: list[Path],
    empty: list[Path] | None,
    out: Path,
    config: Path | None,
    *,
    network: str,
    full: bool,
    choices: Mapping[str, object],
) -> None:
    """`choices` are fields of the recipe; None leaves one at its default."""
    from auv_perception.evaluation.tables import show
    from auv_perception.network.store import find_model
    from auv_perception.training.recipe import INPUT_SIZES, TRUNK_BLOCKS, Recipe

    settings, svm_only = settings_from(config), network == "off"
    network = "fast" if svm_only else network
    fields: dict[str, object] = {"views": 9000, "epochs": 5} if full else {"views": 700, "epochs": 4}
    fields |= {name: value for name, value in choices.items() if value is not None}
    if not full and "start_from" not in fields:
        fields["start_from"] = find_model(f"{network}.onnx", settings)
    fields |= {"data": [path.absolute() for path in data], "empty": [path.absolute() for path in empty or ()]}
    fields |= {"network": network, "blocks": TRUNK_BLOCKS[network], "input_size": INPUT_SIZES[network]}
    recipe = Recipe.model_validate(fields | {"full": full})
    if not full:
        from auv_perception.training.own_site import fit_to_site

        show([fit_to_site(recipe, out, settings, svm_only)])
        typer.echo(f"to use it, put this in your settings:\nmodels: {out.resolve()}")
    elif svm_only:
        from auv_perception.training.mscov import train_mscov

        typer.echo(f"wrote {train_mscov(recipe, out)}")
    else:
        from auv_perception.training.run import train_in_full

        threshold = train_in_full(recipe, out, settings).scoring[recipe.label].threshold
        typer.echo(f"finished, with threshold {threshold}; next: auv-perception export {out} --out MODEL.onnx")
