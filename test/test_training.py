import json
import runpy
import shutil

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from auv_perception.datasets.formats import read_labelled, yolo_line
from auv_perception.datasets.pipe_views import PipeView
from auv_perception.datasets.split import hold_out
from auv_perception.datasets.staging import staged
from auv_perception.errors import DatasetError
from auv_perception.evaluation.camouflage import outcomes, summary
from auv_perception.evaluation.pipes import answer
from auv_perception.network.store import SHIPPED
from auv_perception.perception import Perception
from auv_perception.settings import Settings
from auv_perception.training.export import DESCRIPTION, export_runs
from auv_perception.training.fitting import WEIGHTS, Examples, Schedule, fit
from auv_perception.training.head_files import on_blocks, read_heads
from auv_perception.training.paper import PaperLINet
from auv_perception.training.recipe import TRUNK_BLOCKS, Recipe
from helpers import ROOT, command, texture


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Rendered pictures, labelled both ways: pipes by YOLO boxes, animals by masks."""
    folder = tmp_path_factory.mktemp("site")
    for name in ("pipes/images/train", "pipes/labels/train", "animals/images", "animals/masks"):
        (folder / name).mkdir(parents=True)
    for index in range(36):
        stage = staged(np.random.default_rng(index), ["pipe"] * (index % 4 > 0))
        cv2.imwrite(str(folder / f"pipes/images/train/{index}.jpg"), stage.picture)
        boxes = PipeView(stage.picture, stage.pipes, stage.bands).boxes()
        (folder / f"pipes/labels/train/{index}.txt").write_text("".join(yolo_line(0, box) for box in boxes))
    for index in range(12):
        picture, mask = (
            texture(index, (160, 120)),
            cv2.circle(np.zeros((120, 160), np.uint8), (50 + 5 * index, 60), 35, 255, -1),
        )
        picture[mask > 0] = (20, 60, 230)
        cv2.imwrite(str(folder / f"animals/images/{index}.jpg"), picture)
        cv2.imwrite(str(folder / f"animals/masks/{index}.png"), mask)
    for kind in ("images", "labels"):
        shutil.copytree(folder / "pipes" / kind / "train", folder / "pipes" / kind / "test")
    return folder


def succeeds(*arguments):
    done = command(*arguments)
    assert done.returncode == 0, done.stderr


def test_from_labelled_pictures_to_a_measured_model(site, dive, tmp_path):
    models, scores = tmp_path / "models", tmp_path / "scores.json"
    succeeds("train", "pipe", site / "pipes", "--full", "--network", "off", "--out", models)
    for label, data in (("pipe", "pipes"), ("camouflage", "animals")):
        succeeds("train", label, site / data, "--out", tmp_path / label, "--full", "--views", 48, "--epochs", 8)
        history = json.loads((tmp_path / label / "history.json").read_text())
        assert history[-1]["train"] < history[0]["train"] and (tmp_path / label / "curves.png").exists()
    assert (
        "other epochs"
        in command("train", "pipe", site / "pipes", "--out", tmp_path / "pipe", "--full", "--views", 48).stderr
    )
    succeeds("export", tmp_path / "pipe", tmp_path / "camouflage", "--out", models / "fast.onnx")
    assert Perception(Settings(models=str(models))).process(dive[-1]).mask("pipe").max() > 128

    own = ["--network", models / "fast.onnx", "--json", scores]
    succeeds("evaluate", "camouflage", site / "animals", "--against", "fast", "--sheets", tmp_path, *own)
    assert json.loads(scores.read_text())["12 pictures"]["as labelled"]["S"] > 0.7
    assert (tmp_path / "as_labelled.png").exists()
    succeeds("evaluate", "pipe", site / "pipes", "--empty", site / "animals/images", "--staged", 2, "--scenes", 0, *own)
    assert json.loads(scores.read_text())["36 labelled pictures"].keys() == {"MSCOV+SVM", "network", "both (default)"}


def test_a_mistyped_empty_folder_does_not_claim_the_run_s_folder(site, tmp_path):
    done = command("train", "camouflage", site / "animals", "--full", "--empty", site / "typo", "--out", tmp_path)
    assert done.returncode and "typo" in done.stderr
    assert not (tmp_path / "recipe.json").exists()


def test_the_mscov_study_measures_every_method(site, tmp_path):
    succeeds("evaluate", "mscov", site / "pipes", "--plot", tmp_path / "study.png", "--json", tmp_path / "study.json")
    tables = json.loads((tmp_path / "study.json").read_text())
    assert [len(rows) for rows in tables.values()] == [20, 26, 4]
    assert tables["descriptors"]["HOG"]["F, by time (%)"] > 90  # Here the test part is the train part.
    assert cv2.imread(str(tmp_path / "study.png")) is not None


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    points = np.random.default_rng(0).normal(size=(32, 3)).astype(np.float32)
    examples = Examples(32, lambda index: {"x": points[index]})

    def run(name, steps_until_kill=10**6):
        torch.manual_seed(0)
        model, steps = nn.Sequential(nn.Dropout(0.2), nn.Linear(3, 1)), iter(range(steps_until_kill))

        def loss(model, batch):
            next(steps)
            return (model(batch["x"]) - batch["x"][:, :1]).square().mean()

        fit(model, loss, examples, examples, Schedule(4, 8, 0.05), tmp_path / name)
        return model[1].weight

    with pytest.raises((StopIteration, RuntimeError)):
        run("killed", steps_until_kill=18)
    assert torch.equal(run("killed", steps_until_kill=16), run("unbroken"))


@pytest.mark.parametrize(("depth", "millions"), [(50, 23.508), (101, 42.500), (152, 58.144)])
def test_the_paper_s_network_has_a_true_resnet(depth, millions):
    model = PaperLINet(depth).eval()
    assert sum(weight.numel() for weight in model.trunk.parameters()) / 1e6 == pytest.approx(millions, abs=0.001)
    assert model(torch.zeros(1, 3, 64, 64))["camouflage"].shape == (1, 1, 64, 64)


def test_a_run_on_fewer_blocks_resumes_on_them_and_exports_beside_one_on_more(tmp_path):
    shipped, heads = read_heads(SHIPPED / "fast.onnx")
    for label, blocks in (("pipe", shipped.trunk_blocks), ("camouflage", TRUNK_BLOCKS["accurate"])):
        recipe = Recipe(label=label, network="accurate", data=(), views=8, epochs=1, blocks=blocks)
        recipe.claim(tmp_path / label)
        assert recipe.model_copy(update={"blocks": (6, 8, 9)}).claim(tmp_path / label).blocks == blocks
        save_file(on_blocks(heads[label], len(blocks)).state_dict(), tmp_path / label / WEIGHTS)
        (tmp_path / label / DESCRIPTION).write_text(recipe.unscored.model_dump_json())
    export_runs([tmp_path / "camouflage", tmp_path / "pipe"], tmp_path / "both.onnx")
    description, widened = read_heads(tmp_path / "both.onnx")
    assert description.trunk_blocks == TRUNK_BLOCKS["accurate"]
    torch.manual_seed(0)
    image, tokens = torch.randn(1, 3, 56, 56), torch.randn(1, 6, 17, 384)
    assert [len(widened[label].net.narrow) for label in ("pipe", "camouflage")] == [4, 6]
    for label, head in heads.items():
        torch.testing.assert_close(widened[label].eval().logits(image, tokens), head.eval().logits(image, tokens))


def old_run(folder, label):
    """As release 0.1 wrote it: no blocks or input size in the recipe, and no refinement among the weights."""
    weights = read_heads(SHIPPED / "fast.onnx")[1][label].state_dict()
    folder.mkdir()
    save_file({name: value for name, value in weights.items() if name != "refinement"}, folder / WEIGHTS)
    recipe = {"format_version": 1, "label": label, "network": "fast", "data": [], "views": 8, "epochs": 1}
    (folder / "recipe.json").write_text(json.dumps(recipe))
    description = {"format_version": 1, "input_size": 252, "levelled": True, "trunk_blocks": [6, 8, 9, 10]}
    (folder / DESCRIPTION).write_text(json.dumps(description | {"scoring": {label: {}}}))
    return folder


def test_a_model_of_release_0_1_keeps_its_size_and_its_unrefined_map(site, tmp_path):
    export_runs([old_run(tmp_path / "run", "camouflage")], tmp_path / "old.onnx")
    options = ["--start-from", tmp_path / "old.onnx", "--views", 8, "--epochs", 1]
    succeeds("train", "camouflage", site / "animals", "--out", tmp_path / "own", *options)
    for path in (tmp_path / "old.onnx", tmp_path / "own/fast.onnx"):
        description, heads = read_heads(path)
        assert description.input_size == 252 and heads["camouflage"].refinement == 0
    assert on_blocks(heads["camouflage"], 4).refinement > 0


def test_runs_at_two_sizes_do_not_export_as_one(tmp_path):
    Recipe(label="camouflage", network="fast", data=(), views=8, epochs=1, input_size=224).claim(tmp_path / "new")
    with pytest.raises(DatasetError, match="224 and 252 pixels"):
        export_runs([old_run(tmp_path / "old", "pipe"), tmp_path / "new"], tmp_path / "both.onnx")


def test_the_validation_part_is_made_of_stretches():
    train, validation = hold_out(range(100), folds=5, stretches=2)
    assert validation == [*range(10, 20), *range(60, 70)] and len(train) == 80


@pytest.fixture(scope="module")
def odd_site(tmp_path_factory):
    """Two dives at a site that the shipped models get wrong."""
    folder = tmp_path_factory.mktemp("odd")
    for seed, frames in ((1, 60), (2, 30)):
        runpy.run_path(str(ROOT / "tools/render_site.py"))["render_site"](folder / str(seed), seed, frames)
    return folder


def wrong_frames(folder, **settings):
    perception = Perception(Settings(**settings))
    return sum(
        bool(len(answer(perception, item.read(), item.boxes).boxes)) != item.has_object
        for item in read_labelled(folder, "pipe")
    )


def test_own_frames_halve_the_errors_on_another_dive(odd_site, dive, tmp_path):
    done = command("train", "pipe", odd_site / "1", "--out", tmp_path, "--views", 250)
    assert done.returncode == 0 and "old" in done.stdout and f"models: {tmp_path}" in done.stdout, done.stderr
    assert wrong_frames(odd_site / "2", models=str(tmp_path)) <= wrong_frames(odd_site / "2") / 2
    old, new = (
        Perception(Settings(models=folder)).process(dive[3]).mask("camouflage") for folder in ("", str(tmp_path))
    )
    assert (old == new).all() and old.any()


def test_pictures_sorted_into_two_folders_train_the_svm(odd_site, tmp_path):
    for picture in read_labelled(odd_site / "1", "pipe"):
        (folder := tmp_path / "sorted" / ("pipe" if picture.has_object else "empty")).mkdir(parents=True, exist_ok=True)
        shutil.copy(picture.path, folder)
    succeeds("train", "pipe", tmp_path / "sorted", "--out", tmp_path / "models")
    assert wrong_frames(odd_site / "2", network="off", models=str(tmp_path / "models")) < wrong_frames(
        odd_site / "2", network="off"
    )


def test_own_animals_are_learnt(site, tmp_path):
    succeeds("train", "camouflage", site / "animals", "--out", tmp_path, "--views", 48)
    pictures = read_labelled(site / "animals", "camouflage")
    old, new = (summary(outcomes(Perception(Settings(models=folder)), pictures, "")) for folder in ("", str(tmp_path)))
    assert new["detected"] >= old["detected"] and new["MAE"] < old["MAE"]
